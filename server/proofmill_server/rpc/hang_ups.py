"""Notices when the other end of a socket has closed, while its thread is busy with a call and not reading."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.process.systems import system


class _Watcher:
    """The one thread of a process that waits for hang-ups."""

    def __init__(self) -> None:
        self.poller = system.HangUpPoller()
        self.watched: dict[int, CancellationToken] = {}
        self.lock = threading.Lock()
        threading.Thread(target=self._watch, name="hang-ups", daemon=True).start()

    def _watch(self) -> None:
        while True:
            for descriptor in self.poller.wait():
                with self.lock:
                    token = self.watched.get(descriptor)
                    is_shut = token is not None and _is_shut(descriptor)
                if token and is_shut:
                    token.cancel()


_watcher = cache(_Watcher)


@contextmanager
def watched(connection: socket.socket) -> Iterator[CancellationToken]:
    """Yields a token that is cancelled once the peer hangs up. The socket must stay open for the whole block."""
    watcher, descriptor, token = _watcher(), connection.fileno(), CancellationToken()
    with watcher.lock:
        watcher.poller.add(descriptor)
        watcher.watched[descriptor] = token
    try:
        yield token
    finally:
        with watcher.lock:
            del watcher.watched[descriptor]
            watcher.poller.remove(descriptor)


def _is_shut(descriptor: int) -> bool:
    """Returns whether the peer has closed. An event alone may be about an earlier socket with the same descriptor."""
    poller = select.poll()
    poller.register(descriptor, system.HUNG_UP)
    return bool(poller.poll(0))
