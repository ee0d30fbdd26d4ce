"""Precomputed multiples of resident bases. They are a cache: built in the background, and evicted first."""

import logging
import threading
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.errors import Cancelled, OutOfMemory
from proofmill_kernels.ops.msm.bases import Bases, Table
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
class TableSet:
    """A table for each vector of bases that an artifact has."""

    tables: Sequence[Table]
    allocation: Allocation[Any]


class BuildTables:
    def __init__(self, engine: Engine, vectors: Sequence[Vector], row_bits: int) -> None:
        self._vectors = [Bases(Resident(vector)) for vector in vectors]
        self._row_bits = row_bits
        self._rows = -(-self._vectors[0].group.scalar.bits // row_bits)
        widest = max((bases.group for bases in self._vectors), key=lambda group: group.nbytes)
        self._batch = batch_length(widest, max(v.count for v in vectors), engine.traits, engine.scratch_bytes)
        self._sizes = self._rows * sum(b.points.nbytes for b in self._vectors), self._batch * 2 * widest.nbytes

    def peak_bytes(self) -> int:
        return sum(map(footprint, self._sizes))

    def cost(self) -> float:
        return (self._rows - 1) * sum(bases.points.count * self._cost_each(bases.group) for bases in self._vectors)

    def run(self, task: Task) -> TableSet:
        (whole, projective), tables, offset = map(task.allocate, self._sizes), [], 0
        for bases in self._vectors:
            tables.append(
                Table(whole.view(offset, self._rows * bases.points.nbytes), bases.points.count, self._row_bits)
            )
            self._fill(task, bases, tables[-1].buffer, projective)
            offset += tables[-1].buffer.nbytes
        task.stream.synchronize()
        return TableSet(tables, task.keep(whole))

    def _cost_each(self, group: Group) -> float:
        return (self._row_bits + 3) * DOUBLING * product_cost(group)

    def _fill(self, task: Task, bases: Bases, table: Buffer, projective: Buffer) -> None:
        points, group = bases.points, bases.group
        shift = task.kernels(Unit("point_multiples.c", group))["points_shift"]
        points.run_into(task, table)
        for row in range(1, self._rows):
            task.checkpoint()
            for start, count in task.steps(points.count, self._cost_each(group), self._batch):
                below = points.part(table, (row - 1) * points.count + start, count)
                task.launch(shift, count, below, projective, count, self._row_bits)
                normalize(task, group, projective, points.part(table, row * points.count + start, count))


class Tables:
    """Keeps tables for each artifact that it is told of, while all resident data fits `share` of the memory."""

    def __init__(self, engine: Engine, share: float) -> None:
        self._engine = engine
        self._share = share
        self._builder = ThreadPoolExecutor(1, thread_name_prefix="tables")
        self._pending: dict[Hashable, Job] = {}
        self._lock = threading.Lock()

    def use(self, key: Hashable) -> AbstractContextManager[TableSet | None]:
        return self._engine.cache.use(Tier.TABLE, key)

    def nbytes(self, key: Hashable) -> int:
        return self._engine.cache.nbytes(Tier.TABLE, key)

    def is_building(self, key: Hashable) -> bool:
        return key in self._pending

    def request(self, key: Hashable, vectors: Sequence[Vector]) -> None:
        """Returns at once. Tables are built if, by their turn, the vectors are still the cached artifact `key`."""
        with self._lock:
            if key not in self._pending and not self.nbytes(key) and self._max_rows(vectors) > 1:
                self._pending[key] = job = Job(background=True)
                self._builder.submit(self._build_logged, key, vectors, job)

    def discard(self, key: Hashable) -> None:
        with self._lock:
            if job := self._pending.pop(key, None):
                job.cancel()
            self._engine.cache.discard(Tier.TABLE, key)

    def close(self) -> None:
        for key in list(self._pending):
            self.discard(key)
        self._builder.shutdown()

    def _max_rows(self, vectors: Sequence[Vector]) -> int:
        engine = self._engine
        free = engine.admission.lasting_free_bytes() + engine.cache.evictable_bytes(Tier.TABLE, _STALE_SECONDS)
        room = min(free - int(engine.memory.limit * (1 - self._share)), engine.traits.largest_allocation)
        row_bytes, longest = sum(v.count * v.subject.nbytes for v in vectors), max(v.count for v in vectors)
        return longest and min(room // row_bytes, _MAX_TABLE_POINTS // longest)

    def _build_logged(self, key: Hashable, vectors: Sequence[Vector], job: Job) -> None:
        try:
            with self._engine.cache.use(Tier.ARTIFACT, key, is_counted=False) as cached:
                if cached is not None and cached.allocation is vectors[0].allocation:
                    self._build(key, vectors, job)
        except (Cancelled, OutOfMemory) as reason:
            logger.debug("left a table unbuilt: %s", reason)
        except Exception:
            logger.exception("could not build a table; MSMs over these bases run without one")
        finally:
            with self._lock:
                if self._pending.get(key) is job:
                    del self._pending[key]

    def _build(self, key: Hashable, vectors: Sequence[Vector], job: Job) -> None:
        engine, groups = self._engine, [v.subject for v in vectors if isinstance(v.subject, Group)]
        rows = max(1, self._max_rows(vectors))
        windows = best_table_windows(groups[0], vectors[0].count, rows, engine.traits, max_buckets(engine, groups))
        if windows.rows == 1:
            return
        tables = engine.run(BuildTables(engine, vectors, windows.row_bits), job)
        with self._lock, tables.allocation:
            if not job.cancelled:
                engine.cache.put(Tier.TABLE, key, tables)
        logger.info(
            "built tables of %d rows, %d MiB, in %.1f s",
            windows.rows,
            tables.allocation.nbytes >> 20,
            job.compute_seconds,
        )
