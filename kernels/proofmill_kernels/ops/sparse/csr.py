"""Uploads sparse matrices in compressed sparse row (CSR) form, and multiplies them by vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import FIELD_VECTORS
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES, Field
from proofmill_kernels.runtime import HostBytes, Task

SPARSE = Source.beside(
    __name__, "sparse.c", subjects=[curve.g1.scalar for curve in CURVES.values()], self_test="sparse_product"
)

Indices = NDArray[np.uint32]

RUN = 16
"""The most terms that one thread sums. sparse_points.c has a bit of one word for each."""


@dataclass(frozen=True)
class Terms:
    """A sparse matrix on the host in coordinate (COO) form. Terms come in any order, and those at one place add up."""

    shape: tuple[int, int]
    rows: Indices
    columns: Indices
    coefficients: HostArray
    """A row of bytes for each term."""

    def transposed(self) -> "Terms":
        return Terms(self.shape[::-1], self.columns, self.rows, self.coefficients)


@dataclass(frozen=True)
class Csr:
    """A sparse matrix on the host, with the arrays of a `Matrix`. Errors call its coefficients `label`."""

    shape: tuple[int, int]
    coefficients: HostArray
    columns: Indices
    levels: Sequence[Indices]
    label: str

    @classmethod
    def of(cls, field: Field, terms: Terms, label: str) -> "Csr":
        require_length(len(terms.rows), field, label)
        for indices, bound in zip((terms.rows, terms.columns), terms.shape, strict=True):
            if len(indices) and indices.max() >= bound:
                raise InvalidInput(f"has a term outside its shape of {terms.shape}", "RANGE_OUT_OF_BOUNDS", label=label)
        is_sorted = bool((terms.rows[1:] >= terms.rows[:-1]).all())
        order = slice(None) if is_sorted else np.argsort(terms.rows, kind="stable")
        with ThreadPoolExecutor(1) as thread:  # for a large key, the copies take as long as the rest
            copies = thread.map(lambda array: np.ascontiguousarray(array[order]), (terms.coefficients, terms.columns))
            levels = _levels(np.bincount(terms.rows, minlength=terms.shape[0]).astype(np.uint32))
            coefficients, columns = copies
        return cls(terms.shape, coefficients, columns, levels, label)


@dataclass(frozen=True)
class Matrix:
    """A sparse matrix on the device in CSR form, with long rows cut into runs so that threads get equal work."""

    field: Field
    shape: tuple[int, int]
    coefficients: Buffer
    columns: Buffer
    levels: Sequence[Buffer]
    """Where the runs of each level start; see sparse.c. The last level's runs are the rows."""


class MatrixUpload:
    """Converts a matrix to CSR form in buffers of `sizes`. With `double_montgomery`, coefficients come times R^2."""

    def __init__(self, field: Field, terms: Terms, label: str, *, double_montgomery: bool = False) -> None:
        csr = Csr.of(field, terms, label)
        coefficients = HostBytes(csr.coefficients.reshape(-1))
        self._field = field
        self._shape = terms.shape
        self._double_montgomery = double_montgomery
        self._coefficients = upload(
            field, coefficients, Encoding.MONTGOMERY if double_montgomery else Encoding.LE, label
        )
        self._indices = [csr.columns, *csr.levels]
        self.sizes = [self._coefficients.nbytes, *(indices.nbytes for indices in self._indices)]

    def run(self, task: Task, buffers: Sequence[Buffer]) -> Matrix:
        coefficients, columns, *levels = buffers
        if count := self._coefficients.count:
            self._coefficients.compute(task, coefficients)
            if self._double_montgomery:
                drop_radix = task.kernels(FIELD_VECTORS.unit(self._field))["field_encode"]
                task.launch(drop_radix, count, values=coefficients, out=coefficients, count=count, layout=0)
        for target, indices in zip(buffers[1:], self._indices, strict=True):
            if indices.size:
                task.stream.upload(target, indices.view(np.uint8))
        return Matrix(self._field, self._shape, coefficients, columns, levels)


def _levels(lengths: Indices) -> list[Indices]:
    """Returns the CSR offsets of each level of runs, for rows of these lengths."""
    levels, starts = [], _starts(lengths)
    while lengths.max(initial=0) > RUN:
        lengths = (lengths + (RUN - 1)) // RUN
        first_runs = _starts(lengths)
        # Run k starts RUN terms later for each run before it in its row. Words that wrap around do no harm.
        offsets = np.repeat(starts - RUN * first_runs, np.append(lengths, np.uint32(1)))
        offsets += np.arange(len(offsets), dtype=np.uint32) * RUN
        levels.append(offsets)
        starts = first_runs
    return [*levels, starts]


def _starts(lengths: Indices) -> Indices:
    """Returns where each row starts, and then where the last one ends."""
    np.cumsum(lengths, dtype=np.uint32, out=(starts := np.zeros(len(lengths) + 1, np.uint32))[1:])
    return starts


class MatrixProducts:
    """The launches that multiply a matrix by each of `count` vectors, which lie end to end."""

    def __init__(self, matrix: Matrix, count: int) -> None:
        self._matrix = matrix
        self._count = count
        self._runs = [level.nbytes // 4 - 1 for level in matrix.levels]
        self.scratch_sizes = [count * runs * matrix.field.nbytes for runs in self._runs[:-1]]
        self.cost = count * matrix.columns.nbytes / 4 * product_cost(matrix.field)

    def run(self, task: Task, vectors: Buffer, out: Buffer, scratch: Sequence[Buffer]) -> None:
        kernels, matrix = task.kernels(SPARSE.unit(self._matrix.field)), self._matrix
        kernel, source, length = kernels["sparse_products"], vectors, matrix.shape[1]
        terms = {"columns": matrix.columns, "coefficients": matrix.coefficients}
        for starts, runs, target in zip(matrix.levels, self._runs, [*scratch, out], strict=True):
            count = self._count * runs
            task.launch(
                kernel, count, out=target, count=count, starts=starts, runs=runs, vectors=source, length=length, **terms
            )
            kernel, source, length, terms = kernels["sparse_sums"], target, runs, {}


def multiply(task: Task, matrix: Matrix, vector: Buffer, out: Buffer) -> None:
    """Queues the product of a matrix and one vector."""
    product = MatrixProducts(matrix, 1)
    product.run(task, vector, out, [*map(task.allocate, product.scratch_sizes)])
