from types import SimpleNamespace

import grpc
import pytest

import proofmill
from proofmill.v1 import data_pb2_grpc, field_ops_pb2_grpc, msm_pb2_grpc
from proofmill.wire.limits import MAX_RESPONSE_BYTES
from tests.support import clear_out


@pytest.fixture(scope="session", params=["worker", pytest.param("scheduler", marks=pytest.mark.integration)])
def tcp_service(request):
    """A caller should not be able to tell the two apart."""
    settings = {"memory_limit": "256MiB", "host_memory_limit": "128MiB", "max_calls": 4}
    if request.param == "scheduler":
        settings |= {"workers": 1, "max_queued_calls": 4}
    with proofmill.local("cpu", listen="127.0.0.1:0", **settings) as mill:
        yield mill


@pytest.fixture
def mill(tcp_service):
    """Whatever a test does, the worker must still serve, and have let go of all memory."""
    yield tcp_service
    clear_out(tcp_service)
    assert tcp_service.field("babybear").mul(6, 7).to_int() == 42


@pytest.fixture
def raw(mill):
    """The generated stubs, as a client in another language would use the service."""
    with grpc.insecure_channel(mill.address, [("grpc.max_receive_message_length", MAX_RESPONSE_BYTES)]) as channel:
        yield SimpleNamespace(
            channel=channel,
            data=data_pb2_grpc.DataStub(channel),
            field_ops=field_ops_pb2_grpc.FieldOpsStub(channel),
            msm=msm_pb2_grpc.MsmStub(channel),
        )
