"""Reservations: bytes of a memory pool that are set aside, so that allocating them later cannot be refused."""

import threading
from collections.abc import Callable
from typing import Any

from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.runtime.budget import CallBudget


class Reservation:
    """The device memory that is set aside for one plan, or for a sequence of plans.

    Each plan of a sequence gets a nested reservation, whose `parent` is the sequence's. What it frees goes back to the
    parent and not to the pool, so no other call can take it before the next plan.
    """

    def __init__(
        self,
        pool: Pool[Any],
        budget: CallBudget,
        nbytes: int,
        on_receiving: Callable[[], None],
        parent: "Reservation | None" = None,
    ) -> None:
        if parent and nbytes > parent.room:
            raise AssertionError(f"a sequence of plans needs more than the {parent.nbytes:,} bytes that it declared")
        self.budget = budget
        self.nbytes: int = nbytes
        self.allocations: list[Allocation[Any]] = []
        self.is_receiving = False
        """Whether the plan depends on bytes that are still arriving, and so may take any time."""
        self._pool = pool
        self._on_receiving = on_receiving
        self._parent = parent
        self._used: int = 0
        self._is_open = True
        self._lock = threading.Lock()

    @property
    def room(self) -> int:
        """The bytes that no allocation occupies."""
        return self.nbytes - self._used

    def allocate(self, nbytes: int) -> Allocation[Any]:
        """Allocates memory that is freed when the reservation closes, unless it is retained."""
        if footprint(nbytes) > self.room:
            raise AssertionError(f"a plan allocated more than the {self.nbytes:,} bytes that it declared")
        parent = self._parent
        self.allocations.append(allocation := self._pool.allocate(nbytes, parent._refund if parent else None))
        self._used += allocation.nbytes
        if parent:
            with parent._lock:
                parent._used += allocation.nbytes
        return allocation

    def mark_receiving(self) -> None:
        """Tells the admission queue that the plan has begun to wait for its input."""
        if not (outermost := self._parent or self).is_receiving:
            outermost.is_receiving = True
            self._on_receiving()

    def close(self) -> None:
        """Releases the allocations, and gives back the bytes that no retained allocation occupies."""
        for allocation in self.allocations:
            allocation.release()
        if self._parent:
            self._parent.is_receiving = False
            return
        with self._lock:
            self._is_open = False
            self._pool.unreserve(self.room)

    def _refund(self, nbytes: int) -> None:
        with self._lock:
            if self._is_open:
                self._used -= nbytes
            else:
                self._pool.unreserve(nbytes)
