"""The call port, which takes unary calls over plain HTTP/1.1. common.proto has the contract.

grpcio passes each call between threads a dozen times, which takes longer than a small call's own work. Here the thread
that reads a request also answers it.
"""

import math
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from proofmill import Cancelled, Error, NotFound, ResourceExhausted
from proofmill.wire.http import CALLS_PATH, PROTOBUF, TIMEOUT_HEADER, WORKER_PATH, Head
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.config import Settings
from proofmill_server.rpc.api import Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.http_connections import Connection
from proofmill_server.rpc.http_server import HttpServer, identification, listen, malformed, refusal
from proofmill_server.rpc.reception import Reception

# A response up to this size goes out with its head. A body that is discarded shows progress after so many bytes.
_STRETCH_BYTES = 64 << 10


class CallListener(NamedTuple):
    """The call port's socket, from which all of a service's frontends accept, and the id that it answers with."""

    socket: socket.socket
    identity: str

    @classmethod
    def open(cls, settings: Settings, identity: str) -> "CallListener | None":
        if "none" in (settings.listen, settings.call_port):
            return None
        address = f"{settings.listen.rpartition(':')[0]}:{settings.call_port}"
        return cls(listen(address, "PROOFMILL_CALL_PORT"), identity)


class CallPort(HttpServer):
    """An HTTP server for the unary methods of a dispatcher."""

    def __init__(self, listener: CallListener, tls: Callable[[], ssl.SSLContext] | None, reception: Reception) -> None:
        super().__init__(listener.socket, tls)
        self.offer = f"{listener.socket.getsockname()[1]} {listener.identity} {'https' if tls else 'http'}"
        """What gRPC's responses say of this port."""
        self._identification = identification(listener.identity)
        self._reception = reception
        self._methods = {
            CALLS_PATH + name: route.method
            for name, route in reception.dispatcher.routes.items()
            if not (route.method.descriptor.client_streaming or route.method.descriptor.server_streaming)
        }

    def answer(self, request: Head, connection: Connection) -> None:
        if (request.method, request.path, request.body_length) == ("HEAD", WORKER_PATH, 0):
            connection.send(self._identification)
            return
        method = self._method_of(request)
        call = Call(CallBudget(time.monotonic() + timeout_of(request.headers)), connection.peer, connection.hang_up)
        self._reception.identify(method.name, request.headers, call)
        body = _Body(request, connection)
        try:
            with connection.serving(), connection.gone.on_cancel(lambda error: call.cancel()):
                self._reception.enter(method.name, call)
                response = self._reception.dispatcher.respond(method, iter(body), call)
            self._send(response, call, connection)
        except Error as error:
            connection.send(refusal(self._reception.error_for(error, call)))
            body.discard()
        finally:
            self._reception.gate.leave(call)

    def _send(self, response: Bytes, call: Call, connection: Connection) -> None:
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {PROTOBUF}\r\nContent-Length: {len(response)}\r\n\r\n".encode()
        connection.send(head + response[:_STRETCH_BYTES])
        if len(response) > _STRETCH_BYTES:
            with connection.serving(), self._reception.dispatcher.awaiting_client(call):
                connection.send(memoryview(response)[_STRETCH_BYTES:])

    def _method_of(self, request: Head) -> Method:
        """Returns the method that a request calls, after checking its head."""
        if request.method != "POST" or not request.path.startswith(CALLS_PATH):
            raise malformed(f"this port has only HEAD {WORKER_PATH}, and POST {CALLS_PATH}SERVICE/METHOD")
        if (method := self._methods.get(request.path)) is None:
            raise NotFound("there is no such unary method; streams go over gRPC", "METHOD_NOT_FOUND")
        # A web page cannot send this type to another origin without first asking, which is refused.
        if request.headers.get("content-type") != PROTOBUF:
            raise malformed(f"it needs `Content-Type: {PROTOBUF}`")
        if request.body_length > MAX_MESSAGE_BYTES:
            raise ResourceExhausted(f"a request has at most {MAX_MESSAGE_BYTES:,} bytes", "LIMIT_EXCEEDED")
        return method


class _Body:
    """A request's one message, which is read only once its call has been admitted."""

    def __init__(self, request: Head, connection: Connection) -> None:
        self._unread = request.body_length
        self._connection = connection

    def __iter__(self) -> Iterator[Bytes]:
        message, self._unread = np.empty(self._unread, np.uint8).data, 0
        try:
            self._connection.read_into(message)
        except OSError:
            raise Cancelled("the client went away") from None
        yield message

    def discard(self) -> None:
        """Reads past the message of a call that was refused, so that its connection can serve another."""
        scratch = memoryview(bytearray(min(self._unread, _STRETCH_BYTES)))
        for left in range(self._unread, 0, -_STRETCH_BYTES):
            self._connection.idle_since = time.monotonic()
            self._connection.read_into(scratch[:left])


def timeout_of(headers: Mapping[str, str]) -> float:
    try:
        if (seconds := float(headers.get(TIMEOUT_HEADER, math.inf))) >= 0:
            return seconds
    except ValueError:
        pass
    raise malformed(f"its {TIMEOUT_HEADER} is no number of seconds")
