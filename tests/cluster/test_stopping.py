"""A service that gets SIGTERM finishes what it has accepted, and tells every other caller to try again."""

import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import proofmill
from proofmill.v1 import data_pb2, data_pb2_grpc, field_ops_pb2, field_ops_pb2_grpc
from proofmill.v1.common_pb2 import Operand, Range
from proofmill.wire import status
from tests.cluster.faults.sitecustomize import PAUSE
from tests.cluster.test_faults import power_of_two
from tests.processes import await_ready, free_address, stop
from tests.support import eventually

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("_either_layout")]

ROLES = ["worker", "serve", "scheduler"]


def start(processes, role, **settings):
    if role == "scheduler":
        settings["worker_addresses"] = processes.proofmill("worker").address
    return processes.proofmill(role, **settings)


def is_refusing(mill):
    try:
        mill.field("babybear").mul(6, 7)
    except proofmill.Unavailable as error:
        return error.reason == "SERVICE_STOPPING" and error.retry_after > 0
    return False


def send_sigterm(processes, service):
    """Returns once the service refuses new work."""
    service.send_signal(signal.SIGTERM)
    probe = processes.client(service, retry_seconds=0)
    eventually(lambda: is_refusing(probe))


@pytest.mark.parametrize("role", ["worker", "serve"])
def test_callers_that_never_pause_see_no_cancellation(processes, role):
    """They use gRPC's own stubs, so they stand for clients of any version."""
    service, codes = start(processes, role), []

    def call_until_it_has_ended():
        with grpc.insecure_channel(service.address) as channel:
            compute = field_ops_pb2_grpc.FieldOpsStub(channel).Compute
            while service.returncode is None:
                call = compute.future(field_ops_pb2.ComputeRequest(field="babybear"))
                codes.append(call.code().name)

    with ThreadPoolExecutor(24) as threads:
        callers = [threads.submit(call_until_it_has_ended) for _ in range(24)]
        try:
            eventually(lambda: len(codes) > 200, 120)
        finally:
            stop(service)
    assert [caller.exception() for caller in callers] == [None] * 24
    assert Counter(codes).keys() == {"OK", "UNAVAILABLE"}
    assert [line for line in processes.log(service).splitlines() if not line.startswith("{")] == []


@pytest.mark.parametrize("role", ROLES)
def test_operands_and_results_of_accepted_work_still_travel(faults, processes, role):
    """One call has yet to write its operand, and another to read its result, each on a new connection."""
    service = start(processes, role)
    mill, count = processes.client(service, retry_seconds=0), 1 << 19
    mill.field("babybear").mul(6, 7)
    with ThreadPoolExecutor(1) as thread, grpc.insecure_channel(service.address) as channel:
        data = data_pb2_grpc.DataStub(channel)
        buffer = data.Allocate(data_pb2.AllocateRequest(size_bytes=4)).handle
        unwritten = data.Convert.future(
            data_pb2.ConvertRequest(field="babybear", values=Operand(buffer=Range(handle=buffer)))
        )
        faults(1)
        unread = thread.submit(mill.field("bn254.fr").pow, mill.field("bn254.fr").pad([1], count, keep=True), PAUSE)
        try:
            eventually(lambda: faults() == 0 and mill.status().workers[0].calls == 2, 120)
            send_sigterm(processes, service)
        finally:
            faults(1)
        with grpc.insecure_channel(service.address, [("grpc.use_local_subchannel_pool", 1)]) as lane:
            data_pb2_grpc.DataStub(lane).Write(
                iter([data_pb2.WriteRequest(handle=buffer, data=b"\7\0\0\0", last=True)])
            )
        assert unwritten.result().result.data == b"\7\0\0\0"
        assert unread.result().to_bytes() == b"\1".ljust(32 * count, b"\0")
    assert service.wait(60) == 0


def wait_for_an_operand(processes, service, observer):
    """Returns a call that cannot finish, since nobody writes its operand."""
    data = data_pb2_grpc.DataStub(processes.enter_context(grpc.insecure_channel(service.address)))
    buffer = data.Allocate(data_pb2.AllocateRequest(size_bytes=4)).handle
    call = data.Convert.future(data_pb2.ConvertRequest(field="babybear", values=Operand(buffer=Range(handle=buffer))))
    eventually(lambda: observer.status().workers[0].calls == 1)
    return call


@pytest.mark.parametrize("role", ["worker", "serve"])
def test_work_that_outlasts_the_drain_is_told_to_try_again(processes, role):
    service = start(processes, role, drain_seconds=0.5)
    call = wait_for_an_operand(processes, service, processes.client(service))
    stop(service)
    error = status.from_call(call.exception(), service.address)
    assert (type(error), error.reason, error.retry_after > 0) == (proofmill.Unavailable, "INTERRUPTED", True)


def test_work_that_outlasts_a_workers_drain_moves_to_another(faults, processes):
    first, second = processes.proofmill("worker", drain_seconds=0.5), free_address()
    scheduler = processes.proofmill("scheduler", worker_addresses=f"{first.address},{second}")
    await_ready(mill := processes.client(scheduler, retry_seconds=0), 1)
    with ThreadPoolExecutor(1) as thread:
        faults(1)
        call = thread.submit(power_of_two, mill, PAUSE)
        eventually(lambda: faults() == 0, 120)
        first.send_signal(signal.SIGTERM)
        processes.proofmill("worker", second)
        assert call.result().device == f"{second}/cpu:0"
