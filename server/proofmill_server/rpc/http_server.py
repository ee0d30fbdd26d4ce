"""The HTTP/1.1 server behind the call port and the transfer port, which gives each connection a thread.

A thread spends a whole body in one system call, without the GIL, so threads cost less here than an event loop would.
"""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus

from grpc import StatusCode

from proofmill import Error, InvalidInput
from proofmill.wire import status
from proofmill.wire.http import PROTOBUF, WORKER_HEADER, Head, MalformedHead, tune
from proofmill_server.core.failures import cannot_listen, public
from proofmill_server.rpc.http_connections import MAX_CONNECTIONS, Connection, Connections

_POLL_SECONDS = 0.02

_STATUS_BY_REASON = {
    "ALREADY_WRITTEN": HTTPStatus.CONFLICT,
    "RANGE_OUT_OF_BOUNDS": HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
}
_STATUS_BY_CODE = {
    StatusCode.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    StatusCode.FAILED_PRECONDITION: HTTPStatus.BAD_REQUEST,
    StatusCode.UNAUTHENTICATED: HTTPStatus.UNAUTHORIZED,
    StatusCode.PERMISSION_DENIED: HTTPStatus.FORBIDDEN,
    StatusCode.NOT_FOUND: HTTPStatus.NOT_FOUND,
    StatusCode.ALREADY_EXISTS: HTTPStatus.CONFLICT,
    StatusCode.RESOURCE_EXHAUSTED: HTTPStatus.TOO_MANY_REQUESTS,
    StatusCode.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED: HTTPStatus.GATEWAY_TIMEOUT,
}


class HttpServer:
    """Reads each request's head, and has a subclass answer it. An error that is raised ends the connection."""

    def __init__(self, listener: socket.socket, tls: Callable[[], ssl.SSLContext] | None) -> None:
        """`tls` gives the context for each new connection."""
        self.connections = Connections()
        self._listener = listener
        self._tls = tls
        self._is_listening = True

    def answer(self, request: Head, connection: Connection) -> None:
        """Sends the response to a request. It raises an OSError if the connection breaks."""
        raise NotImplementedError

    def note_refusal(self, error: Error, connection: Connection) -> None:
        """Does nothing. A subclass may count the requests that end their connections."""

    def start(self) -> None:
        threading.Thread(target=self._accept, name="accept", daemon=True).start()

    def stop_listening(self) -> None:
        self._is_listening = False
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def hang_up(self) -> None:
        """Stops listening and ends every connection, and returns once their threads have."""
        self.stop_listening()
        while left := self.connections.all():
            for connection in left:
                connection.hang_up()
            time.sleep(_POLL_SECONDS / 10)

    def _accept(self) -> None:
        with self._listener:
            while self._is_listening:
                try:
                    accepted, (host, port, *_) = self._listener.accept()
                except OSError:  # such as a lack of descriptors, which passes
                    time.sleep(_POLL_SECONDS)
                else:
                    self._start_attending(accepted, host, port)

    def _start_attending(self, accepted: socket.socket, host: str, port: int) -> None:
        try:
            tune(accepted)
            if self._tls:
                accepted = self._tls().wrap_socket(accepted, server_side=True, do_handshake_on_connect=False)
        except OSError:
            accepted.close()
            return
        self.connections.add(connection := Connection(accepted, host, port))
        try:
            threading.Thread(target=self._attend, args=[connection], name="http", daemon=True).start()
        except RuntimeError:  # the process may start no more threads
            self.connections.remove(connection)
            connection.close()

    def _attend(self, connection: Connection) -> None:
        try:
            with closing(connection), suppress(OSError):
                if isinstance(connection.connection, ssl.SSLSocket):
                    connection.connection.do_handshake()
                while self._is_listening and self._serve_next(connection):
                    pass
                connection.linger()
        finally:
            self.connections.remove(connection)

    def _serve_next(self, connection: Connection) -> bool:
        """Serves one request, and returns whether another may follow."""
        try:
            request = connection.read_request()
            if "transfer-encoding" in request.headers:
                raise malformed("it has a Transfer-Encoding, where a Content-Length is needed")
            self.answer(request, connection)
        except OSError:
            raise
        except Exception as cause:
            error = malformed(str(cause)) if isinstance(cause, MalformedHead) else public(cause)
            self.note_refusal(error, connection)
            connection.send(refusal(error, "Connection: close\r\n"))
            return False
        return request.version == "1.1" and "close" not in request.headers.get("connection", "").lower()


def malformed(why: str) -> InvalidInput:
    return InvalidInput(f"the request is malformed: {why}", "MALFORMED_REQUEST")


def identification(identity: str) -> bytes:
    """Returns the response by which a client tells that it has reached the port that it was given."""
    return f"HTTP/1.1 204 No Content\r\n{WORKER_HEADER}: {identity}\r\n\r\n".encode()


def status_of(error: Error) -> HTTPStatus:
    return _STATUS_BY_REASON.get(error.reason) or _STATUS_BY_CODE.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)


def refusal(error: Error, headers: str = "") -> bytes:
    """Returns the response that carries an error."""
    code = status_of(error)
    headers += "WWW-Authenticate: Bearer\r\n" if code is HTTPStatus.UNAUTHORIZED else ""
    body = status.to_bytes(error)
    head = f"HTTP/1.1 {code.value} {code.phrase}\r\nContent-Type: {PROTOBUF}\r\nContent-Length: {len(body)}\r\n"
    return f"{head}{headers}\r\n".encode() + body


def is_wildcard(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_unspecified
    except ValueError:
        return False


def listen(address: str, setting: str) -> socket.socket:
    """Returns a listening socket. Like gRPC's, one on a wildcard address takes both IPv4 and IPv6."""
    host, _, port = address.rpartition(":")
    try:
        if is_wildcard(host):
            is_dual = socket.has_dualstack_ipv6()
            family = socket.AF_INET6 if is_dual else socket.AF_INET
            return socket.create_server(("", int(port)), family=family, backlog=MAX_CONNECTIONS, dualstack_ipv6=is_dual)
        # Of a name's addresses, one of IPv4 is the likeliest to work.
        found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)
        family, *_, target = min(found, key=lambda each: each[0])
        return socket.create_server(target, family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise cannot_listen(address, f"{cause}; choose another address for {setting}") from error
