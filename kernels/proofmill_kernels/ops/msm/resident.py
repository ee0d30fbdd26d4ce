"""Queues MSMs as one step of a longer plan, which has their scalars on the device."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofmill_kernels.codegen import Source, Unit
from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.msm.bases import Bases
from proofmill_kernels.ops.msm.plan import tabled
from proofmill_kernels.ops.msm.rounds import Points, Round, max_buckets
from proofmill_kernels.ops.msm.windows import Windows, best_windows
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.params import CURVES, Group
from proofmill_kernels.runtime import Engine, Task
from proofmill_kernels.runtime.task import ErrorFlag

COMBINE_RESIDENT = Source.beside(
    __name__,
    "combine_resident.c",
    subjects=[group for curve in CURVES.values() for group in (curve.g1, curve.g2)],
    self_test="resident_msms",
)


class WindowSums(NamedTuple):
    """The window sums of consecutive MSMs over one set of bases."""

    group: Group
    windows: Windows
    items: range
    buffer: Buffer

    def combine(self, task: Task, out: Buffer, layout: Layout) -> None:
        """Queues the last step on the device. `out` has room for an uncompressed point for every item of the batch."""
        task.launch(
            task.kernels(COMBINE_RESIDENT.unit(self.group))["combine_resident"],
            len(self.items),
            sums=self.buffer,
            out=out.view(self.items.start * self.group.nbytes),
            count=len(self.items),
            sets=self.windows.sets,
            window_bits=self.windows.window_bits,
            layout=layout,
        )


class ResidentMsms:
    """The launches of `count` MSMs over each set of resident bases, with a scalar in Montgomery form for every base."""

    def __init__(self, engine: Engine, sets: Sequence[Bases], count: int) -> None:
        self._engine, self._sets = engine, sets
        group, table = sets[0].group, sets[0].table
        buckets = max_buckets(engine, [bases.group for bases in sets])
        self._length = length = sets[0].points.count
        self._windows = best_windows(
            group, length, group.scalar.bits - 1, table and table.row_bits, engine.traits, buckets
        )
        together = max(1, buckets // self._windows.buckets)
        self._members = [range(count)[first : first + together] for first in range(0, count, together)]
        sized = self._rounds(Buffer(None, 0, count * length * group.scalar.nbytes))
        self.scratch_sizes = [max(wanted) for wanted in zip(*(round_.scratch_sizes for round_ in sized), strict=True)]
        self.units: list[Unit] = [unit for round_ in sized for unit in round_.units]
        self.cost = sum(round_.cost() for round_ in sized)

    def run(
        self, task: Task, scalars: Buffer, error_flag: ErrorFlag, scratch: Sequence[Buffer]
    ) -> Iterator[list[WindowSums]]:
        """Queues a round at a time, and yields its sums for each set of bases. The next round overwrites them."""
        has_rows = self._windows.rows > 1
        points = [tabled(bases) if has_rows else Points(bases.points.run(task), row_length=0) for bases in self._sets]
        for members, round_ in zip(self._members, self._rounds(scalars), strict=True):
            sums = round_.run(task, points, [error_flag], scratch)
            yield [
                WindowSums(bases.group, self._windows, members, own)
                for bases, own in zip(self._sets, sums, strict=True)
            ]

    def _rounds(self, scalars: Buffer) -> list[Round]:
        field = self._sets[0].group.scalar
        size = self._length * field.nbytes

        def item(i: int) -> Scalars:
            return Scalars(
                field, scalars.view(i * size, size), self._length, field.nbytes, Layout.MONTGOMERY, "scalars"
            )

        return [
            Round(self._engine, self._sets, self._windows, [*map(item, members)], are_rows=True)
            for members in self._members
        ]
