"""Clients that vanish or stall in the middle of a call."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import proofmill
from proofmill.v1 import data_pb2
from proofmill.v1.data_pb2_grpc import DataStub
from proofmill_server.rpc.standard_services import MAX_OPEN_CALLS
from tests.circuits import DEMO, container, sections_of
from tests.processes import free_address
from tests.robustness.relay import Relay
from tests.support import clear_out, eventually

pytestmark = pytest.mark.integration

MIB = 1 << 20
ZEROS = np.zeros((1 << 19, 8), np.uint32)
LONG_KEY = container(b"zkey", 1, sections_of((DEMO / "factors.zkey").read_bytes()) | {11: ZEROS.tobytes()})

UPLOADS = {
    "field": lambda mill: mill.field("bn254.fr").square(ZEROS, keep=True),
    "msm": lambda mill: mill.group("bn254.g1").msm(ZEROS.reshape(-1, 16), ZEROS[: 1 << 18], check="none"),
    "bases": lambda mill: mill.group("bn254.g1").upload(ZEROS, name="never"),
    "key": lambda mill: mill.groth16.upload(LONG_KEY, name="never"),
    "trace": lambda mill: mill.stark.commit_plonky3([ZEROS], hash="babybear-poseidon2-16", log_blowup=1),
}


@pytest.fixture(scope="module", params=["worker", "scheduler"])
def service(request, tmp_path_factory):
    settings = {"workers": 2} if request.param == "scheduler" else {}
    store, health = tmp_path_factory.mktemp("store"), free_address()
    limits = {"memory_limit": "256MiB", "host_memory_limit": "128MiB", "max_calls": 4, "max_queued_calls": 4}
    # With no other ports, all goes through a relay.
    addresses = {"listen": "127.0.0.1:0", "transfer_listen": "none", "call_port": "none", "health": health}
    with proofmill.local("cpu", store=store, stall_seconds=2, **addresses, **limits, **settings) as mill:
        mill.store, mill.health = store, health
        yield mill


@pytest.fixture
def mill(service):
    yield service
    eventually(lambda: not any(worker.calls for worker in service.status().workers))
    assert service.artifacts.list() == []
    clear_out(service)
    assert list((service.store / "default/drafts").iterdir()) == []
    assert service.field("babybear").mul(6, 7).to_int() == 42


@pytest.mark.parametrize("cuts", [True, False], ids=["cut", "silent"])
@pytest.mark.parametrize("upload", UPLOADS.values(), ids=UPLOADS)
def test_a_connection_that_fails_while_operands_arrive(mill, upload, cuts):
    with (
        ThreadPoolExecutor(1) as thread,
        closing(Relay(mill.address, 6 * MIB, cuts=cuts)) as relay,
        proofmill.Client(relay.address, retry_seconds=0) as client,
    ):
        call = thread.submit(upload, client)
        assert relay.has_failed.wait(120)
        eventually(lambda: not any(worker.calls for worker in mill.status().workers))
        clear_out(mill)
        relay.close()
    assert isinstance(call.exception(), proofmill.Error)


@pytest.mark.parametrize("cuts", [True, False], ids=["cut", "silent"])
def test_a_connection_that_fails_while_a_buffer_is_read(mill, cuts):
    with (
        ThreadPoolExecutor(1) as thread,
        grpc.insecure_channel(mill.address) as direct,
        closing(Relay(mill.address, 2 * MIB, cuts=cuts)) as relay,
        grpc.insecure_channel(relay.address) as failing,
    ):
        data = DataStub(direct)
        handle = data.Allocate(data_pb2.AllocateRequest(size_bytes=64 * MIB)).handle
        data.Write(
            data_pb2.WriteRequest(handle=handle, offset=i * MIB, data=bytes(MIB), last=i == 63) for i in range(64)
        )
        thread.submit(list, DataStub(failing).Read(data_pb2.ReadRequest(buffer={"handle": handle})))
        assert relay.has_failed.wait(120)
        data.Release(data_pb2.ReleaseRequest(handles=[handle]))
        clear_out(mill)


@pytest.mark.parametrize(
    "path", ["grpc.health.v1.Health/Check", "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"]
)
def test_calls_that_never_send_a_request_do_not_take_every_thread(mill, path):
    done = threading.Event()
    with grpc.insecure_channel(mill.address) as main, grpc.insecure_channel(mill.health) as probe:
        try:
            stalled = [
                channel.stream_unary(f"/{path}").future(iter(done.wait, True))
                for channel, count in ((main, 700), (probe, 100))
                for _ in range(count)
            ]
            eventually(lambda: sum(call.done() for call in stalled) >= len(stalled) - MAX_OPEN_CALLS)
            for channel in (main, probe):
                health, serving = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckResponse.SERVING
                assert health.Check(health_pb2.HealthCheckRequest(), timeout=60).status == serving
                assert next(health.Watch(health_pb2.HealthCheckRequest(), timeout=60)).status == serving
            assert mill.field("babybear").mul(6, 7, timeout=60).to_int() == 42
        finally:
            done.set()
