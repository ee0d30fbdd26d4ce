"""Runs the steps of Pippenger's method for several MSMs at once, a chunk of scalars at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.msm import buckets
from proofmill_kernels.ops.msm.bases import Bases
from proofmill_kernels.ops.msm.batch_affine import BATCH_AFFINE, BatchAffine, Terms, most_padded
from proofmill_kernels.ops.msm.bucket_sort import BUCKET_SORT, ENTRY_BYTES, BucketSort
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.scalars import SCALARS, Scalars
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Engine, HostBytes, Task
from proofmill_kernels.runtime.task import ErrorFlag

# The device idles while the first chunk is copied, so that one is short. But each chunk has a fixed cost.
_FIRST_CHUNK_SHARE = 32
_SHORTEST_CHUNK = 1 << 17
# Scalars from a network may come as fast as they are added, or far slower. Chunks then double up to an eighth of all,
# so that the device starts soon, and take at most a quarter of what is left, so that little follows the last byte.
_ARRIVING_SHARE_OF_ALL, _ARRIVING_SHARE_OF_REST = 8, 4
# What a fast host link moves. It sets how much longer than the last a chunk may be, and still arrive in time.
_LINK_BYTES_PER_SECOND = 50e9
# Longer chunks fill their buckets better, which is worth a cancellation this many times less prompt than elsewhere.
_LAUNCHES_A_CHUNK = 4


class Points(NamedTuple):
    """Affine points, and the distance from one row of their table to the next."""

    buffer: Buffer
    row_length: int


class _Segment(NamedTuple):
    """A run of one item's scalars within a chunk."""

    item: int
    start: int
    length: int


