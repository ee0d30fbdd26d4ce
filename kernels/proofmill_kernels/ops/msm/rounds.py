"""MSMs that fill their buckets together, a chunk of scalars at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.ops.msm import buckets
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
# Adding a chunk takes at least this many times as long as copying it, so the next may be that much longer.
_GROWTH = 3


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
        entries_a_launch = traits.products_per_second * traits.launch_seconds / (MIXED_ADDITION * product_cost(group))
        most_entries = min(int(entries_a_launch), engine.scratch_bytes // 2 // (3 * ENTRY_BYTES))
        self._longest = max(1, min(total, most_entries // windows.count))
        self._shortest = self._longest
        staging = 0
        if staged_widths := [item.width for item in items if isinstance(item.source, HostBytes)]:
            self._shortest = min(self._longest, max(_SHORTEST_CHUNK, total // _FIRST_CHUNK_SHARE))
            staging = self._longest * max(staged_widths)

        self._grouping = Grouping(self._longest * windows.count, len(items) * windows.buckets, traits)
        bucket_sizes = buckets.scratch_sizes(group, windows, len(items), traits)
        self.scratch_sizes = [staging, *self._grouping.scratch_sizes(), *bucket_sizes]

    def cost(self) -> float:
        return sum(self.windows.cost(self._group, item.count, self._traits) for item in self._items)

    def run(self, task: Task, points: Points, verdicts: Sequence[Verdict], scratch: Sequence[Buffer]) -> HostArray:
        """Returns the sums that Finish takes."""
        staging, entries, spare, counters, *bucket_scratch = scratch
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
            sums.add(points.buffer, *self._grouping.run(task, count, entries, spare, counters), count)

    def _chunks(self, task: Task) -> Iterator[list[_Segment]]:
        """Each chunk waits for the shortest length worth a launch, and then takes what has arrived."""
        chunk: list[_Segment] = []
        filled, room = 0, self._shortest
        remaining = sum(item.count for item in self._items)
        for index, item in enumerate(self._items):
            start = 0
            while start < item.count:
                if not chunk and remaining <= min(self._longest, room + self._shortest // 2):
                    room = remaining  # leaves no stub of a chunk
                needed = min(item.count, start + max(1, self._shortest - filled))
                length = min(self._present(task, item, needed) - start, room - filled)
                chunk.append(_Segment(index, start, length))
                start, filled, remaining = start + length, filled + length, remaining - length
                if start < item.count or filled == room:
                    yield chunk
                    chunk, filled, room = [], 0, min(self._longest, _GROWTH * filled)
        if chunk:
            yield chunk

    def _present(self, task: Task, item: Scalars, needed: int) -> int:
        if isinstance(item.source, HostBytes):
            return task.await_bytes(item.source, needed * item.width) // item.width
        task.check()
        return item.count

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
