"""The answer to each request at the transfer port. `Ticket` in common.proto has the contract."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from proofmill import Unauthenticated
from proofmill.wire.http import BUFFERS_PATH, WORKER_PATH, Head
from proofmill_kernels.ops.vectors import range_length
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.device import Device
from proofmill_server.resources.tickets import Direction
from proofmill_server.rpc.api import Traffic
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.http_connections import Connection
from proofmill_server.rpc.http_server import identification, malformed
from proofmill_server.telemetry import metrics

_CONTENT_RANGE = re.compile(r"bytes ([0-9]{1,19})-([0-9]{1,19})/\*")
_RANGE = re.compile(r"bytes=([0-9]{1,19})-([0-9]{1,19})")
# A call waits for its client anew after so many bytes, as it does for each message of a stream.
_STRETCH_BYTES = 64 << 20

_CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
_WRITTEN = b"HTTP/1.1 204 No Content\r\n\r\n"

_moved = cache(metrics.TRANSFER_BYTES.labels)


class Requests:
    """Checks each request's ticket, admits it as a transfer of the ticket's tenant, and moves its bytes."""

    def __init__(self, device: Device, dispatcher: Dispatcher) -> None:
        self._handles = device.handles
        self._tickets = device.tickets
        self._dispatcher = dispatcher
        self._identity = identification(device.worker_id)

    def answer(self, request: Head, connection: Connection) -> None:
        """Sends the response to a sound request. It raises an OSError if the connection breaks."""
        if request.method != "PUT" and request.body_length:
            raise malformed("only a PUT has a body")
        if (request.method, request.path) == ("HEAD", WORKER_PATH):
            connection.send(self._identity)
        elif request.method == "PUT" and request.path.startswith(BUFFERS_PATH):
            self._put(request, connection)
        elif request.method == "GET" and request.path.startswith(BUFFERS_PATH):
            self._get(request, connection)
        else:
            raise malformed(f"this port has only HEAD {WORKER_PATH}, and PUT and GET {BUFFERS_PATH}HANDLE")

    def _put(self, request: Head, connection: Connection) -> None:
        with self._admitted(request, Direction.UPLOAD, connection) as (buffer, call), buffer.being_written():
            offset, nbytes = _span(_CONTENT_RANGE, request, "content-range", "Content-Range: bytes FIRST-LAST/*")
            if request.body_length != nbytes:
                raise malformed(f"its range has {nbytes:,} bytes, and its Content-Length differs")

            def give_up() -> None:
                buffer.break_off("a connection that wrote to it stalled")
                connection.hang_up()

            call.hang_up = give_up
            with buffer.claim(offset, nbytes, connection.hang_up) as target:
                if request.headers.get("expect", "").lower() == "100-continue":
                    connection.send(_CONTINUE)
                for stretch in _stretches(target.data, call):
                    connection.read_into(stretch)
        _moved("upload", "http").inc(nbytes)
        connection.send(_WRITTEN)

    def _get(self, request: Head, connection: Connection) -> None:
        with self._admitted(request, Direction.DOWNLOAD, connection) as (buffer, call):
            offset, nbytes = _span(_RANGE, request, "range", "Range: bytes=FIRST-LAST")
            range_length(size := buffer.array.nbytes, offset, nbytes, "the buffer", "bytes")
            call.waiting_since = time.monotonic()
            connection.send(
                "HTTP/1.1 206 Partial Content\r\nContent-Type: application/octet-stream\r\nCache-Control: no-store\r\n"
                f"Content-Range: bytes {offset}-{offset + nbytes - 1}/{size}\r\n"
                f"Content-Length: {nbytes}\r\n\r\n".encode()
            )
            # Only a full buffer gets a ticket for reading.
            for stretch in _stretches(buffer.array[offset : offset + nbytes].data, call):
                connection.send(stretch)
        _moved("download", "http").inc(nbytes)

    @contextmanager
    def _admitted(
        self, request: Head, direction: Direction, connection: Connection
    ) -> Iterator[tuple[HostBuffer, Call]]:
        """Holds the ticket's buffer and one of the worker's places for transfers, whose stalls the dispatcher ends."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("this needs `Authorization: Bearer TOKEN`, with the ticket's token", "TOKEN_MISSING")
        grant = self._tickets.check(handle := request.path.removeprefix(BUFFERS_PATH), token, direction)
        call = Call(peer=connection.peer, hang_up=connection.hang_up, caller=grant.caller, request_id=grant.request_id)
        with (
            self._dispatcher.place(Traffic.TRANSFER, call),
            self._handles.use(call.tenant, handle, HostBuffer) as buffer,
            grant.used_by(call),
            connection.serving(),
        ):
            yield buffer, call


def _span(pattern: re.Pattern[str], request: Head, header: str, form: str) -> tuple[int, int]:
    """Returns the offset and the length of the range that a header names."""
    match = pattern.fullmatch(request.headers.get(header, ""))
    if match is None or (first := int(match[1])) > (last := int(match[2])):
        raise malformed(f"it needs `{form}`")
    return first, last - first + 1


def _stretches(data: memoryview, call: Call) -> Iterator[memoryview]:
    for start in range(0, len(data), _STRETCH_BYTES):
        call.waiting_since = time.monotonic()
        yield data[start : start + _STRETCH_BYTES]
