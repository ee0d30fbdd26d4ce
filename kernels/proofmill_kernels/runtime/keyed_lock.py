"""A lock for each key, for work that only the first of several calls should do."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from proofmill_kernels.runtime.budget import CallBudget


class KeyedLock:
    """A set of locks, named by keys. A call stops waiting for one when it is cancelled or past its deadline."""

    def __init__(self) -> None:
        self._held: set[Hashable] = set()
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, key: Hashable, budget: CallBudget) -> Iterator[None]:
        with self._changed:
            while key in self._held:
                budget.wait(self._changed)
            self._held.add(key)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(key)
                self._changed.notify_all()
