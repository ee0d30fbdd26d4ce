"""Streams bulk data to and from a buffer by gRPC, over several channels at once, where no ticket can be used."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from proofmill._core.arrays import NDArray, np
from proofmill._core.progress import reporter
from proofmill._errors import Internal
from proofmill._transport.connection import Connection
from proofmill._transport.retries import Deadline
from proofmill._transport.transfers import Part
from proofmill.v1.common_pb2 import Range
from proofmill.v1.data_pb2 import ReadRequest
from proofmill.wire import chunks
from proofmill.wire.limits import chunk_bytes


def start_writing(connection: Connection, handle: str, parts: Sequence[Part], deadline: Deadline) -> list[Any]:
    """Writes the ranges, which are in order, and returns a grpc.Future for each stream.

    Each stream takes the next chunk that none has taken, so the buffer fills from the front, as operations read it.
    """
    waiting: deque[tuple[int, memoryview]] = deque()
    step = chunk_bytes(sum(part.nbytes for part in parts))
    for part in parts:
        offset = part.offset
        for piece in part.pieces:
            waiting.extend((offset + i, piece[i : i + step]) for i in range(0, piece.nbytes, step))
            offset += piece.nbytes
    report = reporter("sending", parts[-1].offset + parts[-1].nbytes)

    def messages() -> Iterator[bytes]:
        # This names the buffer at once, so the service keeps it however long the first chunk takes.
        yield chunks.pack_write(chunks.Chunk(handle, 0, False, memoryview(b"")))
        while True:
            try:
                start, data = waiting.popleft()
            except IndexError:
                break
            yield chunks.pack_write(chunks.Chunk(handle, start, False, data))
            report(start + data.nbytes)
        yield chunks.pack_write(chunks.Chunk(handle, 0, True, memoryview(b"")))

    return [
        connection.start_stream(channel, "Data/Write", messages(), deadline)
        for channel in connection.bulk_channels[: len(waiting)]
    ]


def read(connection: Connection, handle: str, offset: int, target: "NDArray[np.uint8]", deadline: Deadline) -> None:
    """Reads a buffer from `offset` on into `target`, with one contiguous part on each bulk channel."""
    share = max(chunk_bytes(target.nbytes), -(-target.nbytes // len(connection.bulk_channels)))
    streams, parts = [], []
    with connection.translating_errors(), ThreadPoolExecutor(len(connection.bulk_channels)) as threads:
        try:
            for channel, start in zip(connection.bulk_channels, range(0, target.nbytes, share), strict=False):
                parts.append(target[start : start + share])
                request = ReadRequest(buffer=Range(handle=handle, offset=offset + start, length=parts[-1].nbytes))
                streams.append(connection.start_read(channel, request, deadline))
            received = sum(threads.map(_drain, streams, parts))
        finally:
            for stream in streams:
                stream.cancel()
    if received != target.nbytes:
        raise Internal(f"the service sent {received:,} bytes of {target.nbytes:,}", "INCOMPLETE_DATA")


def _drain(messages: Iterator[bytes], target: "NDArray[np.uint8]") -> int:
    filled = 0
    for message in messages:
        data = np.frombuffer(chunks.unpack_read(message), np.uint8)
        np.copyto(target[filled : filled + data.nbytes], data)
        filled += data.nbytes
    return filled
