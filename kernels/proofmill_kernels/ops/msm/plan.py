"""A batch of MSMs over the same bases."""

from collections import defaultdict
from collections.abc import Sequence

from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.finish import Finish
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_kernels.ops.msm.rounds import Points, Round, max_buckets
from proofmill_kernels.ops.msm.tables import Table
from proofmill_kernels.ops.msm.windows import best_windows
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import Expression, Resident
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Engine, Task


class Msm:
    """Item i is the sum of items[i][j] * bases[j]. An item may be shorter than the bases, and may fail by itself.

    `table` belongs to the vector of which `bases` is a range.
    """

    def __init__(
        self,
        engine: Engine,
        group: Group,
        bases: Expression,
        items: Sequence[Scalars],
        encoding: Encoding = Encoding.LE,
        table: Table | None = None,
    ) -> None:
        require_at_most(len(items), MAX_BATCH_ITEMS, "the batch", "items")
        self._group = group
        self._bases = bases
        self._items = items
        self._table = table
        self._finish = Finish(group, encoding)
        self._refused: dict[int, InvalidInput] = {}

        # Items of about the same length and width want the same windows, and then share launches.
        alike: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            if item.count > bases.count:
                self._refused[index] = InvalidInput(
                    "WRONG_LENGTH", f"{item.label} has {item.count:,} scalars, but there are {bases.count:,} bases"
                )
            else:
                alike[item.count.bit_length() // 2, item.bits].append(index)

        self._rounds: list[tuple[list[int], Round]] = []
        buckets = max_buckets(engine, group)
        for (_, bits), indices in alike.items():
            length = sum(items[i].count for i in indices) // len(indices)
            windows = best_windows(group, length, bits, table and table.row_bits, engine.traits, buckets)
            together = max(1, buckets // windows.buckets)
            for first in range(0, len(indices), together):
                members = indices[first : first + together]
                self._rounds.append((members, Round(engine, group, windows, [items[i] for i in members])))
        sizes = zip(*(round_.scratch_sizes for _, round_ in self._rounds), strict=True)
        self._scratch_sizes = [max(wanted) for wanted in sizes]

    def peak_bytes(self) -> int:
        return self._bases.peak_bytes() + sum(map(footprint, self._scratch_sizes))

    def cost(self) -> float:
        return self._bases.cost() + sum(round_.cost() for _, round_ in self._rounds)

    def run(self, task: Task) -> list[bytes | InvalidInput]:
        task.prepare([self._finish.unit], [unit for _, round_ in self._rounds for unit in round_.units()])
        plain = tabled = Points(self._bases.run(task), row_length=0)
        if not isinstance(self._bases, Resident):
            task.require_valid_input()
        elif self._table is not None:
            tabled = Points(self._table.buffer.view(self._bases.start * self._group.nbytes), self._table.row_length)

        scratch = [task.allocate(size) for size in self._scratch_sizes]
        results: dict[int, bytes | InvalidInput] = dict(self._refused)
        for members, round_ in self._rounds:
            windows = round_.windows
            verdicts = [task.verdict(self._items[i].describe) for i in members]
            sums = round_.run(task, tabled if windows.rows > 1 else plain, verdicts, scratch)
            task.read_verdicts()
            points = self._finish.run(task, sums, sets=windows.sets, window_bits=windows.window_bits)
            for index, verdict, point in zip(members, verdicts, points, strict=True):
                results[index] = verdict.error or point
        return [results[index] for index in range(len(self._items))]
