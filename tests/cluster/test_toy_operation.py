"""A toy operation and artifact kind, defined and registered in this one file, get all that the service's own do.

The toy's artifact is a vector of weights, and its operation gives the dot product of each row with them. Run as a
program, this file is `proofmill` with the toy registered.
"""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pool, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

import proofmill
from proofmill.v1 import common_pb2, data_pb2, data_pb2_grpc
from proofmill.wire import status
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import Dot
from proofmill_kernels.ops.transfer import download, upload
from proofmill_kernels.ops.vectors import Keep, Resident
from proofmill_kernels.params import FIELDS
from proofmill_kernels.runtime import HostBytes
from proofmill_server.cli import main
from proofmill_server.core.failures import ITEM_FAILURES
from proofmill_server.operations.common import Access, ArtifactKind, ByItems, Operation
from proofmill_server.operations.registry import REGISTRY
from tests.conftest import ROOT
from tests.processes import Processes, await_ready, free_address, scrape
from tests.released import released_environment
from tests.support import eventually, fails, refused

# What protoc would make of the toy's .proto file.
MESSAGES = f"""
name: "toy.proto"  package: "proofmill.v1"  syntax: "proto3"  dependency: "{common_pb2.DESCRIPTOR.name}"
message_type {{
  name: "WeighRequest"
  field {{ name: "weights"  number: 1  type: TYPE_STRING }}
  field {{ name: "rows"  number: 2  type_name: "Operand"  label: LABEL_REPEATED }}
  field {{ name: "placement"  number: 3  type_name: "Placement" }}
}}
message_type {{
  name: "WeighResponse"
  field {{ name: "outcomes"  number: 1  type_name: "PointOutcome"  label: LABEL_REPEATED }}
  field {{ name: "execution"  number: 2  type_name: "Execution" }}
}}
service {{
  name: "Toy"
  method {{ name: "Weigh"  input_type: "WeighRequest"  output_type: "WeighResponse" }}
  method {{ name: "WeighAsManager"  input_type: "WeighRequest"  output_type: "WeighResponse" }}
}}
"""
descriptor_pool.Default().Add(text_format.Parse(MESSAGES, FileDescriptorProto()))


def load_weights(loading):
    values = upload(FIELDS[loading.params["field"]], HostBytes.of(loading.content), Encoding.LE, "weights")
    return loading.engine.run(Keep(values), loading.budget)


WEIGHTS = ArtifactKind(
    name="weights",
    noun="a vector of weights",
    params={"field": FIELDS.__contains__},
    groups=[""],
    id_hash=lambda params: ArtifactHash(f"weights {params['field']}"),
    receive=lambda given: given.pieces,
    inspect=lambda content, params: {"count": content.nbytes // FIELDS[params["field"]].nbytes},
    load=load_weights,
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda weights: [],
    device_bytes=lambda weights: weights.size_bytes,
    estimate_upload=lambda params, nbytes: nbytes,
    estimate_tables=lambda weights: 0,
)


def weigh(request, context):
    context.tally.count = len(request.rows)
    weights, response = Resident(context.artifact(WEIGHTS).value), WEIGH.method.response()
    for position, row in enumerate(request.rows):
        try:
            product = Dot(weights, context.operands.sequence(weights.subject, row, f"rows[{position}]"))
            response.outcomes.add(point=download(context.engine, product, Encoding.LE, context.budget).tobytes())
        except ITEM_FAILURES as error:
            response.outcomes.add(error=context.item_error(error))
    return response


WEIGH, WEIGH_AS_MANAGER = (
    Operation(
        rpc=rpc,
        metric="toy.weigh",
        access=access,
        run=weigh,
        estimate=lambda request, sizes: 1e9 * (len(request.rows) - 1),  # so that a batch is worth splitting
        split=lambda request, sizes: ByItems(request, "rows"),
        max_batch_size=0,
        artifacts={"weights": WEIGHTS},
    )
    for rpc, access in [("Toy/Weigh", Access.COMPUTE), ("Toy/WeighAsManager", Access.MANAGE)]
)

if __name__ == "__main__":
    REGISTRY.register(WEIGHTS, WEIGH, *[WEIGH_AS_MANAGER] * ("FORGET_AN_ENTRY" not in os.environ))
    main()


pytestmark = pytest.mark.integration

MANAGER, PROVER = "m" * 32, "p" * 32
PROGRAM = sys.executable, __file__


def words(*values):
    return np.array(values, "<u4").tobytes()


def start(processes, command, **settings):
    return processes.proofmill(command, command_line=PROGRAM, env={"PYTHONPATH": ROOT}, **settings)


def upload_weights(channel, token, name, *weights, device=""):
    first = data_pb2.UploadArtifactRequest(kind="weights", params={"field": "babybear"}, name=name)
    first.placement.device = device
    messages = [first, *(data_pb2.UploadArtifactRequest(data=words(weight)) for weight in weights)]
    messages[-1].last = True
    return data_pb2_grpc.DataStub(channel).UploadArtifact(iter(messages), metadata=bearer(token)).artifact


def bearer(token):
    return [("authorization", f"Bearer {token}")]


@pytest.fixture(scope="module")
def toy(tmp_path_factory, _nominal_speeds):
    with Processes(tmp_path_factory.mktemp("toy")) as processes:
        metrics = [free_address() for _ in range(2)]
        workers = ",".join(start(processes, "worker", metrics=address, wait=False).address for address in metrics)
        tokens = json.dumps({"default": {"manage": [MANAGER], "compute": [PROVER]}})
        scheduler = start(processes, "scheduler", worker_addresses=workers, tokens=tokens)
        await_ready(mill := processes.client(scheduler, token=MANAGER), 2)
        channel = processes.enter_context(grpc.insecure_channel(scheduler.address))

        def call(weights, rows, operation=WEIGH, token=PROVER):
            request = operation.method.request(weights=weights, rows=[{"data": row} for row in rows])
            answer = channel.unary_unary(f"/proofmill.v1.{operation.rpc}")(
                request.SerializeToString(), 60, bearer(token)
            )
            return operation.method.response.FromString(answer)

        yield SimpleNamespace(mill=mill, channel=channel, call=call, metrics=metrics)


def test_it_is_served_and_placed_where_its_artifact_is(toy):
    for number, device in enumerate(toy.mill.devices()):
        stored = upload_weights(toy.channel, MANAGER, f"w{number}", 2, 3 + number, device=device.id)
        assert stored.id == ArtifactHash("weights babybear").update(memoryview(words(2, 3 + number))).id
        assert (stored.kind_name, stored.count) == ("weights", 2)
        eventually(lambda stored=stored: any(a.id == stored.id for w in toy.mill.status().workers for a in w.artifacts))
        for _ in range(4):
            response = toy.call(f"w{number}", [words(10, 100)])
            assert (response.outcomes[0].point, response.execution.device) == (words(320 + 100 * number), device.id)
    assert toy.mill.artifacts.get("w0").kind == "weights"


def test_it_is_split_and_metered(toy):
    def exported(name):
        lines = (line for address in toy.metrics for line in scrape(address).splitlines())
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name) and '"toy.weigh"' in line)

    upload_weights(toy.channel, MANAGER, "split", 1, 1000)
    before = exported("proofmill_operations_total"), exported("proofmill_operation_errors_total")
    response = toy.call("split", [*(words(i, 1) for i in range(7)), words(0, 2**32 - 1)])
    assert len(response.execution.other_devices) == 1
    assert [outcome.point for outcome in response.outcomes[:7]] == [words(1000 + i) for i in range(7)]
    error = status.from_item(response.outcomes[7].error)
    assert (error.reason, error.field, error.item, error.index) == ("VALUE_OUT_OF_RANGE", "rows", 7, 1)
    assert str(error).startswith("rows[7][1] is not below the modulus")
    after = exported("proofmill_operations_total"), exported("proofmill_operation_errors_total")
    assert (after[0] - before[0], after[1] - before[1]) == (8, 1)


