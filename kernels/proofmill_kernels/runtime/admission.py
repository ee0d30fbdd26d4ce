"""Reserving a plan's device memory before it starts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.errors import OutOfMemory
from proofmill_kernels.runtime.cache import Cache, Tier
from proofmill_kernels.runtime.job import POLL_SECONDS, Job


@dataclass(eq=False)
class Reservation:
    pool: Pool[Any]
    job: Job
    nbytes: int
    used: int = 0

    def allocate(self, nbytes: int) -> Allocation[Any]:
        if self.used + footprint(nbytes) > self.nbytes:
            raise AssertionError(f"a plan allocated more than the {self.nbytes:,} bytes that it declared")
        allocation = self.pool.allocate(nbytes)
        self.used += allocation.nbytes
        return allocation


class Admission:
    def __init__(self, pool: Pool[Any], cache: Cache) -> None:
        self._pool = pool
        self._cache = cache
        self._running: list[Reservation] = []
        self._finished = threading.Condition()

    def lasting_free_bytes(self) -> int:
        """What is free once the running plans are done."""
        with self._finished:
            return self._pool.limit - self._pool.reserved + sum(r.nbytes for r in self._running if not r.job.background)

    @contextmanager
    def reserve(self, nbytes: int, job: Job) -> Iterator[Reservation]:
        reservation = Reservation(self._pool, job, nbytes)
        with self._finished:
            while not self._pool.try_reserve(nbytes):
                self._make_room(nbytes, job)
            self._running.append(reservation)
        try:
            yield reservation
        finally:
            with self._finished:
                self._pool.unreserve(nbytes - reservation.used)
                self._running.remove(reservation)
                self._finished.notify_all()

    def _make_room(self, nbytes: int, job: Job) -> None:
        """Waiting for running plans is better than evicting, and evicting in vain is worst."""
        lasting = self.lasting_free_bytes()
        if nbytes > lasting:
            tier = Tier.TABLE if job.background else Tier.ARTIFACT
            obtainable = lasting + self._cache.evictable_bytes(tier)
            if nbytes <= obtainable and self._cache.evict_one(tier):
                return
            if nbytes > self._pool.limit or not self._running or job.background:
                raise OutOfMemory(
                    f"this needs {nbytes:,} bytes of device memory and {obtainable:,} of {self._pool.limit:,} can be"
                    " had; release vectors, send less at once, or raise the memory limit",
                    might_fit_later=nbytes <= lasting + self._cache.total_bytes(),
                )
            for running in self._running:
                if running.job.background:
                    running.job.cancel()
        self._finished.wait(POLL_SECONDS)
        job.check()
