"""Launches sparse_points.c, which multiplies sparse matrices by vectors of points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.encodings import describer
from proofmill_kernels.ops.multiples import ADDITION, DOUBLING, MIXED_ADDITION, normalize
from proofmill_kernels.ops.sparse.csr import RUN, SPARSE, Csr
from proofmill_kernels.ops.vectors import Expression, product_cost
from proofmill_kernels.params import CURVES, Group
from proofmill_kernels.runtime import Task

SPARSE_POINTS = Source.beside(
    __name__,
    "sparse_points.c",
    subjects=[group for name in ("bn254", "bls12-381") for group in (CURVES[name].g1, CURVES[name].g2)],
    self_test="point_product",
)

# A term's column, its coefficient, and that coefficient in the form of naf.h.
_TERM_BYTES = 4, 32, 64
_DIGITS = 254
_WIDE_TERM = _DIGITS / 3 * MIXED_ADDITION
_WIDE_RUN = _DIGITS * DOUBLING


class _Scratch(NamedTuple):
    """The buffers that the matrices of one product use in turn."""

    starts: Buffer
    columns: Buffer
    coefficients: Buffer
    recoded: Buffer
    even_level: Buffer
    odd_level: Buffer


class PointProducts(Expression):
    """An expression for a sum of products, each of a sparse matrix and a vector of points.

    The matrices have one height and plain coefficients, and the points must be in the subgroup. A matrix passes
    through the device in steps, so only the points have to fit.
    """

    subject: Group

    def __init__(self, products: Sequence[tuple[Csr, Expression]], scratch_bytes: int) -> None:
        self._matrices = [matrix for matrix, _ in products]
        super().__init__(products[0][1].subject, self._matrices[0].shape[0], [points for _, points in products])
        self._step = max(1, scratch_bytes // (2 * RUN * sum(_TERM_BYTES)))

    def scratch_sizes(self) -> Sequence[int]:
        matrices = self._matrices
        terms = min(RUN * self._step, max(len(matrix.columns) for matrix in matrices))
        runs = [max((len(starts) - 1 for m in matrices for starts in m.levels[i:-1:2]), default=0) for i in (0, 1)]
        return [
            max(starts.nbytes for matrix in matrices for starts in matrix.levels),
            *(terms * size for size in _TERM_BYTES),
            *(2 * self.subject.nbytes * count for count in (*runs, self.count)),
        ]

    def cost_each(self) -> float:
        return ADDITION * product_cost(self.subject)

    def cost(self) -> float:
        return super().cost() + sum(map(self._matrix_cost, self._matrices)) * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        *scratch, totals = buffers[len(self._matrices) :]
        task.stream.fill(totals, 0)
        for matrix, points in zip(self._matrices, buffers, strict=False):
            self._accumulate(task, matrix, points, totals, _Scratch(*scratch))
        normalize(task, self.subject, totals, out)

    def _accumulate(self, task: Task, matrix: Csr, points: Buffer, totals: Buffer, scratch: _Scratch) -> None:
        """Adds one product to the totals, which are in XYZZ coordinates."""
        add_up, source = task.kernels(SPARSE_POINTS.unit(self.subject))["sparse_point_sums"], points
        for level, starts in enumerate(matrix.levels):
            runs, target = len(starts) - 1, totals
            if starts is not matrix.levels[-1]:
                target = (scratch.odd_level if level % 2 else scratch.even_level).view(
                    0, 2 * self.subject.nbytes * runs
                )
                task.stream.fill(target, 0)
            task.upload_constant(scratch.starts.view(0, starts.nbytes), starts.view(np.uint8))
            if level:
                task.launch(add_up, runs, out=target, count=runs, starts=scratch.starts, points=source)
            else:
                self._multiply_runs(task, matrix, points, target, scratch)
            source = target

    def _multiply_runs(self, task: Task, matrix: Csr, points: Buffer, out: Buffer, scratch: _Scratch) -> None:
        group, starts = self.subject, matrix.levels[0]
        recode = task.kernels(SPARSE.unit(group.scalar))["sparse_recode"]
        multiply = task.kernels(SPARSE_POINTS.unit(group))["sparse_point_products"]
        error_flag = task.error_flag(describer(matrix.label, group.scalar))
        dearest_run = (_WIDE_RUN + RUN * _WIDE_TERM) * product_cost(group)
        for start, runs in task.steps(len(starts) - 1, dearest_run, self._step):
            first, stop = int(starts[start]), int(starts[start + runs])
            if first == stop:
                continue
            for target, values in (scratch.columns, matrix.columns), (scratch.coefficients, matrix.coefficients):
                part = values[first:stop].reshape(-1).view(np.uint8)
                task.upload_constant(target.view(0, part.nbytes), part)
            task.launch(
                recode,
                stop - first,
                coefficients=scratch.coefficients,
                out=scratch.recoded,
                count=stop - first,
                error_flag=error_flag.buffer,
                first=first,
            )
            task.launch(
                multiply,
                runs,
                out=out.view(2 * group.nbytes * start),
                count=runs,
                starts=scratch.starts.view(starts.itemsize * start),
                points=points,
                columns=scratch.columns,
                coefficients=scratch.recoded,
            )

    def _matrix_cost(self, matrix: Csr) -> float:
        """Estimates a product's work in products of coordinates, from a sample of about a thousand coefficients.

        One is taken to be wide unless its upper half is that of a small positive or negative number.
        """
        terms, top = len(matrix.columns), np.frombuffer(self.subject.scalar.pack([-1]), np.uint8)[16:]
        sample = matrix.coefficients[:: terms // 1000 | 1, 16:]
        wide = terms * int(np.count_nonzero(sample.any(axis=1) & (sample != top).any(axis=1))) / max(1, len(sample))
        return terms * MIXED_ADDITION + wide * _WIDE_TERM + min(wide, len(matrix.levels[0])) * _WIDE_RUN
