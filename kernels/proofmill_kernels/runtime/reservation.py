"""Reservations: bytes of a memory pool that are set aside, so that allocating them later cannot be refused."""

from collections.abc import Callable
from typing import Any

from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.runtime.budget import CallBudget


class Reservation:
    """The device memory that is set aside for one plan."""

    def __init__(self, pool: Pool[Any], budget: CallBudget, nbytes: int, on_receiving: Callable[[], None]) -> None:
        self.budget = budget
        self.nbytes = nbytes
        self.allocations: list[Allocation[Any]] = []
        self.is_receiving = False
        """Whether the plan depends on bytes that are still arriving, and so may take any time."""
        self._pool = pool
        self._on_receiving = on_receiving
        self._room = nbytes

    def allocate(self, nbytes: int) -> Allocation[Any]:
        """Allocates memory that is freed when the reservation closes, unless it is retained."""
        if footprint(nbytes) > self._room:
            raise AssertionError(f"a plan allocated more than the {self.nbytes:,} bytes that it declared")
        self.allocations.append(allocation := self._pool.allocate(nbytes))
        self._room -= allocation.nbytes
        return allocation

    def mark_receiving(self) -> None:
        """Tells the admission queue that the plan has begun to wait for its input."""
        if not self.is_receiving:
            self.is_receiving = True
            self._on_receiving()

    def close(self) -> None:
        """Releases the allocations, and gives back the bytes that no retained allocation occupies."""
        for allocation in self.allocations:
            allocation.release()
        self._pool.unreserve(self._room)
