"""Access to the sockets of a gRPC server, which gRPC itself offers no way to list or close.

When a gRPC server shuts down, it answers CANCELLED to each call that has arrived but has not reached a handler. Clients
take that for their own doing and give up. A connection that closes gives them UNAVAILABLE, after which they try again.
"""

import fcntl
import os
import socket
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.01


class Connections:
    """The sockets of this process whose local address is a given TCP port or Unix path."""

    def __init__(self, port: int | None, path: Path | None) -> None:
        self._port = port
        self._path = path and str(path)

    def any_open(self) -> bool:
        with self._sockets() as found:
            return not all(map(_is_listening, found.values()))

    def stop_listening(self) -> None:
        """Refuses new connections, by replacing each listening socket with one that nobody can find.

        Shutting its own socket down would make gRPC log an error.
        """
        with self._sockets() as found, socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as idle:
            idle.bind("")  # Linux picks a name outside the file system
            idle.listen(0)
            for descriptor, each in found.items():
                if _is_listening(each):
                    os.dup2(idle.fileno(), descriptor, inheritable=False)

    def hang_up(self, seconds: float) -> None:
        """Ends each connection once its peer has all that was sent, or after `seconds`."""
        deadline = time.monotonic() + seconds
        with self._sockets() as found:
            left = [each for each in found.values() if not _is_listening(each)]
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
        for descriptor in list(Path("/proc/self/fd").iterdir()):
            with suppress(OSError):  # it has been closed since, or is no socket
                if descriptor.is_socket():
                    each = stack.enter_context(socket.socket(fileno=os.dup(int(descriptor.name))))
                    if is_wanted(each):
                        found[int(descriptor.name)] = each
                    else:
                        each.close()
        yield found


def _is_listening(each: socket.socket) -> bool:
    return bool(each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN))


def _shut_if_sent(connection: socket.socket, deadline: float) -> bool:
    with suppress(OSError):  # the peer has closed it
        if any(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4))) and time.monotonic() < deadline:
            return False
        connection.shutdown(socket.SHUT_RDWR)
    return True
