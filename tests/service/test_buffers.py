import queue

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import proofmill
from proofmill.v1 import data_pb2 as pb
from proofmill.v1.common_pb2 import Operand, Range
from proofmill.v1.data_pb2_grpc import DataStub
from proofmill.wire import status
from tests.support import eventually, fails, reserved, totals


def allocate(raw, size, **fields):
    return raw.data.Allocate(pb.AllocateRequest(size_bytes=size, **fields)).handle


def write(raw, handle, offset, data, last=True):
    return raw.data.Write(iter([pb.WriteRequest(handle=handle, offset=offset, data=data, last=last)]))


def read(raw, handle, timeout=None, **part):
    request = pb.ReadRequest(buffer=Range(handle=handle, **part))
    return b"".join(chunk.data for chunk in raw.data.Read(request, timeout=timeout))


def start_converting(raw, handle):
    request = pb.ConvertRequest(field="goldilocks", values=Operand(buffer=Range(handle=handle)))
    return raw.data.Convert.future(request)


@pytest.fixture
def handle(raw):
    handle = allocate(raw, 16)
    yield handle
    raw.data.Release(pb.ReleaseRequest(handles=[handle]))


def test_ranges_are_written_in_any_order_and_read_back(raw, handle):
    assert write(raw, handle, 10, b"klmnop").written_bytes == 6
    write(raw, handle, 0, b"abcdefghij")
    assert read(raw, handle) == b"abcdefghijklmnop"
    assert read(raw, handle, offset=9, length=2) == b"jk"


def test_an_operation_waits_for_its_bytes(mill, raw, handle):
    call = start_converting(raw, handle)
    eventually(lambda: mill.status().workers[0].calls == 1)
    write(raw, handle, 8, b"12345678")
    assert not call.done()
    write(raw, handle, 0, b"abcdefgh")
    assert call.result().result.data == b"abcdefgh12345678"


def test_bytes_that_were_never_written_are_never_read(raw, handle):
    write(raw, handle, 0, b"abcd")
    with pytest.raises(grpc.RpcError) as caught:
        read(raw, handle, timeout=0.3)
    assert caught.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED


def test_bad_writes(raw, handle):
    write(raw, handle, 4, b"efgh")
    with fails("INVALID_ARGUMENT", "ALREADY_WRITTEN"):
        write(raw, handle, 0, b"abcde")
    for offset in (15, 17, 2**64 - 1):
        with fails("INVALID_ARGUMENT", "RANGE_OUT_OF_BOUNDS"):
            write(raw, handle, offset, b"xy")
    with fails("NOT_FOUND", "HANDLE_NOT_FOUND"):
        write(raw, "nothing", 0, b"x")
    with fails("INVALID_ARGUMENT", "MALFORMED_REQUEST"):
        raw.data.Write(iter([pb.WriteRequest(handle=handle), pb.WriteRequest(handle="another")]))
    assert read(raw, handle, offset=4, length=4) == b"efgh"


def test_a_stream_that_ends_early_fails_itself_and_the_operation_and_can_be_resumed(raw, handle):
    call = start_converting(raw, handle)
    with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
        write(raw, handle, 0, b"abcde", last=False)
    with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
        call.result()
    assert "byte 5 of a buffer of 16" in call.details()
    write(raw, handle, 5, b"fgh12345678")
    assert start_converting(raw, handle).result().result.data == b"abcdefgh12345678"


def test_a_cancelled_stream_fails_the_operation(raw, handle):
    messages = queue.SimpleQueue()
    messages.put(pb.WriteRequest(handle=handle, data=b"abc"))
    writing, call = raw.data.Write.future(iter(messages.get, None)), start_converting(raw, handle)
    assert read(raw, handle, length=3) == b"abc"
    writing.cancel()
    messages.put(None)
    with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
        call.result()


def test_releasing_a_buffer_fails_whoever_waits_for_it(mill, raw, handle):
    request = pb.ConvertRequest(field="babybear", values={"buffer": {"handle": handle}}, output={"keep": {}})
    call = raw.data.Convert.future(request)  # which keeps its result, and so reserves memory while it waits
    eventually(lambda: reserved(mill)[0] > 0)
    raw.data.Release(pb.ReleaseRequest(handles=[handle, handle, "unknown"]))
    with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
        call.result()


def test_a_single_use_buffer_goes_with_its_operation(raw):
    handle = allocate(raw, 8, single_use=True)
    write(raw, handle, 0, bytes(8))
    assert start_converting(raw, handle).result().result.count == 1
    with fails("NOT_FOUND", "HANDLE_NOT_FOUND"):
        read(raw, handle)


@pytest.mark.parametrize("size", [129 << 20, 2**64 - 1])
def test_a_buffer_past_the_host_limit(raw, size):
    with fails("RESOURCE_EXHAUSTED", "OUT_OF_MEMORY"):
        allocate(raw, size)


def test_overload_is_refused_while_transfers_and_health_checks_go_on(mill, raw, handle):
    before = totals(mill, "convert").count
    calls = [start_converting(raw, handle) for _ in range(7)]
    eventually(lambda: sum(call.done() for call in calls) == 3)
    assert {status.from_call(call, "").reason for call in calls if call.done()} == {"OVERLOADED"}
    check = health_pb2_grpc.HealthStub(raw.channel).Check(health_pb2.HealthCheckRequest(service="proofmill.v1.Msm"))
    assert check.status == health_pb2.HealthCheckResponse.SERVING
    write(raw, handle, 0, bytes(16))
    assert sum(call.exception() is None for call in calls) == 4
    assert totals(mill, "convert").count == before + 4


def test_clients_that_stall_lose_their_place():
    with proofmill.local("cpu", stall_seconds=0.3) as mill, grpc.insecure_channel(mill.address) as channel:
        data, silence = DataStub(channel), queue.SimpleQueue()
        handle = data.Allocate(pb.AllocateRequest(size_bytes=8)).handle
        with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
            data.Convert(pb.ConvertRequest(field="goldilocks", values=Operand(buffer=Range(handle=handle))))
        with fails("CANCELLED", "CANCELLED"):
            data.Write(iter(silence.get, None))
        silence.put(None)
        data.Release(pb.ReleaseRequest(handles=[handle]))

        abandoned, finished = (data.Allocate(pb.AllocateRequest(size_bytes=n, single_use=True)).handle for n in (8, 0))
        eventually(lambda: reserved(mill)[1] == 512)
        data.Renew(pb.RenewRequest(handles=[finished]))
        with fails("NOT_FOUND", "HANDLE_NOT_FOUND"):
            data.Renew(pb.RenewRequest(handles=[abandoned]))
