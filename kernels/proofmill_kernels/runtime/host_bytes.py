"""An operation's input in host memory."""

import time
from collections.abc import Iterable

import numpy as np

from proofmill_kernels.devices import HostArray
from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.wakeup import Wakeup


class HostBytes:
    """Input bytes in host memory.

    Here all of them are present. A subclass may stand for bytes that are still arriving, first to last, so that
    computing overlaps the transfer. It overrides `has_arrived` and `wait_for`.
    """

    is_streamed = False
    """Whether a client sends the bytes apart from its request, so that they may still be arriving."""
    may_change = False
    """Whether the bytes lie in memory that their client can still write to."""

    def __init__(self, array: HostArray) -> None:
        self.array = array

    @staticmethod
    def of(data: bytes | HostArray) -> "HostBytes":
        return HostBytes(np.frombuffer(data, np.uint8))

    def has_arrived(self, nbytes: int, wakeup: Wakeup | None = None) -> bool:
        """Returns whether the first `nbytes` are present. If they are not, `wakeup` is set once they are."""
        return True

    def wait_for(self, nbytes: int, budget: CallBudget) -> None:
        """Blocks until the first `nbytes` are present, or raises if the call or the transfer ends first."""

    def is_complete(self, wakeup: Wakeup | None = None) -> bool:
        return self.has_arrived(self.array.nbytes, wakeup)

    def part(self, start: int, stop: int) -> "HostBytes":
        return _Part(self, start, stop)

    def require(self, nbytes: int, budget: CallBudget) -> None:
        """Waits for the first `nbytes`, and charges the wait to the call as transfer time."""
        budget.check()
        started = budget.last_checked
        self.wait_for(nbytes, budget)
        budget.transfer_seconds += time.monotonic() - started


def await_whole(inputs: Iterable[HostBytes], budget: CallBudget) -> None:
    """Waits for the last byte of each input. That counts as compute time, as it does when a plan waits."""
    for data in inputs:
        if not data.is_complete():
            started = time.perf_counter()
            data.require(data.array.nbytes, budget)
            budget.compute_seconds += time.perf_counter() - started


class _Part(HostBytes):
    def __init__(self, whole: HostBytes, start: int, stop: int) -> None:
        super().__init__(whole.array[start:stop])
        self.is_streamed, self.may_change = whole.is_streamed, whole.may_change
        self._whole = whole
        self._start = start

    def has_arrived(self, nbytes: int, wakeup: Wakeup | None = None) -> bool:
        return not nbytes or self._whole.has_arrived(self._start + nbytes, wakeup)

    def wait_for(self, nbytes: int, budget: CallBudget) -> None:
        if nbytes:
            self._whole.wait_for(self._start + nbytes, budget)
