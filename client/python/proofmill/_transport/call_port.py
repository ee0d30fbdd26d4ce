"""Unary calls over the service's call port, where the calling thread itself sends the request and reads the answer."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

from proofmill._core.cancellation import current_scope
from proofmill._errors import Cancelled, Error, Unavailable
from proofmill._transport.ports import Link, Ports, Route
from proofmill._transport.retries import Deadline
from proofmill.wire import status
from proofmill.wire.http import CALLS_PATH, PROTOBUF, TIMEOUT_HEADER, MalformedHead
from proofmill.wire.limits import MAX_RESPONSE_BYTES

# A program that makes no more calls than this would gain less than another connection costs.
_CALLS_BEFORE_CONNECTING = 4
_JOINED_BYTES = 16 << 10

Pieces = Sequence[bytes | memoryview]
Metadata = Sequence[tuple[str, str]]


class CallPort:
    """The call port that gRPC's responses offer. It is used from when it has answered until it fails."""

    def __init__(self, ports: Ports, address: str) -> None:
        self.route: Route | None = None
        self._ports = ports
        self._address = address
        self._offers = 0
        self._connecting = threading.Lock()

    def consider(self, offer: str) -> None:
        """Tries an offer on a thread, since a firewall may leave it unanswered."""
        self._offers += 1
        if self._offers < _CALLS_BEFORE_CONNECTING or self.route or not (route := self._ports.offered(offer)):
            return
        if self._connecting.acquire(blocking=False):
            with suppress(RuntimeError):  # no thread can start while the interpreter exits
                threading.Thread(target=self._connect, args=[route], name="proofmill-connect", daemon=True).start()

    def call(self, method: str, request: Pieces, metadata: Metadata, deadline: Deadline) -> bytearray | None:
        """Returns the response's bytes, or None if the port is out of reach and nothing has been sent."""
        if (route := self.route) is None:
            return None
        try:
            link = self._ports.take(route, deadline)
        except OSError:
            self.route = None
            return None
        exchange, is_sound = _Exchange(link), False
        try:
            if scope := current_scope.get():
                scope.on_cancel(exchange.cancel)
            code, body, is_sound = exchange.run(method, request, metadata, deadline)
        except (OSError, MalformedHead) as cause:
            raise self._failure(cause, exchange) from None
        finally:
            self._ports.give_back(link, is_sound=exchange.end() and is_sound)
        if code == HTTPStatus.OK:
            return body
        error = status.from_bytes(bytes(body)) or Unavailable(f"the service answered with HTTP status {code}")
        if isinstance(error, Unavailable):  # gRPC knows better where a service that is stopping has gone
            self.route = None
        raise error

    def _connect(self, route: Route) -> None:
        try:
            self.route = route if self._ports.reaches(route, Deadline(None)) else None
        finally:
            self._connecting.release()

    def _failure(self, cause: Exception, exchange: "_Exchange") -> Error:
        if exchange.is_cancelled:
            return Cancelled("the call was cancelled")
        if isinstance(cause, TimeoutError) and not cause.errno:
            return status.timed_out(self._address)
        self.route = None
        return status.unreachable(self._address, str(cause))


class _Exchange:
    """One request and its response on a lent connection, which another thread may cancel until it has ended."""

    def __init__(self, link: Link) -> None:
        self.is_cancelled = False
        self._link = link
        self._has_ended = False
        self._lock = threading.Lock()

    def run(self, method: str, request: Pieces, metadata: Metadata, deadline: Deadline) -> tuple[int, bytearray, bool]:
        """Returns the response's status and body, and whether the connection stays open."""
        link, length = self._link, sum(map(len, request))
        headers = [f"Content-Type: {PROTOBUF}", f"Content-Length: {length}", *map(": ".join, metadata)]
        if seconds := self._limit(deadline):
            headers.append(f"{TIMEOUT_HEADER}: {seconds:.6f}")
        unsent = link.head("POST", CALLS_PATH + method, *headers)
        for piece in request:
            if len(piece) <= _JOINED_BYTES:
                unsent += piece
            else:
                link.connection.sendall(unsent)
                self._limit(deadline)
                link.connection.sendall(piece)
                unsent = b""
        if unsent:
            link.connection.sendall(unsent)
        self._limit(deadline)
        head = link.read_response()
        if head.body_length > MAX_RESPONSE_BYTES:
            raise MalformedHead("the response is too long")
        link.read_into(memoryview(body := bytearray(head.body_length)), lambda: self._limit(deadline))
        return head.status, body, head.headers.get("connection") != "close"

    def cancel(self) -> None:
        with self._lock:
            if not self._has_ended:
                self.is_cancelled = True
                self._link.hang_up()

    def end(self) -> bool:
        """Returns whether it ended without being cancelled."""
        with self._lock:
            self._has_ended = True
            return not self.is_cancelled

    def _limit(self, deadline: Deadline) -> float | None:
        """Gives the socket's next operation the time that is left, and returns that."""
        if (seconds := deadline.remaining()) == 0:
            raise TimeoutError
        self._link.set_timeout(seconds and min(seconds, threading.TIMEOUT_MAX))
        return seconds
