"""MSMs that fill their buckets together, a chunk of scalars at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.ops.msm import buckets, pairs
from proofmill_kernels.ops.msm.grouping import ENTRY_BYTES, Grouping
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Engine, HostBytes, Task
from proofmill_kernels.runtime.task import Verdict

# The device idles while the first chunk is copied, so that one is short. But each chunk has a fixed cost.
_FIRST_CHUNK_SHARE = 32
_SHORTEST_CHUNK = 1 << 17
# Scalars from a network come slower than they are added. Chunks then shrink, each taking a quarter of what is left, so
# that there are few of them and little remains to do after the last byte.
_ARRIVING_SHARE = 4
# What a fast host link moves. It sets how much longer than the last a chunk may be, and still arrive in time.
_LINK_BYTES_PER_SECOND = 50e9
# Longer chunks fill their buckets better, which is worth a cancellation this many times less prompt than elsewhere.
_LAUNCHES_A_CHUNK = 4


class Points(NamedTuple):
    """Affine points, and the distance from one row of their table to the next."""

    buffer: Buffer
    row_length: int


class _Segment(NamedTuple):
    item: int
    start: int
    length: int


def max_buckets(engine: Engine, group: Group) -> int:
    return min(1 << 23, engine.scratch_bytes // 2 // (2 * group.nbytes))


class Round:
    """While the device adds one chunk, the next is copied to it, or is still arriving from the client."""

    def __init__(self, engine: Engine, group: Group, windows: Windows, items: Sequence[Scalars]) -> None:
        self.windows = windows
        self._group = group
        self._items = items
        self._traits = traits = engine.traits

        total = sum(item.count for item in items)
        seconds_each = windows.count * MIXED_ADDITION * product_cost(group) / traits.products_per_second
        entry_bytes = 3 * ENTRY_BYTES + group.nbytes // 4
        by_time = int(_LAUNCHES_A_CHUNK * traits.launch_seconds / seconds_each)
        self._longest = max(1, min(total, by_time, engine.scratch_bytes * 3 // 4 // (entry_bytes * windows.count)))
        self._shortest, self._growth = self._longest, 1
        staging = 0
        if width := max((item.width for item in items if isinstance(item.source, HostBytes)), default=0):
            self._shortest = min(self._longest, max(_SHORTEST_CHUNK, total // _FIRST_CHUNK_SHARE))
            self._growth = max(2, round(seconds_each * _LINK_BYTES_PER_SECOND / width))
            staging = self._longest * width

        entries, self._keys = self._longest * windows.count, len(items) * windows.buckets
        self._slots = pairs.slots(group, traits, entries, engine.scratch_bytes // 4)
        levels = pairs.best_levels(group, entries, self._keys, traits, self._slots)
        self._most_levels = levels
        padded = pairs.most_padded(entries, self._keys, levels)
        # Shorter chunks take fewer levels, and so may leave more cells than the longest.
        self._most_cells = padded >> min(levels, 2) if levels else 0
        self._grouping = Grouping(padded + 1, self._keys, traits)
        pair_sizes = pairs.scratch_bytes(group, traits, self._slots if levels else 0), self._most_cells * group.nbytes
        bucket_sizes = buckets.scratch_sizes(group, windows, len(items), traits)
        self.scratch_sizes = [staging, *self._grouping.scratch_sizes(), *pair_sizes, *bucket_sizes]

    def units(self) -> list[Unit]:
        files = ["accumulate.c", "buckets.c", *["pairs.c"] * bool(self._most_levels)]
        return [Unit("scalars.c", self._group.scalar), Unit("grouping.c"), *(Unit(file, self._group) for file in files)]

    def cost(self) -> float:
        return sum(self.windows.cost(self._group, item.count, self._traits) for item in self._items)

    def run(self, task: Task, points: Points, verdicts: Sequence[Verdict], scratch: Sequence[Buffer]) -> HostArray:
        """Returns the sums that Finish takes."""
        staging, entries, spare, counters, pair_scratch, cell_sums, *bucket_scratch = scratch
        windows = self.windows
        to_entries = task.kernels(Unit("scalars.c", self._group.scalar))["scalars_to_entries"]
        shape = windows.count, windows.window_bits, windows.row_bits, points.row_length
        sums = buckets.Buckets(task, self._group, windows, len(self._items), bucket_scratch)

        staging_free = None
        chunks = self._chunks(task)
        while True:
            if staging_free is not None:
                staging_free.wait()  # which also keeps the host one chunk ahead of the device, and no more
            if (chunk := next(chunks, None)) is None:
                return sums.reduce()
            sources = self._stage(task, chunk, staging)
            count = 0
            for (index, start, length), source in zip(chunk, sources, strict=True):
                item, target = self._items[index], entries.view(count * ENTRY_BYTES)
                scalars = source, length, item.width, item.layout, verdicts[index].buffer, start
                task.launch(to_entries, length, *scalars, target, index * windows.buckets, *shape)
                count += length * windows.count
            staging_free = task.stream.record()
            levels = self._levels(count)
            grouped, grouped_count, free = self._grouping.run(task, count, 1 << levels, entries, spare, counters)
            terms = points.buffer, grouped, grouped_count
            if levels:
                terms = pairs.add_pairs(task, self._group, levels, terms, pair_scratch, free, cell_sums)
            sums.add(*terms, pairs.most_padded(count, self._keys, levels) >> levels)

    def _levels(self, entries: int) -> int:
        levels = min(self._most_levels, pairs.best_levels(self._group, entries, self._keys, self._traits, self._slots))
        return levels if pairs.most_padded(entries, self._keys, levels) >> levels <= self._most_cells else 0

    def _chunks(self, task: Task) -> Iterator[list[_Segment]]:
        """Each chunk's scalars are all there when it is yielded."""
        index, start, length = 0, 0, self._shortest
        remaining = sum(item.count for item in self._items)
        while remaining:
            task.check()
            if not self._items[index].has_arrived():
                length = min(self._longest, max(self._shortest, remaining // _ARRIVING_SHARE))
            if remaining <= min(self._longest, length + length // 4):
                length = remaining  # leaves no stub of a chunk
            chunk, room = [], min(length, remaining)
            remaining -= room
            while room:
                item = self._items[index]
                if taken := min(room, item.count - start):
                    if isinstance(item.source, HostBytes):
                        task.await_bytes(item.source, (start + taken) * item.width)
                    chunk.append(_Segment(index, start, taken))
                room -= taken
                index, start = (index + 1, 0) if start + taken == item.count else (index, start + taken)
            yield chunk
            length = min(self._longest, self._growth * length)

    def _stage(self, task: Task, chunk: Sequence[_Segment], staging: Buffer) -> list[Buffer]:
        """Where on the device each segment's scalars will be."""
        sources, used = [], 0
        for index, start, length in chunk:
            item = self._items[index]
            first, nbytes = start * item.width, length * item.width
            if isinstance(item.source, HostBytes):
                sources.append(staging.view(used, nbytes))
                task.upload_stream.upload(sources[-1], item.source.array[first : first + nbytes])
                used += nbytes
            else:
                sources.append(item.source.view(first, nbytes))
        if used:
            task.stream.follow(task.upload_stream.record())
        return sources
