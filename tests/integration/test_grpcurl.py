"""A client that we did not write, which learns the API by reflection."""

import base64
import json
import shutil
import subprocess

import pytest

import proofmill
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def grpcurl():
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    with proofmill.local("cpu", listen="127.0.0.1:0") as mill:

        def call(method, request=None):
            data = [] if request is None else ["-d", json.dumps(request)]
            done = subprocess.run(
                ["grpcurl", "-plaintext", *data, mill.address, method], capture_output=True, text=True
            )
            return done.stdout + done.stderr

        yield call


def inline(data):
    return {"data": base64.b64encode(data).decode()}


def test_reflection_and_health(grpcurl):
    assert {f"proofmill.v1.{name}" for name in ("Data", "Devices", "FieldOps", "Groth16", "Msm", "Pairing")} < set(
        grpcurl("list").split()
    )
    assert json.loads(grpcurl("grpc.health.v1.Health/Check", {})) == {"status": "SERVING"}


def test_an_msm_and_its_error(grpcurl):
    curve = CURVES["bn254.g1"]
    request = {"group": curve.name, "scalars": {"values": inline(b"\7"), "width_bytes": 1}}
    answer = grpcurl("proofmill.v1.Msm/Multiply", {**request, "bases": inline(encode_points(curve, [(1, 2)], "le"))})
    assert base64.b64decode(json.loads(answer)["point"]) == encode_points(curve, [curve.mul(7, (1, 2))], "le")
    answer = grpcurl("proofmill.v1.Msm/Multiply", {**request, "bases": inline(encode_points(curve, [(1, 3)], "le"))})
    assert "InvalidArgument" in answer
    assert "POINT_NOT_ON_CURVE" in answer
