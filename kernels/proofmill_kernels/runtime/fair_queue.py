"""A round-robin queue, so that an owner with many items does not delay one with few."""

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class FairQueue(Generic[T]):
    """A queue that serves its owners round robin, and each owner's items first come, first served.

    Items are told apart as dictionary keys are. It has no lock: whoever shares one between threads guards it.
    """

    def __init__(self) -> None:
        # Dictionaries keep their order, so they serve as queues from which any member can leave at once.
        self._queues: dict[Hashable, dict[T, None]] = {}
        self._owners: dict[T, Hashable] = {}

    def add(self, owner: Hashable, item: T) -> None:
        """Puts an item behind its owner's others. An owner that had none goes behind all other owners."""
        if item in self._owners:
            raise ValueError("the item is already in the queue")
        self._owners[item] = owner
        self._queues.setdefault(owner, {})[item] = None

    def remove(self, item: T) -> None:
        """Removes an item that gave up waiting. Its owner keeps its place."""
        owner = self._owners.pop(item)
        del self._queues[owner][item]
        if not self._queues[owner]:
            del self._queues[owner]

    def serve(self, item: T) -> None:
        """Removes an item that got what it waited for, and moves its owner to the back."""
        owner = self._owners[item]
        self.remove(item)
        if owner in self._queues:
            self._queues[owner] = self._queues.pop(owner)

    def heads(self) -> list[T]:
        """Returns the first item of each owner."""
        return [next(iter(queue)) for queue in self._queues.values()]

    def __iter__(self) -> Iterator[T]:
        """Yields the items in the order of service. The queue must not change while the iterator is in use."""
        queues = deque(iter(queue) for queue in self._queues.values())
        while queues:
            queue = queues.popleft()
            for item in islice(queue, 1):
                yield item
                queues.append(queue)

    def __len__(self) -> int:
        return len(self._owners)

    def __contains__(self, item: object) -> bool:
        return item in self._owners
