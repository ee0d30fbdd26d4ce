"""Plans a batch of MSMs over the same bases, by Pippenger's bucket method."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.errors import InvalidInput, Miscomputed
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_kernels.ops.msm.bases import Bases
from proofmill_kernels.ops.msm.combine_windows import BoundCombiner, window_combiner
from proofmill_kernels.ops.msm.rounds import Points, Round, max_buckets
from proofmill_kernels.ops.msm.windows import best_windows
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import Resident
from proofmill_kernels.runtime import Engine, Replayable, Shape, Task
from proofmill_kernels.runtime.task import ErrorFlag

MsmResult = list[bytes] | InvalidInput
"""An item's point for each set of bases, or what is wrong with the item."""


class _QueuedRound(NamedTuple):
    """What a round leaves for the host."""

    members: list[int]
    """The positions of its items."""
    error_flags: list[ErrorFlag]
    combiners: list[BoundCombiner]
    """The last step, for each set of bases."""


class Msm(Replayable[list[_QueuedRound], list[MsmResult]]):
    """A plan that returns the sum of item[j] * bases[j] for each item and each set of bases. The sets share one sort.

    An item may be shorter than the bases, and may fail by itself. Sets have one length, and tables one shape.
    """

    def __init__(
        self, engine: Engine, sets: Sequence[Bases], items: Sequence[Scalars], encoding: Encoding = Encoding.LE
    ) -> None:
        require_at_most(len(items), MAX_BATCH_ITEMS, "the batch", "items")
        self._engine = engine
        self._sets = sets
        self._items = items
        self._encoding = encoding
        self._combiners = [window_combiner(each.group, encoding) for each in sets]

    def shape(self) -> Shape | None:
        key: list[Hashable] = [self._encoding, *[(item.width, item.layout, item.label) for item in self._items]]
        resident = []
        for bases in self._sets:
            if not isinstance(bases.points, Resident):
                return None
            resident.append(bases.points.buffer)
            key += bases.points.subject.name, bases.is_sparse, bases.points.start
            if table := bases.table:
                resident.append(table.buffer)
                key += table.row_length, table.row_bits
        return Shape(tuple(key), [item.source for item in self._items], resident)

    def peak_bytes(self) -> int:
        return sum(bases.points.peak_bytes() for bases in self._sets) + sum(map(footprint, self._scratch_sizes()))

    def cost(self) -> float:
        return sum(bases.points.cost() for bases in self._sets) + sum(round_.cost() for _, round_ in self._rounds)

    def queue(self, task: Task) -> list[_QueuedRound]:
        task.prepare([c.unit for c in self._combiners], [unit for _, round_ in self._rounds for unit in round_.units])
        flags_before = len(task.error_flags)
        plain = [Points(bases.points.run(task), row_length=0) for bases in self._sets]
        if len(task.error_flags) > flags_before:  # resident bases have none, and need no wait for the device
            task.require_valid_input()

        scratch, queued = [task.allocate(size) for size in self._scratch_sizes()], []
        for members, round_ in self._rounds:
            windows = round_.windows
            error_flags = [task.error_flag(self._items[i].describe) for i in members]
            sums = round_.run(task, [*map(tabled, self._sets)] if windows.rows > 1 else plain, error_flags, scratch)
            combiners = [
                combiner.bind(task, task.fetch(part), sets=windows.sets, window_bits=windows.window_bits)
                for combiner, part in zip(self._combiners, sums, strict=True)
            ]
            queued.append(_QueuedRound(members, error_flags, combiners))
        return queued

    def finish(self, task: Task, queued: list[_QueuedRound]) -> list[MsmResult]:
        results: dict[int, MsmResult] = {}
        for members, error_flags, combiners in queued:
            task.check()
            for index, error_flag, *points in zip(
                members, error_flags, *map(BoundCombiner.run, combiners), strict=True
            ):
                results[index] = error_flag.error or points
        return [results.get(index) or self._too_long(item) for index, item in enumerate(self._items)]

    @cached_property
    def _rounds(self) -> list[tuple[list[int], Round]]:
        """The rounds, each with the positions of its items. One that is longer than the bases is in none."""
        engine, sets, items = self._engine, self._sets, self._items
        group, bases, table = sets[0].group, sets[0].points, sets[0].table
        # Items of about the same length and width want the same windows, and then share launches.
        alike: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            if item.count <= bases.count:
                alike[item.count.bit_length() // 2, item.bits].append(index)

        rounds = []
        buckets = max_buckets(engine, [each.group for each in sets])
        for (_, bits), indices in alike.items():
            length = sum(items[i].count for i in indices) // len(indices)
            windows = best_windows(group, length, bits, table and table.row_bits, engine.traits, buckets)
            together = max(1, buckets // windows.buckets)
            for first in range(0, len(indices), together):
                members = indices[first : first + together]
                rounds.append((members, Round(engine, sets, windows, [items[i] for i in members])))
        return rounds

    def _scratch_sizes(self) -> list[int]:
        return [max(wanted) for wanted in zip(*(round_.scratch_sizes for _, round_ in self._rounds), strict=True)]

    def _too_long(self, item: Scalars) -> InvalidInput:
        message = f"has {item.count:,} scalars, but there are {self._sets[0].points.count:,} bases"
        return InvalidInput(message, "WRONG_LENGTH", label=item.label)


def all_sound(results: Sequence[MsmResult]) -> list[list[bytes]]:
    """Returns the results of MSMs whose scalars the device itself made. An error among them is the device's fault."""
    if len(sound := [result for result in results if isinstance(result, list)]) < len(results):
        raise Miscomputed("the device left a value that is no field element; check its health")
    return sound


def tabled(bases: Bases) -> Points:
    assert bases.table is not None
    assert isinstance(bases.points, Resident)
    return Points(bases.table.buffer.view(bases.points.start * bases.group.nbytes), bases.table.row_length)
