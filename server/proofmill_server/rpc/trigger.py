"""Telling those who wait that there is no more point."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from proofmill import Error


class Trigger:
    """Fires once, with the error that whoever it interrupts should raise."""

    def __init__(self) -> None:
        self.error: Error | None = None
        self._watchers: dict[object, Callable[[Error], object]] = {}
        self._lock = threading.RLock()  # the collector may end an abandoned stream's block at any point

    def fire(self, error: Error) -> None:
        with self._lock:
            if self.error is None:
                self.error = error
                for watcher in list(self._watchers.values()):
                    watcher(error)

    @contextmanager
    def watched(self, watcher: Callable[[Error], object]) -> Iterator[None]:
        """`watcher` must not block. It is never called after the block has ended."""
        key = object()
        with self._lock:
            if self.error is not None:
                watcher(self.error)
            self._watchers[key] = watcher
        try:
            yield
        finally:
            with self._lock:
                del self._watchers[key]

    def check(self) -> None:
        if self.error is not None:
            raise self.error.copy()
