"""One operation: its request, the bytes that go beside it, and its response."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import grpc
from google.protobuf.message import Message

from proofmill import _streams
from proofmill._connection import Connection, M
from proofmill._errors import InvalidInput
from proofmill._shared import SharedRegions
from proofmill.v1.common_pb2 import Operand
from proofmill.v1.data_pb2 import AllocateRequest, AllocateResponse
from proofmill.wire.limits import MAX_INLINE_BYTES, MAX_MESSAGE_BYTES
from proofmill.wire.names import ENCODINGS

# Leaves the rest of a message to the request's other fields.
_OPERAND_OVERHEAD = 32


class Link(NamedTuple):
    """All that the client's parts need to reach the service."""

    connection: Connection
    shared: SharedRegions


class Packed(NamedTuple):
    """Flat bytes on this side."""

    data: memoryview
    encoding: str


@dataclass(frozen=True)
class Held:
    """Elements on the service's side, in a vector or an artifact."""

    kind: str
    handle: str
    offset: int
    count: int


Source = Packed | Held


class Exchange:
    """Operands go inline while the request has room. The rest share one buffer, written while the call runs."""

    def __init__(self, link: Link, timeout: float | None) -> None:
        self.link = link
        self.connection = link.connection
        self.deadline = link.connection.deadline(timeout)
        self._inline_room = MAX_INLINE_BYTES
        self._bulk: list[tuple[Operand, memoryview]] = []

    def fill(self, operand: Operand, source: Source) -> None:
        """`operand` is part of the request that `send` will get."""
        if isinstance(source, Held):
            part = getattr(operand, source.kind)
            part.handle, part.offset, part.length = source.handle, source.offset, source.count
            return
        operand.encoding = ENCODINGS.number(source.encoding)
        if shared := self.link.shared.locate(source.data):
            operand.buffer.CopyFrom(shared)
        elif source.data.nbytes <= max(self._inline_room, 0):
            operand.data = source.data.tobytes()
            self._inline_room -= source.data.nbytes + _OPERAND_OVERHEAD
        else:
            self._bulk.append((operand, source.data))

    def send(self, method: str, request: Message, response: type[M]) -> M:
        if not self._bulk:
            return self.connection.call(method, request, response, self.deadline)
        size = sum(data.nbytes for _, data in self._bulk)
        allocation = AllocateRequest(size_bytes=size, single_use=True, placement=self.connection.placement)
        handle = self.connection.call("Data/Allocate", allocation, AllocateResponse, self.deadline).handle
        offset = 0
        for operand, data in self._bulk:
            operand.buffer.handle, operand.buffer.offset, operand.buffer.length = handle, offset, data.nbytes
            offset += data.nbytes
        try:
            if request.ByteSize() > MAX_MESSAGE_BYTES:
                raise InvalidInput("the request names too many operands; split the batch", "LIMIT_EXCEEDED")
            with self.connection.translating():
                return response.FromString(self._send_while_writing(method, request, handle))
        except BaseException:
            self.connection.release_quietly([handle])
            raise

    def release_bulk(self) -> None:
        """For a batch in which an item failed, perhaps before the service came to the buffer."""
        self.connection.release_quietly([operand.buffer.handle for operand, _ in self._bulk[:1]])

    def _send_while_writing(self, method: str, request: Message, handle: str) -> bytes:
        operation = self.connection.start(method, request, self.deadline)
        calls, failures = [operation], []

        def stop_if_failed(write: Any) -> None:
            # The buffer is gone once the operation has ended, whose own answer then says why.
            if not write.cancelled() and write.code() not in (grpc.StatusCode.OK, grpc.StatusCode.NOT_FOUND):
                failures.append(write.exception())
                operation.cancel()

        try:
            for write in _streams.start_writing(self.connection, handle, [d for _, d in self._bulk], self.deadline):
                calls.append(write)
                write.add_done_callback(stop_if_failed)
            answer: bytes = operation.result()
        except grpc.FutureCancelledError:
            if failures:
                raise failures[0] from None
            raise
        finally:
            for call in calls:
                call.cancel()
        return answer
