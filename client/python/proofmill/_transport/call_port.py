"""Unary calls over the service's call port, where the calling thread itself sends the request and reads the answer."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus

import grpc

from proofmill._errors import Unavailable
from proofmill._transport.ports import Link, Ports, Route
from proofmill._transport.retries import Deadline
from proofmill.wire import status
from proofmill.wire.http import CALLS_PATH, PROTOBUF, TIMEOUT_HEADER, Head, MalformedHead
from proofmill.wire.limits import MAX_RESPONSE_BYTES

# A program that makes no more calls than this would gain less than another connection costs.
_CALLS_BEFORE_CONNECTING = 4
_JOINED_BYTES = 16 << 10
_LONGEST_TIMEOUT_SECONDS = 2e6  # a socket's poll takes 31 bits of milliseconds

Pieces = Sequence[bytes | memoryview]
Metadata = Sequence[tuple[str, str]]


class CallPort:
    """The call port that gRPC's responses offer. It is used from when it has answered until it fails."""

    def __init__(self, ports: Ports, address: str) -> None:
        self.route: Route | None = None
        self.ports = ports
        self.address = address
        self._offers = 0
        self._connecting = threading.Lock()

    def consider(self, offer: str) -> None:
        """Tries an offer on a thread, since a firewall may leave it unanswered."""
        self._offers += 1
        if self._offers < _CALLS_BEFORE_CONNECTING or self.route or not (route := self.ports.offered(offer)):
            return
        if self._connecting.acquire(blocking=False):
            with suppress(RuntimeError):  # no thread can start while the interpreter exits
                threading.Thread(target=self._connect, args=[route], name="proofmill-connect", daemon=True).start()

    def open(self, deadline: Deadline) -> "Exchange | None":
        """Returns a connection for one call, or None if the port is not in use."""
        if (route := self.route) is None:
            return None
        try:
            return Exchange(self, self.ports.take(route, deadline), deadline)
        except OSError:
            self.route = None
            return None

    def _connect(self, route: Route) -> None:
        try:
            self.route = route if self.ports.reaches(route, Deadline(None)) else None
        finally:
            self._connecting.release()


class Exchange:
    """One request and its response on a lent connection. It fails and is cancelled as a call of gRPC's is."""

    def __init__(self, port: CallPort, link: Link, deadline: Deadline) -> None:
        self._port = port
        self._link = link
        self._deadline = deadline
        self._is_cancelled = self._has_ended = False
        self._lock = threading.Lock()

    def run(self, method: str, request: Pieces, metadata: Metadata) -> memoryview:
        """Sends the request, and returns the response's bytes."""
        stays_open = False
        try:
            self._send(method, request, metadata)
            head, body = self._receive()
            stays_open = head.headers.get("connection") != "close"
        except (OSError, MalformedHead) as cause:
            raise self._failure(cause) from None
        finally:
            with self._lock:
                self._has_ended = True
            self._port.ports.give_back(self._link, is_sound=stays_open and not self._is_cancelled)
        if head.status == HTTPStatus.OK:
            return body
        error = status.from_bytes(bytes(body)) or Unavailable(f"the service answered with HTTP status {head.status}")
        if isinstance(error, Unavailable):  # gRPC knows better where a service that is stopping has gone
            self._port.route = None
        raise error

    def start(self, method: str, request: Pieces, metadata: Metadata) -> Future[memoryview]:
        """Does as `run` does, on a thread."""
        future = _Pending(self)

        def run() -> None:
            try:
                future.set_result(self.run(method, request, metadata))
            except BaseException as error:
                future.set_exception(error)

        try:
            threading.Thread(target=run, name="proofmill-call", daemon=True).start()
        except RuntimeError:  # no thread can start while the interpreter exits, so the retry goes by gRPC
            self._link.hang_up()
            run()
        return future

    def cancel(self) -> None:
        with self._lock:
            if not self._has_ended:
                self._is_cancelled = True
                self._link.hang_up()

    def _send(self, method: str, request: Pieces, metadata: Metadata) -> None:
        headers = [f"Content-Type: {PROTOBUF}", f"Content-Length: {sum(map(len, request))}", *map(": ".join, metadata)]
        if seconds := self._limit():
            headers.append(f"{TIMEOUT_HEADER}: {seconds:.6f}")
        unsent, send = self._link.head("POST", CALLS_PATH + method, *headers), self._link.connection.sendall
        for piece in request:
            if len(piece) <= _JOINED_BYTES:
                unsent += piece
            else:
                send(unsent)
                self._limit()
                send(piece)
                unsent = b""
        if unsent:
            send(unsent)

    def _receive(self) -> tuple[Head, memoryview]:
        self._limit()
        if (head := self._link.read_response()).body_length > MAX_RESPONSE_BYTES:
            raise MalformedHead("the response is too long")
        self._link.read_into(body := memoryview(bytearray(head.body_length)), self._limit)
        return head, body

    def _limit(self) -> float | None:
        """Gives the socket's next operation the time that is left, and returns that."""
        if (seconds := self._deadline.remaining()) == 0:
            raise TimeoutError
        self._link.set_timeout(seconds and min(seconds, _LONGEST_TIMEOUT_SECONDS))
        return seconds

    def _failure(self, cause: Exception) -> Exception:
        if self._is_cancelled:
            return grpc.FutureCancelledError()
        if isinstance(cause, TimeoutError) and not cause.errno:  # with one, it is the kernel that has given up
            return status.timed_out(self._port.address)
        self._port.route = None
        return status.unreachable(self._port.address, str(cause))


class _Pending(Future[memoryview]):
    """The response to an exchange, which can be cancelled while it runs."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__()
        self._exchange = exchange

    def cancel(self) -> bool:
        self._exchange.cancel()
        return not self.done()
