"""Launches division.c, which divides polynomials by X - z."""

from collections.abc import Sequence

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.ntt import constants
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import CURVES, Field
from proofmill_kernels.runtime import HostBytes, Shape, Task

DIVISION = Source.beside(
    __name__, "division.c", subjects=[curve.g1.scalar for curve in CURVES.values()], self_test="division"
)

_RUN = 16  # as in division.c


class SyntheticDivision(Expression):
    """An expression that divides each column of coefficients by X - z, for that column's point z.

    It yields every quotient, as `padded` coefficients, and then every remainder, which is the value at z.
    """

    subject: Field

    def __init__(self, coefficients: Expression, points: Sequence[int], padded: int) -> None:
        super().__init__(coefficients.subject, len(points) * (padded + 1), [coefficients])
        self._points, self._columns, self._padded = HostBytes(constants(self.subject, points)), len(points), padded
        self._lengths = [coefficients.count // len(points)]
        while self._lengths[-1] > _RUN:
            self._lengths.append(-(-self._lengths[-1] // _RUN))

    def own_shape(self) -> Shape:
        return Shape(self._padded, [self._points])

    def scratch_sizes(self) -> Sequence[int]:
        return [self._columns * length * self.subject.nbytes for length in (1, *self._lengths)]

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        kernels, (source, points, sums, *higher) = task.kernels(DIVISION.unit(self.subject)), buffers
        task.receive(points, self._points)

        def run_level(level: int, target: Buffer | None) -> None:
            length, above = self._lengths[level], higher[level] if level < len(higher) else None
            count = self._columns * -(-length // _RUN)
            task.launch(
                kernels["divide_runs"],
                count,
                coefficients=[source, *higher][level],
                length=length,
                count=count,
                points=points,
                level=level,
                above=above,
                sums=target,
            )

        for level in range(len(higher)):
            run_level(level, None)
        for level in range(len(higher), -1, -1):
            run_level(level, [sums, *higher][level])
        count = self._columns * self._padded
        values = self.part(out, count, self._columns)
        task.launch(
            kernels["split_quotients"],
            count,
            sums=sums,
            length=self._lengths[0],
            quotients=out,
            padded=self._padded,
            count=count,
            values=values,
        )
