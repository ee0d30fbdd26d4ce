"""The caching allocator for device memory and pinned host memory, and its reference-counted allocations."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Generic, Self, TypeVar

from proofmill_kernels.errors import OutOfMemory

M = TypeVar("M")


@lru_cache(maxsize=4096)
def footprint(nbytes: int) -> int:
    """Returns the size of the block that serves a request, which is at most an eighth, or 16 MiB, larger."""
    step = min(max(512, 1 << max(0, nbytes.bit_length() - 4)), 16 << 20)
    return max(step, -(-nbytes // step) * step)


class Allocation(Generic[M]):
    """A reference-counted block of memory. The end of a `with` releases a reference, and the last release frees it."""

    def __init__(
        self, memory: M, nbytes: int, free: Callable[[], None], listeners: Sequence[Callable[[], None]] = ()
    ) -> None:
        self.memory = memory
        self.nbytes = nbytes
        self._free = free
        self._listeners = listeners
        self._references = 1
        self._lock = threading.Lock()

    @property
    def is_shared(self) -> bool:
        return self._references > 1

    def retain(self) -> Self:
        with self._lock:
            self._references += 1
        return self

    def release(self) -> None:
        with self._lock:
            self._references -= 1
            remaining = self._references
        if not remaining:
            self._free()
        if remaining <= 1:
            for listener in tuple(self._listeners):
                listener()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


class Pool(Generic[M]):
    """A caching allocator with a byte limit. It keeps freed blocks because the driver takes milliseconds to allocate.

    Bytes are first reserved, which can be refused, and then allocated. Idle blocks count toward the limit too.
    """

    def __init__(self, allocate: Callable[[int], M], free: Callable[[M], None], limit: int) -> None:
        self.limit = limit
        self.reserved = 0
        self.release_listeners: list[Callable[[], None]] = []
        """Functions to call when an allocation is freed or ceases to be shared. They must not block."""
        self.on_free: Callable[[M], None] = lambda memory: None
        """A function to call with a block that is freed, before anything can use it again."""
        self.reclaim: Callable[[], bool] = lambda: False
        """A function that frees some blocks which are held with no reservation, and returns whether there were any."""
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

    def allocate(self, nbytes: int, refund: Callable[[int], None] | None = None) -> Allocation[M]:
        """Allocates a block, which takes over the footprint(nbytes) that the caller has reserved.

        Freeing the block unreserves those bytes or, if `refund` is given, hands them to it still reserved.
        """
        size = footprint(nbytes)
        with self._lock:
            reused = [self._take_idle(size)] if size in self._idle else []
        memory = reused[0] if reused else self._grow(size)
        return Allocation(
            memory, size, partial(self._give_back, size, memory, refund or self.unreserve), self.release_listeners
        )

    def trim(self, target: int = 0) -> None:
        """Frees idle blocks until the pool holds at most `target` bytes, or no more can be reclaimed."""
        self._free_idle(target)
        while self._held > target and self.reclaim():
            self._free_idle(target)

    def _free_idle(self, target: int) -> None:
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

    def _give_back(self, size: int, memory: M, refund: Callable[[int], None]) -> None:
        self.on_free(memory)
        with self._lock:
            self._idle.setdefault(size, []).append(memory)
            self._idle.move_to_end(size)
        refund(size)
