"""Launches accumulate.c and buckets.c: the bucket accumulation and bucket reduction of Pippenger's method."""

from collections.abc import Iterator
from itertools import islice

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.params import GROUPS, Group
from proofmill_kernels.runtime import Task

ACCUMULATE = Source.beside(__name__, "accumulate.c", subjects=GROUPS.values(), self_test="msm")

BUCKETS = Source.beside(__name__, "buckets.c", subjects=GROUPS.values(), self_test="msm")

# A slice costs up to two full additions on top of its entries.
_SHORTEST_SLICE = 8
# Below this length, half as many slices are faster: they leave half the heads, and keep the multipliers nearly as busy.
_LONG_SLICE = 64
# One block merges this many levels of heads, a pair to a thread.
_MERGE_LEVELS = 8
# A thread takes at most 2^8 buckets in a row, which leaves a CPU enough blocks to share out.
_MOST_RUN_BITS = 8


def scratch_sizes(group: Group, windows: Windows, results: int, entries: int, traits: Traits) -> list[int]:
    """Returns the sizes of the buffers that Buckets needs to add up to `entries` entries at a time."""
    point, slices = 2 * group.nbytes, min(traits.threads, -(-entries // _SHORTEST_SLICE))
    sums = results * windows.sets * windows.window_bits
    return [results * windows.buckets * point, slices * point, slices * 4, sums * point]


class Buckets:
    """The XYZZ buckets of `results` MSMs, which are empty at first."""

    def __init__(self, task: Task, group: Group, windows: Windows, results: int, scratch: Iterator[Buffer]) -> None:
        self._task = task
        self._kernels = task.kernels(BUCKETS.unit(group))
        self._accumulate = task.kernels(ACCUMULATE.unit(group))["buckets_accumulate"]
        self._window_bits = windows.window_bits
        self._sets = results * windows.sets
        self._point_bytes = 2 * group.nbytes
        self._buckets, self._heads, self._head_keys, self._sums = islice(scratch, 4)
        self._uncleared: Buffer | None = self._buckets.view(0, results * windows.buckets * self._point_bytes)

    def add(self, points: Buffer, entries: Buffer, entry_count: Buffer, most_entries: int) -> None:
        """Adds sorted entries into their buckets, at one mixed addition each."""
        self._clear()
        task, heads, keys = self._task, self._heads, self._head_keys
        accumulate = self._accumulate
        # Slices are equal, so exactly one wave of them keeps every multiprocessor busy to the end.
        wave = min(task.traits.threads, accumulate.resident_blocks * accumulate.block_size)
        if most_entries < _LONG_SLICE * wave and wave >= 4 * accumulate.block_size * task.traits.multiprocessors:
            wave //= 2
        slices = min(wave, -(-most_entries // _SHORTEST_SLICE))
        task.launch(
            accumulate,
            slices,
            entries=entries,
            entry_count=entry_count,
            points=points,
            buckets=self._buckets,
            heads=heads,
            head_keys=keys,
            slices=slices,
        )

        depth = (slices - 1).bit_length()
        for first in range(0, depth, _MERGE_LEVELS):
            last = min(first + _MERGE_LEVELS, depth)
            task.launch_blocks(
                self._kernels["heads_merge"],
                -(-slices >> last),
                heads=heads,
                keys=keys,
                slices=slices,
                first_level=first,
                last_level=last,
            )
        task.launch(self._kernels["heads_commit"], slices, heads=heads, keys=keys, slices=slices, buckets=self._buckets)

    def reduce(self) -> Buffer:
        """Reduces the buckets, at two additions each, and returns the sums that WindowCombiner takes."""
        self._clear()
        task, levels = self._task, self._window_bits - 1
        # Runs are as short as leaves half the device's threads one each, since their additions follow one another.
        longest = (2 * (self._sets << levels) - 1) // task.traits.threads
        run_bits = min(levels, _MOST_RUN_BITS, max(1, longest.bit_length()))
        common: dict[str, Argument] = {"buckets": self._buckets, "run_bits": run_bits}
        if levels:
            nodes = self._sets << levels - run_bits
            task.launch(self._kernels["buckets_run"], nodes, nodes=nodes, **common)
        for level in range(run_bits, levels):
            additions = (self._sets << (levels - level - 1)) * (level - run_bits + 2)
            task.launch(self._kernels["buckets_reduce"], additions, additions=additions, level=level, **common)
        count = self._sets * self._window_bits
        task.launch(
            self._kernels["buckets_gather"],
            count,
            sums=self._sums,
            count=count,
            window_bits=self._window_bits,
            **common,
        )
        return self._sums.view(0, count * self._point_bytes)

    def _clear(self) -> None:
        """Empties the buckets at their first use. Any earlier, the upload of the scalars would cut a graph in two."""
        if self._uncleared is not None:
            self._task.stream.fill(self._uncleared, 0)
            self._uncleared = None
