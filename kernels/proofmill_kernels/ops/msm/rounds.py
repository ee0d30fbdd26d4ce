"""Runs the steps of Pippenger's method for several MSMs at once, a chunk of scalars at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.msm import buckets
from proofmill_kernels.ops.msm.bases import Bases
from proofmill_kernels.ops.msm.batch_affine import BATCH_AFFINE, BatchAffine, Terms, most_padded
from proofmill_kernels.ops.msm.bucket_sort import ENTRY_BYTES, BucketSort, Digits
from proofmill_kernels.ops.msm.chunks import Chunks
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Engine, Task
from proofmill_kernels.runtime.task import ErrorFlag

# Longer chunks fill their buckets better, which is worth a cancellation this many times less prompt than elsewhere.
_LAUNCHES_A_CHUNK = 4


class Points(NamedTuple):
    """Affine points, and the distance from one row of their table to the next."""

    buffer: Buffer
    row_length: int


def max_buckets(engine: Engine, groups: Sequence[Group]) -> int:
    return min(1 << 23, engine.scratch_bytes // 2 // sum(2 * group.nbytes for group in groups))


class Round:
    """A group of MSMs that have the same windows, and so share their launches.

    Each chunk of scalars is sorted and accumulated while the next is copied or is still arriving. `are_rows` says that
    the items lie end to end on the device.
    """

    def __init__(
        self,
        engine: Engine,
        sets: Sequence[Bases],
        windows: Windows,
        items: Sequence[Scalars],
        *,
        are_rows: bool = False,
    ) -> None:
        self.windows = windows
        self._groups = groups = [bases.group for bases in sets]
        self._items = items
        self._traits = traits = engine.traits

        seconds_each = windows.count * MIXED_ADDITION * sum(map(product_cost, groups)) / traits.products_per_second
        entry_bytes = 3 * ENTRY_BYTES + max(group.nbytes for group in groups) // 4
        by_time = int(_LAUNCHES_A_CHUNK * len(sets) * traits.launch_seconds / seconds_each)
        by_memory = engine.scratch_bytes * 3 // 4 // (entry_bytes * windows.count)
        self._chunks = Chunks(items, min(by_time, by_memory), seconds_each, are_rows=are_rows)

        self._keys = len(items) * windows.buckets
        widest = max((b.group for b in sets if not b.is_sparse), key=lambda group: group.nbytes, default=groups[0])
        self._batch_affine = BatchAffine(
            widest, self._chunks.longest * windows.count, self._keys, traits, engine.scratch_bytes // 4
        )
        self._is_affine = [
            not b.is_sparse and self._batch_affine.most_levels > 0 and self._batch_affine.suits(b.group) for b in sets
        ]
        self._sort = BucketSort(groups[0].scalar, windows, len(items), self._batch_affine.capacity + 1, traits)
        bucket_sizes = [
            size
            for group in groups
            for size in buckets.scratch_sizes(group, windows, len(items), self._batch_affine.capacity, traits)
        ]
        self.scratch_sizes = [
            self._chunks.staging_bytes,
            *self._sort.scratch_sizes,
            *self._batch_affine.scratch_sizes,
            *bucket_sizes,
        ]

        self.units = [*self._sort.units]
        for group, is_affine in zip(groups, self._is_affine, strict=True):
            self.units += [
                source.unit(group) for source in (buckets.ACCUMULATE, buckets.BUCKETS, *[BATCH_AFFINE] * is_affine)
            ]

    def cost(self) -> float:
        return sum(self.windows.cost(group, item.count, self._traits) for item in self._items for group in self._groups)

    def run(
        self, task: Task, points: Sequence[Points], error_flags: Sequence[ErrorFlag], scratch: Sequence[Buffer]
    ) -> list[Buffer]:
        """Queues the work, and returns where each set of bases will have the sums that WindowCombiner takes.

        There is one error flag for all the items, or one for each, which the task has handed out in a row.
        """
        staging, sort_scratch, (affine_scratch, cell_sums, *rest) = scratch[0], scratch[1:5], scratch[5:]
        windows, bucket_scratch = self.windows, iter(rest)
        sums = [buckets.Buckets(task, group, windows, len(self._items), bucket_scratch) for group in self._groups]
        digits = Digits(windows, points[0].row_length, error_flags)
        for runs in self._chunks.stage(task, staging):
            count = sum(run.count for run in runs) * windows.count
            levels = self._batch_affine.levels(count) if any(self._is_affine) else 0
            ordered, ordered_count, free = self._sort.run(task, runs, digits, 1 << levels, sort_scratch)
            for group, own, target_sums, is_affine in zip(self._groups, points, sums, self._is_affine, strict=True):
                terms, most = Terms(own.buffer, ordered, ordered_count), most_padded(count, self._keys, levels)
                if levels and is_affine:
                    terms = self._batch_affine.add(task, group, levels, terms, affine_scratch, cell_sums, free)
                    most = most >> levels
                target_sums.add(*terms, most)
        return [each.reduce() for each in sums]
