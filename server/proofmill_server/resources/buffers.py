"""Bytes in host memory that operations can read while they are still being written."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from proofmill import InvalidInput
from proofmill_kernels.devices import HostArray
from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.ops.vectors import range_length
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_kernels.runtime.wakeup import Wakeup
from proofmill_server.resources.spans import Spans

_MAX_SPANS = 4096


@dataclass(eq=False)
class _Claim:
    """A range that is being written."""

    start: int
    stop: int
    interrupt: Callable[[], None]


class HostBuffer:
    """A write-once buffer in host memory that tracks which of its bytes are written.

    Its memory is reused, so nothing may read a byte that has not been written.
    """

    def __init__(self, allocation: Allocation[Any], nbytes: int, *, is_shared: bool = False) -> None:
        self.allocation = allocation
        self.array: HostArray = allocation.memory[:nbytes]
        self.is_shared = is_shared
        self._claims: set[_Claim] = set()
        self._written = Spans()
        self._broken: str | None = None
        self._last_write = time.monotonic()
        self._writers = 0
        self._awaited: WeakKeyDictionary[Wakeup, tuple[int, int]] = WeakKeyDictionary()
        """The offset and length that each reader waits for. A reader that gives up drops out by itself."""
        self._lock = threading.RLock()
        self._claim_ended = threading.Condition(self._lock)

    @property
    def is_full(self) -> bool:
        with self._lock:
            return self._written.run_from(0) == self.array.nbytes

    def mark_full(self) -> "HostBuffer":
        """Marks every byte as written, for a buffer that is filled in place."""
        self._written.add(0, self.array.nbytes)
        return self

    def write(self, offset: int, data: memoryview) -> None:
        with self.claim(offset, data.nbytes, lambda: None) as target:
            np.copyto(target, np.frombuffer(data, np.uint8))  # outside the lock, and the GIL

    @contextmanager
    def claim(self, offset: int, nbytes: int, interrupt: Callable[[], None]) -> Iterator[HostArray]:
        """Yields a range for the block alone to fill. It counts as written unless the block fails.

        A later claim on any of it calls `interrupt`, which must end the block soon. So a client can send a range again
        although the worker has not yet noticed that its first connection was cut.
        """
        claim = _Claim(
            offset, offset + range_length(self.array.nbytes, offset, nbytes, "the buffer", "bytes"), interrupt
        )
        self._take(claim)
        is_filled = False
        try:
            yield self.array[claim.start : claim.stop]
            is_filled = True
        finally:
            with self._lock:
                self._claims.remove(claim)
                self._claim_ended.notify_all()
                self._last_write = time.monotonic()
                if is_filled:
                    self._written.add(claim.start, claim.stop)
                    self._wake_satisfied()

    def break_off(self, cause: str) -> None:
        """Fails whoever waits for bytes, until a writer resumes."""
        with self._lock:
            self._broken = cause
            for wakeup in self._awaited:
                wakeup.set()

    @contextmanager
    def being_written(self) -> Iterator[None]:
        """Counts a stream or a request as open. While one is, the buffer has not stalled: one that stalls is ended."""
        with self._lock:
            self._broken = None
            self._writers += 1
        try:
            yield
        finally:
            with self._lock:
                self._writers -= 1

    def has_arrived(self, offset: int, nbytes: int, wakeup: Wakeup | None) -> bool:
        """Returns whether a range is written. If it is not, `wakeup` is set once it is, or once writing fails."""
        with self._lock:
            if self._written.run_from(offset) >= nbytes:
                return True
            if wakeup:
                self._awaited[wakeup] = offset, nbytes
            return False

    def seconds_until_stalled(self, offset: int, nbytes: int, since: float, stall_seconds: float) -> float:
        """Returns how long a reader that began at `since` may wait before it asks again. Raises if it may not wait."""
        with self._lock:
            remaining = stall_seconds - (0 if self._writers else time.monotonic() - max(since, self._last_write))
            present = self._written.run_from(offset)
            if present < nbytes and (self._broken or remaining <= 0):
                raise InvalidInput(
                    f"byte {offset + present:,} of a buffer of {self.array.nbytes:,} never came:"
                    f" {self._broken or 'its writers stalled'}; send the data again",
                    "INCOMPLETE_DATA",
                )
            return remaining

    def _take(self, claim: _Claim) -> None:
        start, stop = claim.start, claim.stop
        with self._lock:
            while True:
                if self._written.overlaps(start, stop):
                    message = f"some of bytes {start:,} to {stop:,} are written already; each byte is written once"
                    raise InvalidInput(message, "ALREADY_WRITTEN")
                if not (rivals := [other for other in self._claims if max(other.start, start) < min(other.stop, stop)]):
                    break
                for rival in rivals:
                    rival.interrupt()
                self._claim_ended.wait()
            if len(self._written) >= _MAX_SPANS:
                message = f"the buffer is in {_MAX_SPANS:,} separate pieces, the limit; write in order"
                raise InvalidInput(message, "LIMIT_EXCEEDED")
            self._claims.add(claim)

    def _wake_satisfied(self) -> None:
        """Wakes only the readers whose bytes have come, since one that wakes in vain takes the GIL from others."""
        for wakeup, (start, nbytes) in list(self._awaited.items()):
            if self._written.run_from(start) >= nbytes:
                del self._awaited[wakeup]
                wakeup.set()


class Arriving(HostBytes):
    """A range of a buffer that an operation reads while it may still be being written."""

    is_streamed = True

    def __init__(self, buffer: HostBuffer, offset: int, nbytes: int, stall_seconds: float) -> None:
        super().__init__(buffer.array[offset : offset + nbytes])
        self.may_change = buffer.is_shared
        self._buffer = buffer
        self._offset = offset
        self._stall_seconds = stall_seconds
        self._created = time.monotonic()

    def has_arrived(self, nbytes: int, wakeup: Wakeup | None = None) -> bool:
        return self._buffer.has_arrived(self._offset, nbytes, wakeup)

    def wait_for(self, nbytes: int, budget: CallBudget) -> None:
        if self.has_arrived(nbytes):
            return
        wakeup = Wakeup()
        while not self.has_arrived(nbytes, wakeup):
            wakeup.wait(
                budget, self._buffer.seconds_until_stalled(self._offset, nbytes, self._created, self._stall_seconds)
            )
