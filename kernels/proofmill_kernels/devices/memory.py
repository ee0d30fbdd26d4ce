"""A pooled allocator under a limit. Asking a driver for memory takes milliseconds, so blocks are kept and reused."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from typing import Generic, Self, TypeVar

from proofmill_kernels.errors import OutOfMemory

M = TypeVar("M")


@lru_cache(maxsize=4096)
def footprint(nbytes: int) -> int:
    """The size of the block that serves a request: at most an eighth, and at most 16 MiB, more."""
    step = min(max(512, 1 << max(0, nbytes.bit_length() - 4)), 16 << 20)
    return max(step, -(-nbytes // step) * step)


class Allocation(Generic[M]):
    """Memory with a count of its holders. The last `release`, or the end of a `with`, frees it."""

    def __init__(self, memory: M, nbytes: int, free: Callable[[], None]) -> None:
        self.memory = memory
        self.nbytes = nbytes
        self._free = free
        self._holders = 1
        self._lock = threading.Lock()

    @property
    def is_shared(self) -> bool:
        return self._holders > 1

    def retain(self) -> Self:
        with self._lock:
            self._holders += 1
        return self

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders:
                return
        self._free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


class Pool(Generic[M]):
    """Bytes are first reserved, which can be refused, and then allocated. Idle blocks count toward the limit too."""

    def __init__(self, allocate: Callable[[int], M], free: Callable[[M], None], limit: int) -> None:
        self.limit = limit
        self.reserved = 0
        self._allocate = allocate
        self._free = free
        self._held = 0
        self._idle: OrderedDict[int, list[M]] = OrderedDict()  # by size, least recently returned first
        self._lock = threading.Lock()

    def try_reserve(self, nbytes: int) -> bool:
        with self._lock:
            fits = self.reserved + nbytes <= self.limit
            if fits:
                self.reserved += nbytes
            return fits

    def unreserve(self, nbytes: int) -> None:
        with self._lock:
            self.reserved -= nbytes

    def allocate(self, nbytes: int) -> Allocation[M]:
        """The caller has reserved footprint(nbytes). If this succeeds, the allocation takes that reservation over."""
        size = footprint(nbytes)
        with self._lock:
            reused = [self._take_idle(size)] if size in self._idle else []
        memory = reused[0] if reused else self._grow(size)
        return Allocation(memory, size, lambda: self._give_back(size, memory))

    def trim(self, target: int = 0) -> None:
        """Frees idle blocks until the pool holds at most `target` bytes, or none is idle."""
        surplus = []
        with self._lock:
            while self._idle and self._held > target:
                size = next(iter(self._idle))
                surplus.append(self._take_idle(size))
                self._held -= size
        for memory in surplus:
            self._free(memory)

    def _grow(self, size: int) -> M:
        with self._lock:
            self._held += size
        try:
            self.trim(self.limit)
            try:
                return self._allocate(size)
            except OutOfMemory:
                self.trim()
                return self._allocate(size)
        except BaseException:
            with self._lock:
                self._held -= size
            raise

    def _take_idle(self, size: int) -> M:
        memory = self._idle[size].pop()
        if not self._idle[size]:
            del self._idle[size]
        return memory

    def _give_back(self, size: int, memory: M) -> None:
        with self._lock:
            self._idle.setdefault(size, []).append(memory)
            self._idle.move_to_end(size)
            self.reserved -= size
