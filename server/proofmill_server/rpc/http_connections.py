"""The open connections of an HTTP port, with the limits on their number and on their idleness."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from proofmill.wire.http import Stream
from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.rpc import hang_ups

MAX_CONNECTIONS = 1024

_LINGER_SECONDS = 2
_DISCARDED_BYTES = 256 << 10


def peer_name(host: str, port: int) -> str:
    """Spells a client's address as gRPC does."""
    host = host.removeprefix("::ffff:")
    return f"ipv6:[{host}]:{port}" if ":" in host else f"ipv4:{host}:{port}"


class Connection(Stream):
    """One client's connection. It counts as idle unless a request with a valid ticket or token is in progress."""

    def __init__(self, connection: socket.socket, host: str, port: int) -> None:
        super().__init__(connection)
        self.idle_since: float | None = time.monotonic()
        self.is_known = False
        """Whether it has ever shown a valid ticket or token."""
        self._peer = peer_name(host, port)
        self._watching = ExitStack()
        self._closing = threading.Lock()

    def peer(self) -> str:
        return self._peer

    @cached_property
    def gone(self) -> CancellationToken:
        """A token that is cancelled once the client hangs up."""
        return self._watching.enter_context(hang_ups.watched(self.connection))

    def send(self, data: bytes | memoryview) -> None:
        self.connection.sendall(data)

    @contextmanager
    def serving(self) -> Iterator[None]:
        self.idle_since, self.is_known = None, True
        try:
            yield
        finally:
            self.idle_since = time.monotonic()

    def linger(self) -> None:
        """Discards what the client still sends, since closing on unread bytes would destroy the last response."""
        deadline, scratch = time.monotonic() + _LINGER_SECONDS, bytearray(_DISCARDED_BYTES)
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            self.connection.settimeout(_LINGER_SECONDS)
            while self.connection.recv_into(scratch) and time.monotonic() < deadline:
                pass

    def hang_up(self) -> None:
        with self._closing:  # or the descriptor might be another's by now
            super().hang_up()

    def close(self) -> None:
        self._watching.close()
        with self._closing:
            self.connection.close()


class Connections:
    """The set of open connections. When it is full an idle one makes way, so that idlers can keep nobody out."""

    def __init__(self) -> None:
        self._open: set[Connection] = set()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._open)

    def add(self, connection: Connection) -> None:
        """Adds a connection, and then closes another if need be: first those that are not known."""
        with self._lock:
            self._open.add(connection)
            if len(self._open) > MAX_CONNECTIONS:
                idle = {each: (each.is_known, since) for each in self._open if (since := each.idle_since)}
                del idle[connection]
                self._open.remove(evicted := min(idle, key=idle.__getitem__, default=connection))
                evicted.hang_up()

    def remove(self, connection: Connection) -> None:
        with self._lock:
            self._open.discard(connection)

    def all(self) -> list[Connection]:
        with self._lock:
            return list(self._open)

    def hang_up_on_idle(self, seconds: float) -> None:
        oldest = time.monotonic() - seconds
        for connection in self.all():
            if (since := connection.idle_since) and since < oldest:
                connection.hang_up()
