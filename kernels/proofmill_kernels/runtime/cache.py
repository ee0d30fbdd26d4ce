"""The device cache, which keeps artifacts and precomputed tables resident until their memory is needed."""

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol

from proofmill_kernels.devices.memory import Allocation


class Tier(IntEnum):
    """The eviction priority of an entry. Lower tiers are evicted first."""

    TABLE = 0
    ARTIFACT = 1


class Cacheable(Protocol):
    """A value that lives in one allocation of device memory."""

    @property
    def allocation(self) -> Allocation[Any]: ...


@dataclass
class _Entry:
    value: Cacheable
    last_used: float = field(default_factory=time.monotonic)


class Cache:
    """A tiered LRU cache. It evicts from the lowest tier first, and never evicts an entry that is in use."""

    def __init__(self) -> None:
        self._entries: dict[tuple[Tier, Hashable], _Entry] = {}
        self._lock = threading.RLock()
        self.counts: dict[str, Counter[Tier]] = {event: Counter() for event in ("hits", "misses", "evictions")}

    def put(self, tier: Tier, key: Hashable, value: Cacheable) -> None:
        """Adds or replaces an entry. The cache takes a reference of its own to the allocation."""
        with self._lock:
            self.discard(tier, key)
            value.allocation.retain()
            self._entries[tier, key] = _Entry(value)

    def retain(self, tier: Tier, key: Hashable, *, is_counted: bool = True) -> Any:
        """Returns the value, or None if it is absent. It is not evicted until the caller releases its allocation."""
        with self._lock:
            entry = self._entries.get((tier, key))
            self.counts["hits" if entry else "misses"][tier] += is_counted
            if entry is None:
                return None
            entry.last_used = time.monotonic()
            entry.value.allocation.retain()
            return entry.value

    @contextmanager
    def use(self, tier: Tier, key: Hashable, *, is_counted: bool = True) -> Iterator[Any]:
        """Yields the value, which is not evicted inside the block, or None if it is absent."""
        if (value := self.retain(tier, key, is_counted=is_counted)) is None:
            yield None
        else:
            with value.allocation:
                yield value

    def nbytes(self, tier: Tier, key: Hashable) -> int:
        """Returns an entry's size, or zero if it is absent. Asking does not count as use."""
        entry = self._entries.get((tier, key))
        return entry.value.allocation.nbytes if entry else 0

    def keys(self, tier: Tier) -> list[Any]:
        with self._lock:
            return [key for entry_tier, key in self._entries if entry_tier == tier]

    def total_bytes(self) -> int:
        with self._lock:
            return sum(entry.value.allocation.nbytes for entry in self._entries.values())

    def discard(self, tier: Tier, key: Hashable) -> None:
        with self._lock:
            if entry := self._entries.pop((tier, key), None):
                entry.value.allocation.release()

    def evictable_bytes(self, up_to: Tier = Tier.ARTIFACT, idle_seconds: float = 0) -> int:
        with self._lock:
            return sum(self.nbytes(*name) for name in self._evictable(up_to, idle_seconds))

    def evict_one(self, up_to: Tier = Tier.ARTIFACT) -> bool:
        with self._lock:
            names = self._evictable(up_to, 0)
            if names:
                tier, key = min(names, key=lambda name: (name[0], self._entries[name].last_used))
                self.discard(tier, key)
                self.counts["evictions"][tier] += 1
            return bool(names)

    def _evictable(self, up_to: Tier, idle_seconds: float) -> list[tuple[Tier, Hashable]]:
        latest = time.monotonic() - idle_seconds
        return [
            name
            for name, entry in self._entries.items()
            if name[0] <= up_to and entry.last_used <= latest and not entry.value.allocation.is_shared
        ]
