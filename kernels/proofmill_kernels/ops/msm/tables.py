"""Precomputed multiples of resident bases. They are a cache: built in the background, and evicted first."""

import logging
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.errors import Cancelled, OutOfMemory
from proofmill_kernels.ops.msm.rounds import max_buckets
from proofmill_kernels.ops.msm.windows import best_table_windows
from proofmill_kernels.ops.multiples import DOUBLING, batch_length, normalize
from proofmill_kernels.ops.vectors import Resident, Vector, product_cost
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Engine, Job, Task
from proofmill_kernels.runtime.cache import Tier

logger = logging.getLogger(__name__)

# A table that has gone unused this long gives way to a new one. Tables in use never evict each other.
_STALE_SECONDS = 60
_MAX_TABLE_POINTS = (1 << 31) - 1  # an entry's index has 31 bits, and the last means none


@dataclass(frozen=True)
class Table:
    """Row j holds 2^(j row_bits) times each of row_length bases."""

    buffer: Buffer
    row_length: int
    row_bits: int
    allocation: Allocation[Any]


class BuildTable:
    def __init__(self, engine: Engine, group: Group, bases: Resident, row_bits: int) -> None:
        self._group = group
        self._bases = bases
        self._row_bits = row_bits
        self._rows = -(-group.scalar.bits // row_bits)
        self._batch = batch_length(group, bases.count, engine.traits, engine.scratch_bytes)
        self._sizes = self._rows * bases.nbytes, self._batch * 2 * group.nbytes
        self._cost_each = (row_bits + 3) * DOUBLING * product_cost(group)

    def peak_bytes(self) -> int:
        return sum(map(footprint, self._sizes))

    def cost(self) -> float:
        return (self._rows - 1) * self._bases.count * self._cost_each

    def run(self, task: Task) -> Table:
        bases = self._bases
        shift = task.kernels(Unit("point_multiples.c", self._group))["points_shift"]
        table, projective = map(task.allocate, self._sizes)
        task.stream.copy(table, bases.buffer)
        for row in range(1, self._rows):
            task.checkpoint()
            for start, count in task.steps(bases.count, self._cost_each, self._batch):
                below = bases.part(table, (row - 1) * bases.count + start, count)
                task.launch(shift, count, below, projective, count, self._row_bits)
                normalize(task, self._group, projective, bases.part(table, row * bases.count + start, count))
        task.stream.synchronize()
        return Table(table, bases.count, self._row_bits, task.keep(table))


class Tables:
    """Keeps a table for each set of bases that it is told of, while all resident data fits `share` of the memory."""

    def __init__(self, engine: Engine, share: float) -> None:
        self._engine = engine
        self._share = share
        self._builder = ThreadPoolExecutor(1, thread_name_prefix="tables")
        self._pending: dict[Hashable, Job] = {}
        self._lock = threading.Lock()

    def use(self, key: Hashable) -> AbstractContextManager[Table | None]:
        return self._engine.cache.use(Tier.TABLE, key)

    def nbytes(self, key: Hashable) -> int:
        return self._engine.cache.nbytes(Tier.TABLE, key)

    def is_building(self, key: Hashable) -> bool:
        return key in self._pending

    def request(self, key: Hashable, bases: Vector) -> None:
        """Returns at once. The table is built if the bases are still cached as artifact `key` when its turn comes."""
        with self._lock:
            if key not in self._pending and not self.nbytes(key) and self._max_rows(bases) > 1:
                self._pending[key] = job = Job(background=True)
                self._builder.submit(self._build_logged, key, job)

    def discard(self, key: Hashable) -> None:
        with self._lock:
            if job := self._pending.pop(key, None):
                job.cancel()
            self._engine.cache.discard(Tier.TABLE, key)

    def close(self) -> None:
        for key in list(self._pending):
            self.discard(key)
        self._builder.shutdown()

    def _max_rows(self, bases: Vector) -> int:
        engine = self._engine
        free = engine.admission.lasting_free_bytes() + engine.cache.evictable_bytes(Tier.TABLE, _STALE_SECONDS)
        room = min(free - int(engine.memory.limit * (1 - self._share)), engine.traits.largest_allocation)
        return bases.count and min(room // bases.subject.nbytes, _MAX_TABLE_POINTS) // bases.count

    def _build_logged(self, key: Hashable, job: Job) -> None:
        try:
            with self._engine.cache.use(Tier.ARTIFACT, key) as bases:
                if bases is not None:
                    self._build(key, bases, job)
        except (Cancelled, OutOfMemory) as reason:
            logger.debug("left a table unbuilt: %s", reason)
        except Exception:
            logger.exception("could not build a table; MSMs over these bases run without one")
        finally:
            with self._lock:
                if self._pending.get(key) is job:
                    del self._pending[key]

    def _build(self, key: Hashable, bases: Vector, job: Job) -> None:
        engine, group = self._engine, bases.subject
        assert isinstance(group, Group)
        rows = max(1, self._max_rows(bases))
        windows = best_table_windows(group, bases.count, rows, engine.traits, max_buckets(engine, group))
        if windows.rows == 1:
            return
        table = engine.run(BuildTable(engine, group, Resident(bases), windows.row_bits), job)
        with self._lock, table.allocation:
            if not job.cancelled:
                engine.cache.put(Tier.TABLE, key, table)
        logger.info(
            "built %d table rows for %d points of %s in %.1f s",
            windows.rows,
            bases.count,
            group.name,
            job.compute_seconds,
        )
