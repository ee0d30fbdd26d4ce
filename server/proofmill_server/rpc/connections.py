"""Access to the sockets of a gRPC server, which gRPC itself offers no way to list or close.

When a gRPC server shuts down, it answers CANCELLED to each call that has arrived but has not reached a handler. Clients
take that for their own doing and give up. A connection that closes gives them UNAVAILABLE, after which they try again.
"""

import os
import socket
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from proofmill_server.process.systems import system

_POLL_SECONDS = 0.01


class Connections:
    """The sockets of this process whose local address is a given TCP port or Unix path."""

    def __init__(self, port: int | None, path: Path | None) -> None:
        self._port = port
        self._path = path and str(path)

    def any_open(self) -> bool:
        with self._sockets() as found:
            return not all(map(system.is_listening, found.values()))

    def stop_listening(self) -> None:
        """Refuses new connections, by replacing each listening socket with one that nobody can find.

        Shutting its own socket down would make gRPC log an error.
        """
        with self._sockets() as found, socket.socket(socket.AF_UNIX) as idle:
            idle.setblocking(False)
            system.bind_out_of_sight(idle)
            idle.listen(0)
            for descriptor, each in found.items():
                if system.is_listening(each):
                    os.dup2(idle.fileno(), descriptor, inheritable=False)

    def hang_up(self, seconds: float) -> None:
        """Ends each connection once its peer has all that was sent, or after `seconds`."""
        deadline = time.monotonic() + seconds
        with self._sockets() as found:
            left = [each for each in found.values() if not system.is_listening(each)]
            while left := [each for each in left if not _shut_if_sent(each, deadline)]:
                time.sleep(_POLL_SECONDS)

    def _sockets(self) -> AbstractContextManager[dict[int, socket.socket]]:
        return own_sockets(self._is_ours)

    def _is_ours(self, each: socket.socket) -> bool:
        if each.family == socket.AF_UNIX:
            return bool(each.getsockname() == self._path)
        is_tcp = each.family in (socket.AF_INET, socket.AF_INET6) and each.type == socket.SOCK_STREAM
        return is_tcp and each.getsockname()[1] == self._port


@contextmanager
def own_sockets(is_wanted: Callable[[socket.socket], bool]) -> Iterator[dict[int, socket.socket]]:
    """Yields a duplicate for each wanted descriptor, which stays the same socket if gRPC closes its own."""
    with ExitStack() as stack:
        found = {}
        for descriptor in [int(entry.name) for entry in system.DESCRIPTORS.iterdir()]:
            with suppress(OSError):  # it has been closed since
                if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                    each = stack.enter_context(socket.socket(fileno=os.dup(descriptor)))
                    if is_wanted(each):
                        found[descriptor] = each
                    else:
                        each.close()
        yield found


def _shut_if_sent(connection: socket.socket, deadline: float) -> bool:
    with suppress(OSError):  # the peer has closed it
        if system.has_unsent_bytes(connection) and time.monotonic() < deadline:
            return False
        connection.shutdown(socket.SHUT_RDWR)
    return True
