"""The kept-alive connections to the call port and to transfer ports, and the memory of which cannot be reached."""

import re
import socket
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from proofmill._transport.credentials import Trust
from proofmill._transport.retries import Deadline
from proofmill.v1.common_pb2 import Ticket
from proofmill.wire.http import WORKER_HEADER, WORKER_PATH, MalformedHead, Stream, tune

CONNECT_SECONDS = 2.0
FIRST_SHUN_SECONDS = 10.0
UNACKNOWLEDGED_SECONDS = 20
"""After this long the kernel gives up on a peer that takes nothing, as for gRPC. By default it waits 15 minutes."""

_IDLE_SECONDS = 30
# A connection that was in use more recently than this is taken to be open still.
_FRESH_SECONDS = 0.02
_LONGEST_SHUN_SECONDS = 600
_MOST_SHUNNED = 1024
_TARGET = re.compile(r"(?:dns:(?://[^/]*/)?|ipv[46]:)?(?:\[([^\]]+)\]|([^:/]+))(?::[0-9]+)?")
# A handle and a token go into a request's head as they are.
_WORD = re.compile(r"[\w.~+=-]+", re.ASCII)
_OFFER = re.compile(r"([0-9]{1,5}) ([0-9a-f]{1,64}) (https?)")


class Route(NamedTuple):
    """The way to one port, and the id with which it should answer."""

    host: str
    port: int
    server_name: str
    worker: str

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Link(Stream):
    """A connection on which the port has named itself."""

    def __init__(self, connection: socket.socket, route: Route) -> None:
        super().__init__(connection)
        self.route = route
        self.idle_since = 0.0

    def set_timeout(self, seconds: float | None) -> None:
        if self.connection.gettimeout() != seconds:  # which spares a system call
            self.connection.settimeout(seconds)

    def head(self, method: str, path: str, *headers: str) -> bytes:
        return "\r\n".join([f"{method} {path} HTTP/1.1", f"Host: {self.route.authority}", *headers, "", ""]).encode()

    def ask(self, method: str, path: str, *headers: str) -> None:
        """Sends the head of a request."""
        self.connection.sendall(self.head(method, path, *headers))

    def is_open(self) -> bool:
        """Returns whether an idle connection is still open. Its server sends nothing unasked, but its end."""
        if time.monotonic() - self.idle_since < _FRESH_SECONDS:
            return True
        self.set_timeout(0)
        try:
            socket.socket.recv(self.connection, 1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


class Ports:
    """A pool of connections to HTTP ports, with the threads that help a caller to use several at once."""

    def __init__(self, address: str, server_name: str, trust: Trust | None, width: int) -> None:
        """`address` and `server_name` are the service's, and `width` is how many connections a transfer may use."""
        self.width = width
        self.helpers = ThreadPoolExecutor(max(1, width - 1), "proofmill-transfer")
        self._service_host = host_of(address)
        self._server_name = server_name or self._service_host
        self._trust = trust
        self._idle: list[Link] = []
        """The longest idle comes first."""
        self._lent: set[Link] = set()
        self._shunned: dict[Route, tuple[float, float]] = {}
        """Until when each route is not tried, and how long that pause is."""
        self._is_closed = False
        self._lock = threading.RLock()  # a signal handler may close the client
        weakref.finalize(self, _close_all, self._idle)

    def route(self, handle: str, ticket: Ticket, deadline: Deadline) -> Route | None:
        """Returns the way to a ticket's worker, with a connection open, or None if the ticket is of no use here."""
        host = ticket.host or self._service_host
        route = Route(host, ticket.port, ticket.server_name or self._server_name, handle.partition(".")[0])
        is_sound = _WORD.fullmatch(handle) and _WORD.fullmatch(ticket.token) and self._may_try(route, ticket.tls)
        return route if is_sound and self.reaches(route, deadline) else None

    def offered(self, offer: str) -> Route | None:
        """Returns the way to the call port that a gRPC response offers, or None if that is of no use here."""
        if (match := _OFFER.fullmatch(offer)) is None:
            return None
        route = Route(self._service_host, int(match[1]), self._server_name, match[2])
        return route if self._may_try(route, match[3] == "https") else None

    def reaches(self, route: Route, deadline: Deadline) -> bool:
        """Returns whether a connection is open or can be opened."""
        try:
            self.give_back(self.take(route, deadline), is_sound=True)
        except OSError:
            return False
        return True

    def take(self, route: Route, deadline: Deadline, *, is_new: bool = False) -> Link:
        """Lends a connection, or raises an OSError. One that is not new may yet turn out to be closed."""
        with self._lock:
            while self._idle and time.monotonic() - self._idle[0].idle_since > _IDLE_SECONDS:
                self._idle.pop(0).connection.close()
            link = None if is_new else self._reuse(route)
        link = link or self._connect(route, deadline)
        with self._lock:
            self._lent.add(link)
            if self._is_closed:
                link.hang_up()
        return link

    def give_back(self, link: Link, *, is_sound: bool) -> None:
        """Takes a connection back. It is sound if its last exchange was complete."""
        with self._lock:
            self._lent.remove(link)
            if is_sound and not self._is_closed:
                link.idle_since = time.monotonic()
                self._idle.append(link)
            else:
                link.hang_up()  # since a forked child may have its descriptor too
                link.connection.close()

    def shun(self, route: Route) -> None:
        """Stops trying a route for a while, which is twice as long if it had failed shortly before."""
        now = time.monotonic()
        with self._lock:
            until, pause = self._shunned.pop(route, (0, 0))
            if now >= until:
                pause = min(2 * pause, _LONGEST_SHUN_SECONDS) if now < until + _LONGEST_SHUN_SECONDS else 0
                pause = max(pause, FIRST_SHUN_SECONDS)
            self._shunned[route] = now + pause, pause
            if len(self._shunned) > _MOST_SHUNNED:
                del self._shunned[next(iter(self._shunned))]

    def close(self) -> None:
        """Closes every connection, which ends the transfers on them."""
        with self._lock:
            self._is_closed = True
            for link in (*self._lent, *self._idle):
                link.hang_up()  # since a forked child may have its descriptor too
            _close_all(self._idle)
        self.helpers.shutdown(wait=False)

    def _may_try(self, route: Route, has_tls: bool) -> bool:
        can_speak = has_tls == bool(self._trust) and (self._trust is None or self._trust.context is not None)
        is_shunned = time.monotonic() < self._shunned.get(route, (0, 0))[0]
        return can_speak and bool(route.host) and 0 < route.port < 65536 and not is_shunned

    def _reuse(self, route: Route) -> Link | None:
        for link in [each for each in reversed(self._idle) if each.route == route]:
            self._idle.remove(link)
            if link.is_open():
                return link
            link.connection.close()
        return None

    def _connect(self, route: Route, deadline: Deadline) -> Link:
        remaining = deadline.remaining()
        seconds = CONNECT_SECONDS if remaining is None else min(remaining, CONNECT_SECONDS)
        if self._is_closed or not seconds:
            raise ConnectionAbortedError
        connection = None
        try:
            connection = socket.create_connection((route.host, route.port), seconds)
            tune(connection)
            if hasattr(socket, "TCP_USER_TIMEOUT"):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * UNACKNOWLEDGED_SECONDS)
            if self._trust and self._trust.context:
                connection = self._trust.context.wrap_socket(connection, server_hostname=route.server_name)
            (link := Link(connection, route)).ask("HEAD", WORKER_PATH)
            if link.read_response().headers.get(WORKER_HEADER.lower()) != route.worker:
                raise ConnectionRefusedError("the address leads to another worker")
        except (OSError, MalformedHead, ValueError) as error:  # the last is for a name that cannot be one
            if connection:
                connection.close()
            if deadline.remaining() != 0:
                self.shun(route)
            raise ConnectionError from error
        return link


def host_of(address: str) -> str:
    """Returns the host in a gRPC target, or nothing if it names a Unix socket or several hosts."""
    target = None if address.startswith(("unix:", "unix-abstract:")) else _TARGET.fullmatch(address)
    return (target[1] or target[2]) if target else ""


def _close_all(links: list[Link]) -> None:
    while links:
        links.pop().connection.close()