def test_it_is_guarded(toy):
    upload_weights(toy.channel, MANAGER, "guarded", 5)
    assert toy.call("guarded", [words(2)], WEIGH_AS_MANAGER, MANAGER).outcomes[0].point == words(10)
    for forbidden in (
        lambda: toy.call("guarded", [words(2)], WEIGH_AS_MANAGER),
        lambda: upload_weights(toy.channel, PROVER, "mine", 5),
    ):
        with fails("PERMISSION_DENIED", "COMPUTE_ONLY"):
            forbidden()
    with fails("UNAUTHENTICATED", "TOKEN_UNKNOWN"):
        toy.call("guarded", [words(2)], token="x" * 32)
    with fails("INVALID_ARGUMENT", "TYPE_MISMATCH"):
        toy.call(toy.mill.group("bn254.g1").upload([(1, 2)]).id, [words(2)])


@pytest.mark.parametrize("command", ["worker", "scheduler"])
def test_an_rpc_without_an_entry_stops_the_process_at_its_start(command, tmp_path):
    settings = {"LISTEN": free_address(), "BACKEND": "cpu", "STORE": str(tmp_path), "WORKER_ADDRESSES": free_address()}
    env = os.environ | {f"PROOFMILL_{name}": value for name, value in settings.items()}
    env |= {"FORGET_AN_ENTRY": "1", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([*PROGRAM, command], env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "Toy/WeighAsManager has no entry" in " ".join(done.stderr.split())


def test_the_released_version_and_this_one_share_a_store(tmp_path):
    """After a roll-back, the old kinds still serve, and a new kind is left alone rather than called damaged."""
    with Processes(tmp_path) as processes:
        old = processes.client(processes.proofmill("worker", env=released_environment(tmp_path / "released")))
        new = processes.client(service := start(processes, "worker"))
        weights = upload_weights(processes.enter_context(grpc.insecure_channel(service.address)), "", "weights", 1, 2)
        for writer, reader, multiple in (new, old, 2), (old, new, 3):
            group = writer.group("bn254.g1")
            point = group.msm([group.generator], [multiple])
            group.upload([point], name=f"bases-{multiple}")
            group = reader.group("bn254.g1")
            assert group.msm(group.bases(f"bases-{multiple}"), [1]) == point
        key = new.groth16.upload(ROOT / "server/proofmill_server/demo/factors.zkey")
        assert old.groth16.prove(old.groth16.key(key.id), ROOT / "server/proofmill_server/demo/factors.wtns")

        with refused("STORE_TOO_NEW", kind=proofmill.Internal, saying="format 2"):
            old.artifacts.get("weights")
        assert sorted(artifact.kind for artifact in old.artifacts.list()) == ["bases", "bases", "groth16_key"]
        versions = [json.loads(path.read_text()) for path in (tmp_path / "store").glob("*/artifacts/*/manifest.json")]
        assert {(each["kind"], each["format_version"]) for each in versions} == {
            ("bases", 1),
            ("groth16_key", 1),
            ("weights", 2),
        }
        restarted = processes.client(start(processes, "worker"))
        assert restarted.artifacts.load("weights").id == weights.id
