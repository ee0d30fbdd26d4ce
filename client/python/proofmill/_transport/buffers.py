"""Fills and reads buffers on the service: by their tickets as far as that works, and the rest by gRPC."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import grpc

from proofmill._core.arrays import NDArray, np
from proofmill._core.cancellation import current_scope
from proofmill._errors import Error, InvalidInput
from proofmill._transport import streams
from proofmill._transport.call_port import Pieces
from proofmill._transport.connection import Connection
from proofmill._transport.retries import Deadline
from proofmill._transport.transfers import Download, Part, Upload, parts_of
from proofmill.v1.common_pb2 import Result, Ticket
from proofmill.v1.data_pb2 import AllocateResponse
from proofmill.wire import status


def call_while_writing(
    connection: Connection,
    method: str,
    request: Pieces,
    buffer: AllocateResponse,
    pieces: Sequence[memoryview],
    deadline: Deadline,
) -> Any:
    """Makes a unary RPC while the pieces go end to end into the buffer that it reads, and returns its response."""
    with connection.translating_errors(), ExitStack() as stack:
        ports, parts, upload = connection.ports, parts_of(pieces), None
        if route := ports.route(buffer.handle, buffer.ticket, deadline):
            upload = stack.enter_context(Upload(ports, route, buffer.handle, buffer.ticket.token, parts, deadline))
        connection.expects_tickets = route is not None
        operation = connection.start(method, request, deadline)
        stack.callback(operation.cancel)
        if upload:
            operation.add_done_callback(lambda _: upload.stop())
            parts = upload.finish()
        try:
            return _await_while_streaming(connection, operation, buffer.handle, parts, deadline)
        except (grpc.RpcError, Error) as failed:
            reason = (failed if isinstance(failed, Error) else status.from_call(failed, connection.address)).reason
            if route and reason in ("INCOMPLETE_DATA", "ALREADY_WRITTEN"):
                ports.shun(route)
                if reason == "ALREADY_WRITTEN":  # a range arrived and its answer did not; a new buffer is the cure
                    message = "the connection to the worker was cut in mid-transfer; send the data again"
                    raise InvalidInput(message, "INCOMPLETE_DATA") from None
            raise


def read(connection: Connection, handle: str, ticket: Ticket, target: "NDArray[np.uint8]", deadline: Deadline) -> None:
    """Reads a buffer into `target`."""
    parts = parts_of([target.data])
    with connection.translating_errors():
        ports = connection.ports
        if route := ports.route(handle, ticket, deadline):
            parts = _run_in_time(Download(ports, route, handle, ticket.token, parts, deadline), deadline)
    if parts:  # if the download was stopped, this raises the reason
        streams.read(connection, handle, parts[0].offset, target[parts[0].offset :], deadline)


def take(connection: Connection, handle: str, nbytes: int, ticket: Ticket, deadline: Deadline) -> memoryview:
    """Returns the bytes of a buffer that a call made, and releases it."""
    try:
        read(connection, handle, ticket, content := np.empty(nbytes, np.uint8), deadline)
    finally:
        connection.release_quietly([handle])
    return content.data


def file_of(connection: Connection, result: Result, deadline: Deadline) -> bytes:
    """Returns the bytes of a result that is a file, whether they are inline or in a buffer."""
    if not result.HasField("buffer"):
        return result.data
    return take(connection, result.buffer, result.count, result.ticket, deadline).tobytes()


def _run_in_time(download: Download, deadline: Deadline) -> list[Part]:
    if scope := current_scope.get():
        scope.on_cancel(download.stop)
    with download, ExitStack() as stack:
        if (seconds := deadline.remaining()) is not None:
            timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), download.stop)
            stack.callback(timer.cancel)
            with suppress(RuntimeError):  # no thread can start while the interpreter exits
                timer.start()
        return download.finish()


def _await_while_streaming(
    connection: Connection, operation: Any, handle: str, parts: Sequence[Part], deadline: Deadline
) -> bytes:
    writes: list[Any] = []
    failures = []

    def stop_if_failed(write: Any) -> None:
        # The buffer is gone once the operation has ended, whose own answer then says why.
        if not write.cancelled() and write.code() not in (grpc.StatusCode.OK, grpc.StatusCode.NOT_FOUND):
            failures.append(write.exception())
            operation.cancel()

    try:
        if parts and not operation.done():
            writes = streams.start_writing(connection, handle, parts, deadline)
        for write in writes:
            write.add_done_callback(stop_if_failed)
        answer: bytes = operation.result()
    except grpc.FutureCancelledError:
        if failures:
            raise failures[0] from None
        raise
    finally:
        for write in writes:
            write.cancel()
    return answer
