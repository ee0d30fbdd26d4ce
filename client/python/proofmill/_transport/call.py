"""One operation's round trip: placing its operands, sending its request with retries, and collecting its response."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from proofmill._core.arrays import np
from proofmill._errors import Error, InvalidInput
from proofmill._transport import buffers
from proofmill._transport.call_port import Pieces
from proofmill._transport.connection import Connection, M
from proofmill._transport.orphans import Attempt, is_refusal
from proofmill._transport.retries import Deadline
from proofmill._transport.shared_memory import SharedRegions
from proofmill._values.sources import Remote, Source
from proofmill.v1.common_pb2 import Operand, Output
from proofmill.v1.data_pb2 import AllocateRequest, AllocateResponse
from proofmill.wire import splicing
from proofmill.wire.chunks import LENGTH_DELIMITED, varint
from proofmill.wire.limits import MAX_INLINE_BYTES, MAX_MESSAGE_BYTES
from proofmill.wire.names import ENCODINGS

R = TypeVar("R")

INLINE_BYTES = 1 << 20
"""The most data in a gRPC request where tickets work. Beyond it, a buffer is worth its extra round trip."""

# Leaves the rest of a message to the request's other fields.
_OPERAND_OVERHEAD = 32
_MOST_HINTS = 8


class Transport(NamedTuple):
    """The connection and the shared memory through which API objects reach the service."""

    connection: Connection
    shared: SharedRegions


class Unsent(Exception):
    """A call that is ready to be sent, raised in place of sending it."""

    def __init__(self, call: "Call", request: Any) -> None:
        self.call = call
        self.request = request


_is_preparing = ContextVar("is_preparing", default=False)


def unsent(method: Callable[[], object]) -> Unsent:
    """Runs a method of the API up to its one call, and returns that call."""
    token = _is_preparing.set(True)
    try:
        method()
    except Unsent as prepared:
        return prepared.with_traceback(None)
    finally:
        _is_preparing.reset(token)
    raise AssertionError("the method made no call")


def is_preparing() -> bool:
    """Returns whether a method runs for `unsent`, and so must put all its work into one call."""
    return _is_preparing.get()


class Call:
    """One call of an operation, across all its retries.

    Operands go inline while the request has room. The rest share one buffer, written while the call runs.

    Each try places them anew, since the worker that had them may be gone.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self.transport = transport
        self.connection = transport.connection
        self.deadline = transport.connection.deadline(timeout)
        self.keeps = False
        """Whether a result stays on the device."""
        self.sends_artifact = False
        """Whether its bulk data is a large artifact, whose buffer the worker need not pin."""
        self.handles: list[str] = []
        """The vectors and artifacts that the request names."""
        prefers_buffers = self.connection.expects_tickets and not self.connection.uses_call_port
        self._inline_room = INLINE_BYTES if prefers_buffers else MAX_INLINE_BYTES
        self._out_of_band: list[tuple[Operand, memoryview]] = []
        self._outs: list[tuple[Output, memoryview]] = []
        self._attempts: list[Attempt] = []
        self._spliced: list[memoryview] = []
        self._envelope = b""

    def set_operand(self, operand: Operand, source: Source) -> None:
        """Points `operand`, which is part of the request that `send` will get, at the data in `source`."""
        if isinstance(source, Remote):
            part = getattr(operand, source.kind)
            part.handle, part.offset, part.length = source.handle, source.offset, source.count
            self.handles.append(source.handle)
            return
        operand.encoding = ENCODINGS.number(source.encoding)
        if source.data.nbytes <= max(self._inline_room, 0) and not self.transport.shared.locate(source.data):
            if source.data.nbytes < splicing.LEAST_BYTES:
                operand.data = source.data.tobytes()
            else:
                operand.data = splicing.mark(len(self._spliced))
                self._spliced.append(source.data)
            self._inline_room -= source.data.nbytes + _OPERAND_OVERHEAD
        else:
            self._out_of_band.append((operand, source.data))

    def write_result_to(self, output: Output, target: memoryview) -> None:
        """Asks the service to write a result straight into `target`, if that is shared memory."""
        self._outs.append((output, target))

    def enclose(self, envelope: Message, field: int) -> None:
        """Has the request sent as this field of another message."""
        self._envelope = envelope.SerializeToString() + varint(field << 3 | LENGTH_DELIMITED)

    def send(self, method: str, request: Message, response: type[M]) -> M:
        """Sends the request, with retries, and returns the response."""
        return self.run(method, request, response, lambda answer: answer)

    def run(self, method: str, request: Any, response: type[M], collect: Callable[[M], R]) -> R:
        """Sends the request and returns what `collect` makes of the response.

        A retry repeats both, since `collect` may read a buffer.
        """
        if is_preparing():
            raise Unsent(self, request)
        if self.keeps and self.connection.default_affinity:
            request.placement.affinity = self.connection.default_affinity
        if self._outs:  # a result may replace an operand that a retry would send again
            self._spliced = [memoryview(data.tobytes()) for data in self._spliced]
        overwrites = any(np.may_share_memory(out, data) for _, out in self._outs for _, data in self._out_of_band)
        return self.connection.retry_policy.run(
            partial(self._attempt, method, request, response, collect),
            self.deadline,
            is_repeatable=not overwrites,
            given_handles=self.handles,
        )

    def release_bulk(self) -> None:
        """Frees the operands' buffer.

        A batch needs this if an item failed, perhaps before the service read the buffer.
        """
        if buffer := self._attempts[-1].buffer:
            self.connection.release_quietly([buffer])

    def _attempt(
        self, method: str, request: Any, response: type[M], collect: Callable[[M], R], deadline: Deadline
    ) -> R:
        # All that an abandoned attempt made is released by its id, so the next one needs another.
        if abandoned := sum(attempt.is_abandoned for attempt in self._attempts):
            deadline = replace(deadline, request_id=f"{deadline.request_id}.{abandoned}")
        self._attempts.append(attempt := Attempt(deadline.request_id, self.keeps))
        with self.connection.orphans.guarding(attempt):
            attempt.response = answer = self._call(method, request, response, deadline)
            return collect(answer)

    def _call(self, method: str, request: Any, response: type[M], deadline: Deadline) -> M:
        bulk = self._place_in_shared_memory()
        if not bulk:
            return response.FromString(self.connection.exchange(method, self._serialized(request), deadline))
        allocation = AllocateRequest(
            size_bytes=sum(data.nbytes for _, data in bulk),
            single_use=True,
            unpinned=self.sends_artifact,
            placement=request.placement,
            used_with=list(dict.fromkeys(self.handles))[:_MOST_HINTS],
        )
        buffer, offset = self.connection.call_once("Data/Allocate", allocation, AllocateResponse, deadline), 0
        self._attempts[-1].buffer = handle = buffer.handle
        for operand, data in bulk:
            operand.buffer.handle, operand.buffer.offset, operand.buffer.length = handle, offset, data.nbytes
            offset += data.nbytes
        message = self._serialized(request)
        try:
            if sum(map(len, message)) > MAX_MESSAGE_BYTES:
                raise InvalidInput("the request names too many operands; split the batch", "LIMIT_EXCEEDED")
            pieces = [data for _, data in bulk]
            return response.FromString(
                buffers.call_while_writing(self.connection, method, message, buffer, pieces, deadline)
            )
        except Error as error:
            if is_refusal(error):  # otherwise the buffer goes with all else that the attempt made
                self.release_bulk()
            raise

    def _serialized(self, request: Any) -> Pieces:
        pieces = splicing.serialized(request, self._spliced)
        return [self._envelope + varint(sum(map(len, pieces))), *pieces] if self._envelope else pieces

    def _place_in_shared_memory(self) -> list[tuple[Operand, memoryview]]:
        """Refers to the data that lies in shared memory, and returns the other operands.

        Results go to one region only, since each region has its own worker.
        """
        region = None
        for output, target in self._outs:
            output.ClearField("shared")
            if (shared := self.transport.shared.locate(target)) and region in (None, shared.handle):
                output.shared.CopyFrom(shared)
                region = shared.handle
        bulk = []
        for operand, data in self._out_of_band:
            if shared := self.transport.shared.locate(data):
                operand.buffer.CopyFrom(shared)
            else:
                bulk.append((operand, data))
        return bulk
