"""Tokens, tenants and what must stay secret."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

import proofmill
from proofmill.v1 import data_pb2, data_pb2_grpc
from proofmill.v1.cluster_pb2 import Forwarding
from tests.circuits import DEMO
from tests.processes import Processes, free_address, scrape
from tests.support import eventually, fails, known_points, refused

ADMIN, PROVER, OTHER, SMALL, CLUSTER = (
    f"{name}-0123456789abcdef" for name in ("admin", "prover", "other", "small", "own")
)
TENANTS = {
    "acme": {"manage": [ADMIN], "compute": [PROVER]},
    "other": {"manage": [OTHER]},
    "small": {"manage": [SMALL], "max_stored_bytes": "1KB", "max_calls": 1},
}
POINTS = known_points("bn254.g1", 33)[0]


@pytest.fixture(scope="module", params=["serve", pytest.param("worker", marks=pytest.mark.integration)])
def service(request, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("tokens")) as processes:
        settings = {"tokens": json.dumps(TENANTS), "cluster_token": CLUSTER, "metrics": free_address()}
        process = processes.proofmill(request.param, log_level="debug", **settings)
        process.client = lambda token, **options: processes.client(process, token=token, **options)
        process.log, process.metrics = lambda: processes.log(process), settings["metrics"]
        yield process


def failure_of(call):
    with pytest.raises(proofmill.Error) as caught:
        call()
    return caught.value


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def reflected_methods(channel):
    def ask(**question):
        requests = iter([reflection_pb2.ServerReflectionRequest(**question)])
        return next(
            reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(requests, metadata=bearer(PROVER))
        )

    for listed in ask(list_services="").list_services_response.service:
        for packed in ask(file_containing_symbol=listed.name).file_descriptor_response.file_descriptor_proto:
            file = FileDescriptorProto.FromString(packed)
            for found in (s for s in file.service if f"{file.package}.{s.name}" == listed.name):
                yield from (f"/{listed.name}/{method.name}" for method in found.method)


def test_every_rpc_but_health_is_refused_without_a_token(service):
    with grpc.insecure_channel(service.address) as channel:
        paths = [path for path in reflected_methods(channel) if not path.startswith("/grpc.health.")]
        assert {"/proofmill.v1.Groth16/Prove", "/proofmill.v1.Data/Read"} < set(paths)
        assert any("ServerReflectionInfo" in path for path in paths)
        for path in paths:
            for metadata, reason in ([], "TOKEN_MISSING"), (bearer(PROVER[:-1]), "TOKEN_UNKNOWN"):
                with fails("UNAUTHENTICATED", reason):
                    list(channel.stream_stream(path)(iter([b""]), metadata=metadata))
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert answer.status == health_pb2.HealthCheckResponse.SERVING


def test_a_compute_token_uses_artifacts_and_cannot_change_them(service):
    admin, prover = service.client(ADMIN), service.client(PROVER)
    admin.groth16.upload(DEMO / "factors.zkey", name="key")
    assert prover.groth16.prove(prover.groth16.upload(DEMO / "factors.zkey"), DEMO / "factors.wtns").public_signals
    assert prover.is_shared(prover.shared_array(1, "u1"))
    group, artifacts = prover.group("bn254.g1"), prover.artifacts
    for change in (
        lambda: group.upload(POINTS),
        lambda: artifacts.name("key", "mine"),
        lambda: artifacts.delete("key"),
    ):
        with refused("COMPUTE_ONLY", kind=proofmill.PermissionDenied):
            change()


def test_every_method_that_changes_the_store_refuses_a_compute_token(service):
    with grpc.insecure_channel(service.address) as channel:
        changing = [path for path in reflected_methods(channel) if re.search("/(Upload|Name|Delete)(?!Job)", path)]
        assert {"/proofmill.v1.Groth16/UploadKey", "/proofmill.v1.Kzg/UploadSetup"} < set(changing)
        for path in changing:
            with fails("PERMISSION_DENIED", "COMPUTE_ONLY"):
                channel.stream_unary(path)(iter([b""]), metadata=bearer(PROVER))


def test_a_tenant_can_neither_use_nor_detect_anothers_things(service):
    owner, other = service.client(ADMIN), service.client(OTHER)
    bases, vector = owner.group("bn254.g1").upload(POINTS[:3], name="srs"), owner.field("babybear").upload([7])

    def answers():
        uses = (
            lambda: other.field("babybear").neg(vector),
            lambda: other.group("bn254.g1").sum(bases),
            lambda: other.artifacts.get("srs"),
        )
        return [(error.reason, str(error)) for error in (failure_of(use) for use in uses)]

    before = answers()
    assert [reason for reason, _ in before] == ["HANDLE_NOT_FOUND", "ARTIFACT_NOT_FOUND", "ARTIFACT_NOT_FOUND"]
    assert other.artifacts.list() == []
    assert not any(worker.artifacts for worker in other.status().workers)
    with grpc.insecure_channel(service.address) as channel:
        data = data_pb2_grpc.DataStub(channel)
        claim = ("proofmill-forwarding-bin", Forwarding(tenant="acme").SerializeToString())
        data.Release(data_pb2.ReleaseRequest(handles=[vector.handle]), metadata=[*bearer(OTHER), claim])
        with pytest.raises(grpc.RpcError, match=r"PERMISSION_DENIED|UNIMPLEMENTED"):
            channel.unary_unary("/proofmill.v1.Cluster/Report")(b"", metadata=bearer(ADMIN))
    assert vector.to_ints() == [7]
    vector.release()
    owner.artifacts.delete(bases)
    assert answers() == before


def test_a_tenants_limits(service):
    mill, hasty = service.client(SMALL), service.client(SMALL, retry_seconds=0)
    group = mill.group("bn254.g1")
    first = group.upload(POINTS[:10])
    assert group.upload(group.convert(POINTS[:10], keep=True)).id == first.id
    for too_many in (lambda: group.upload(POINTS[:6]), lambda: mill.groth16.upload(DEMO / "factors.zkey")):
        with refused("TENANT_STORE_FULL", kind=proofmill.ResourceExhausted):
            too_many()
    mill.artifacts.delete(first)
    group.upload(POINTS[:15])

    with ThreadPoolExecutor(1) as thread, (field := mill.field("bls12-381.fq")).pad([1], 1 << 21, keep=True) as vector:
        long_call = thread.submit(field.pow, vector, 2**380 - 1)
        eventually(lambda: mill.status().workers[0].calls == 1)
        with refused("TENANT_BUSY", kind=proofmill.ResourceExhausted):
            hasty.field("babybear").neg(1)
        assert service.client(OTHER).field("babybear").mul(6, 7).to_int() == 42
        mill.close()
        assert long_call.exception()


def test_a_pooled_buffers_old_contents_are_never_sent(service):
    secret = np.full(1 << 20, 0x5EC2E7, np.uint32)
    service.client(ADMIN).field("babybear").convert(secret)
    other = service.client(OTHER)
    assert not other.field("babybear").pad([], 1 << 20).to_numpy().any()
    assert not other.shared_array(1 << 22, "u1").any()
    with grpc.insecure_channel(service.address) as channel:
        data = data_pb2_grpc.DataStub(channel)
        handle = data.Allocate(data_pb2.AllocateRequest(size_bytes=secret.nbytes), metadata=bearer(OTHER)).handle
        with fails("DEADLINE_EXCEEDED", "DEADLINE_EXCEEDED"):
            next(data.Read(data_pb2.ReadRequest(buffer={"handle": handle}), timeout=0.3, metadata=bearer(OTHER)))


def test_no_token_or_scalar_reaches_a_log_a_metric_or_an_error(service):
    mill, value = service.client(ADMIN), 2**255 + 0x5EC2E75EC2E75EC2E7
    key, errors = mill.groth16.upload(DEMO / "factors.zkey"), []
    for wrong in (
        lambda: mill.field("bn254.fr").neg([value]),
        lambda: mill.field("bn254.fr").neg([value << 8]),
        lambda: mill.group("bn254.g1").msm([(value >> 4, 1)], [value]),
        lambda: mill.groth16.prove(key, [1] + [value >> 4] * (key.signal_count - 1)),
        lambda: service.client(f"{ADMIN}x").devices(),
        lambda: service.client(f"{ADMIN}\né").devices(),
    ):
        errors.append(failure_of(wrong))
    told = " ".join([*map(repr, errors), service.log(), scrape(service.metrics)]).lower()
    for secret in ("0123456789abcdef", "5ec2e75ec2e7", str(value)[-12:], str(value >> 4)[-12:], str(value << 8)[-12:]):
        assert secret not in told


def test_a_request_id_follows_its_call_through_the_json_log(service):
    with pytest.raises(proofmill.InvalidInput) as caught:
        service.client(OTHER).group("bn254.g1").sum([(1, 1)])
    records = [json.loads(line) for line in service.log().splitlines()]
    own = [record for record in records if record.get("request_id") == caught.value.metadata["request_id"]]
    calls = {(r["process"], r["method"], r["tenant"], r["reason"]) for r in own if r["message"] == "call"}
    processes = ["worker", "scheduler"] if "serve" in service.args else ["worker"]
    assert calls == {(process, "Msm/SumPoints", "other", "POINT_NOT_ON_CURVE") for process in processes}
