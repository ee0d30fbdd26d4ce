"""The scheduler's estimate of the work in each kind of request."""

from types import SimpleNamespace

import pytest

from proofmill.v1 import data_pb2
from proofmill.v1.cluster_pb2 import DescribeResponse
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.rpc.call import Call
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.routing.inventory import Catalog, Inventory
from proofmill_server.scheduler.routing.retry import Retrier
from proofmill_server.scheduler.routing.router import Router
from tests.robustness.seeds import seeds

ARTIFACTS = {
    "bases": {"kind": "ARTIFACT_KIND_BASES", "group": "bn254.g1"},
    "key": {"kind": "ARTIFACT_KIND_GROTH16_KEY", "group": "bn254", "signal_count": 8},
    "packed-key": {"kind_name": "groth16_packed_key", "group": "bn254", "signal_count": 8},
    "plonk-key": {"kind_name": "plonk_key", "group": "bn254"},
    **{f"swirl-{part}": {"kind_name": f"swirl_{part}", "group": "babybear"} for part in ("key", "trace")},
    "circuit": {"kind_name": "circom_circuit", "group": "bn254", "signal_count": 8},
    "setup": {"kind": "ARTIFACT_KIND_KZG_SETUP", "group": "bn254"},
    "blob-setup": {"kind": "ARTIFACT_KIND_KZG_SETUP", "group": "bls12-381"},
}


def products(name, fields, size=256):
    """Every handle and artifact that the request names has the length `size`."""
    operation, holder = REGISTRY.operations[name], SimpleNamespace(ask=lambda *request: DescribeResponse(length=size))
    catalog = Catalog(lambda name, call: data_pb2.Artifact(id=name, count=size, **ARTIFACTS[name]), REGISTRY.kinds)
    payload = operation.method.request(**fields).SerializeToString()
    inventory = Inventory(operation, payload, SimpleNamespace(holder=lambda handle, call: holder), catalog, Call())
    return operation.estimate(inventory.request, inventory)


@pytest.mark.parametrize("name", REGISTRY.operations)
def test_every_operation_counts_as_work(name):
    assert min(products(name, fields) for fields in seeds()[name]) > 0


BUFFER = {"buffer": {"handle": "buffer"}}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Groth16/Setup", {"r1cs": BUFFER}),
        ("Groth16/SetupFromPtau", {"r1cs": BUFFER, "ptau": {"lagrange_g1": BUFFER}}),
        ("Kzg/UploadSetup", {"content": BUFFER}),
        ("Kzg/UploadSetup", {"content": BUFFER, "points": {"curve": "bls12-381"}}),
        ("Data/Convert", {"field": "bn254.fr", "values": BUFFER}),
        ("Stark/PadFrequencies", {"counts": BUFFER}),
        *(("Data/LoadArtifact", {"artifact": name}) for name in ARTIFACTS if name != "circuit"),
    ],
)
def test_the_estimate_grows_with_the_input(name, fields):
    assert 8 < products(name, fields, 1 << 26) / products(name, fields, 1 << 22) <= 16.1


def test_a_keys_stream_is_booked_as_work_and_its_worker_is_told():
    booked = []

    def with_retries(demand, constraints, attempt, call, *, is_repeatable):
        booked.append((demand.products, is_repeatable))
        endpoint = SimpleNamespace(is_standby=False)
        worker = SimpleNamespace(endpoint=endpoint, call=lambda _, messages, __, **told: (list(messages), told))
        return attempt(SimpleNamespace(worker=worker, seconds=3))

    assigner = SimpleNamespace(eligible=lambda constraints: [])
    (retrier := Retrier(fleet := Fleet(), assigner, REGISTRY.kinds)).with_retries = with_retries
    router, upload = Router(fleet, assigner, retrier, REGISTRY.operations), REGISTRY.operations["Groth16/UploadKey"]
    messages, forwarded = router.route(upload, iter([b"", b"more"]), Call())
    assert booked == [(forwarded["products"], False)]
    assert forwarded["products"] == products("Groth16/UploadKey", {}) > 0
    assert (forwarded["seconds"], messages) == (3, [b"", b"more"])
