"""Small parts of the wire, against the obvious way to do the same."""

import threading
from random import Random

import pytest
from google.protobuf.message import DecodeError

from proofmill.v1.data_pb2 import ReadResponse, WriteRequest
from proofmill.v1.msm_pb2 import BatchMultiplyRequest
from proofmill.wire import chunks
from proofmill_server.resources.spans import Spans
from proofmill_server.rpc.outline import outline
from proofmill_server.rpc.threads import CallThreads


@pytest.mark.parametrize("size", [0, 1, 127, 128, 1 << 20])
def test_chunks_are_framed_as_protobuf_frames_them(size):
    data = Random(size).randbytes(size)
    chunk = chunks.Chunk("h", 2**40, True, memoryview(data))
    message = WriteRequest(handle="h", offset=2**40, last=True, data=data)
    assert WriteRequest.FromString(chunks.pack_write(chunk)) == message
    assert chunks.unpack_write(message.SerializeToString()) == chunk
    assert ReadResponse.FromString(chunks.pack_read(memoryview(data))).data == data
    assert chunks.unpack_read(ReadResponse(data=data).SerializeToString()) == data


def test_any_bytes_unpack_as_protobuf_would():
    rng = Random(0)
    fields = [
        WriteRequest(**{k: v}).SerializeToString() for k, v in {"handle": "h", "offset": 300, "data": b"abc"}.items()
    ]
    for _ in range(3000):
        message = b"".join(
            rng.choices([*fields * 3, b"\x22\x01x", rng.randbytes(rng.randrange(3))], k=rng.randrange(6))
        )
        try:
            parsed = WriteRequest.FromString(message)
        except DecodeError:
            with pytest.raises(DecodeError):
                chunks.unpack_write(message)
        else:
            assert chunks.unpack_write(message) == (parsed.handle, parsed.offset, parsed.last, parsed.data)


def test_spans_behave_as_a_set():
    rng = Random(0)
    for _ in range(200):
        spans, positions = Spans(), set()
        for _ in range(12):
            start = rng.randrange(40)
            stop = start + rng.randrange(6)
            assert spans.overlaps(start, stop) == bool(positions & set(range(start, stop)))
            assert spans.run_from(start) == next(n for n in range(99) if start + n not in positions)
            spans.add(start, stop)
            positions.update(range(start, stop))
            assert len(spans) == sum(p - 1 not in positions for p in positions)


def test_an_outline_keeps_all_but_long_payloads():
    def request(operand):
        items = [{"values": operand(size), "width_bytes": 8} for size in (5, 40_000, 1 << 20)]
        return BatchMultiplyRequest(group="g" * 50_000, bases=operand(70_000), items=items, placement={"device": "d"})

    whole = request(lambda size: {"data": bytes(size), "encoding": 2}).SerializeToString()
    expected = request(
        lambda size: ({"buffer": {"length": size}} if size > 5 else {"data": bytes(size)}) | {"encoding": 2}
    )
    assert BatchMultiplyRequest.FromString(outline(whole, BatchMultiplyRequest.DESCRIPTOR)) == expected
    with pytest.raises(DecodeError):
        BatchMultiplyRequest.FromString(outline(whole[:-9], BatchMultiplyRequest.DESCRIPTOR))


def test_call_threads_grow_only_with_the_calls_at_once():
    threads = CallThreads(3)
    assert len({call.result() for call in [threads.submit(threading.get_ident) for _ in range(200)]}) <= 3
    threads.shutdown()
    assert len({(threads.submit(threading.get_ident).result(), threads.shutdown()) for _ in range(200)}) == 1