def max_buckets(engine: Engine, groups: Sequence[Group]) -> int:
    return min(1 << 23, engine.scratch_bytes // 2 // sum(2 * group.nbytes for group in groups))


class Round:
    """A group of MSMs that have the same windows, and so share their launches.

    Each chunk of scalars is recoded, sorted and accumulated while the next is copied or is still arriving.
    """

    def __init__(self, engine: Engine, sets: Sequence[Bases], windows: Windows, items: Sequence[Scalars]) -> None:
        self.windows = windows
        self._groups = groups = [bases.group for bases in sets]
        self._items = items
        self._traits = traits = engine.traits

        total = sum(item.count for item in items)
        seconds_each = windows.count * MIXED_ADDITION * sum(map(product_cost, groups)) / traits.products_per_second
        entry_bytes = 3 * ENTRY_BYTES + max(group.nbytes for group in groups) // 4
        by_time = int(_LAUNCHES_A_CHUNK * len(sets) * traits.launch_seconds / seconds_each)
        self._longest = max(1, min(total, by_time, engine.scratch_bytes * 3 // 4 // (entry_bytes * windows.count)))
        self._shortest, self._growth = self._longest, 1
        staging = 0
        if width := max((item.width for item in items if isinstance(item.source, HostBytes)), default=0):
            self._shortest = min(self._longest, max(_SHORTEST_CHUNK, total // _FIRST_CHUNK_SHARE))
            self._growth = max(2, round(seconds_each * _LINK_BYTES_PER_SECOND / width))
            staging = self._longest * width

        self._keys = len(items) * windows.buckets
        widest = max((b.group for b in sets if not b.is_sparse), key=lambda group: group.nbytes, default=groups[0])
        self._batch_affine = BatchAffine(
            widest, self._longest * windows.count, self._keys, traits, engine.scratch_bytes // 4
        )
        self._is_affine = [
            not b.is_sparse and self._batch_affine.most_levels > 0 and self._batch_affine.suits(b.group) for b in sets
        ]
        self._sort = BucketSort(self._batch_affine.capacity + 1, self._keys, traits)
        bucket_sizes = [
            size
            for group in groups
            for size in buckets.scratch_sizes(group, windows, len(items), self._batch_affine.capacity, traits)
        ]
        self.scratch_sizes = [staging, *self._sort.scratch_sizes(), *self._batch_affine.scratch_sizes, *bucket_sizes]

        self.units = [SCALARS.unit(groups[0].scalar), BUCKET_SORT.unit()]
        for group, is_affine in zip(groups, self._is_affine, strict=True):
            self.units += [
                source.unit(group) for source in (buckets.ACCUMULATE, buckets.BUCKETS, *[BATCH_AFFINE] * is_affine)
            ]

    def cost(self) -> float:
        return sum(self.windows.cost(group, item.count, self._traits) for item in self._items for group in self._groups)

    def run(
        self, task: Task, points: Sequence[Points], error_flags: Sequence[ErrorFlag], scratch: Sequence[Buffer]
    ) -> list[Buffer]:
        """Queues the work, and returns where each set of bases will have the sums that WindowCombiner takes."""
        staging, entries, spare, counters, affine_scratch, cell_sums, *rest = scratch
        windows, bucket_scratch = self.windows, iter(rest)
        to_entries = task.kernels(SCALARS.unit(self._groups[0].scalar))["scalars_to_entries"]
        sums = [buckets.Buckets(task, group, windows, len(self._items), bucket_scratch) for group in self._groups]

        staging_free = None
        for chunk, is_last in self._chunks(task):
            if staging_free is not None:
                staging_free.wait()  # which also keeps the host one chunk ahead of the device, and no more
            sources, count = self._stage(task, chunk, staging, ahead=staging_free is not None), 0
            for (index, start, length), source in zip(chunk, sources, strict=True):
                item, target = self._items[index], entries.view(count * ENTRY_BYTES)
                task.launch(
                    to_entries,
                    length,
                    scalars=source,
                    count=length,
                    width=item.width,
                    layout=item.layout,
                    error_flag=error_flags[index].buffer,
                    first=start,
                    entries=target,
                    first_key=index * windows.buckets,
                    windows=windows.count,
                    window_bits=windows.window_bits,
                    row_bits=windows.row_bits,
                    row_length=points[0].row_length,
                )
                count += length * windows.count
            if not is_last:
                staging_free = task.stream.record()

            levels = self._batch_affine.levels(count) if any(self._is_affine) else 0
            ordered, ordered_count, free = self._sort.run(task, count, 1 << levels, entries, spare, counters)
            for group, own, target_sums, is_affine in zip(self._groups, points, sums, self._is_affine, strict=True):
                terms, most = Terms(own.buffer, ordered, ordered_count), most_padded(count, self._keys, levels)
                if levels and is_affine:
                    terms = self._batch_affine.add(task, group, levels, terms, affine_scratch, cell_sums, free)
                    most = most >> levels
                target_sums.add(*terms, most)
        return [each.reduce() for each in sums]

    def _chunks(self, task: Task) -> Iterator[tuple[list[_Segment], bool]]:
        """Yields chunks of growing length, each with whether it is the last."""
        index, start, length = 0, 0, self._shortest
        remaining = total = sum(item.count for item in self._items)
        while remaining:
            task.check()
            if isinstance(source := self._items[index].source, HostBytes) and task.is_arriving(source):
                most = min(total - remaining, total // _ARRIVING_SHARE_OF_ALL, remaining // _ARRIVING_SHARE_OF_REST)
                length = min(self._longest, max(self._shortest, most))
            if remaining <= min(self._longest, length + length // 4):
                length = remaining  # leaves no stub of a chunk
            chunk, room = [], min(length, remaining)
            remaining -= room
            while room:
                item = self._items[index]
                if taken := min(room, item.count - start):
                    chunk.append(_Segment(index, start, taken))
                room -= taken
                index, start = (index + 1, 0) if start + taken == item.count else (index, start + taken)
            yield chunk, not remaining
            length = min(self._longest, self._growth * length)

    def _stage(self, task: Task, chunk: Sequence[_Segment], staging: Buffer, *, ahead: bool) -> list[Buffer]:
        """Queues the copy of a chunk as it arrives, and returns where on the device each segment's scalars will be."""
        sources, used = [], 0
        for index, start, length in chunk:
            item = self._items[index]
            first, nbytes = start * item.width, length * item.width
            if isinstance(item.source, HostBytes):
                sources.append(staging.view(used, nbytes))
                task.receive(sources[-1], item.source, first, ahead=ahead)
                used += nbytes
            else:
                sources.append(item.source.view(first, nbytes))
        if used and ahead:
            task.stream.follow(task.upload_stream.record())
        return sources
