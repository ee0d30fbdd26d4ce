"""Launches plonk.c, whose kernels are expressions over columns of field elements."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.ntt import constants
from proofmill_kernels.ops.vectors import Expression, RawUpload, Window, product_cost
from proofmill_kernels.params import CURVES, Field
from proofmill_kernels.runtime import Task

PLONK = Source.beside(
    __name__, "plonk.c", subjects=[curve.g1.scalar for curve in CURVES.values()], self_test="elementwise_steps"
)

WIRES = 3


def elements(field: Field, values: Sequence[int]) -> Expression:
    """Returns an expression for a few integers of the host."""
    return RawUpload(field, constants(field, values).tobytes())


def _field_of(values: Expression) -> Field:
    assert isinstance(values.subject, Field)
    return values.subject


class SparseColumn(NamedTuple):
    """The values in some rows of a column, whose other rows are zero."""

    rows: NDArray[np.uint32]
    values: Expression

    @classmethod
    def of(cls, field: Field, values: Mapping[int, int]) -> "SparseColumn":
        return cls(np.array([*values], np.uint32), elements(field, [*values.values()]))

    def require_valid(self, size: int, label: str) -> None:
        """Raises unless there is a value for each row, and the rows rise and lie below `size`."""
        rows = self.rows
        if len(rows) != self.values.count:
            raise InvalidInput(f"has {len(rows):,} rows and {self.values.count:,} values", "WRONG_LENGTH", label=label)
        for is_wrong, problem in (
            (rows >= size, f"is not among the key's {size:,} rows"),
            (np.append(False, rows[1:] <= rows[:-1]), "is not above the one before it"),
        ):
            if is_wrong.any():
                raise InvalidInput(problem, "RANGE_OUT_OF_BOUNDS", int(is_wrong.argmax()), label=f"{label}.rows")

    def dense(self, size: int) -> Expression:
        return Patched(RawUpload(self.values.subject, b""), size, self)


class _Step(Expression):
    """An expression that one launch of plonk.c completes."""

    subject: Field

    def _launch(self, task: Task, name: str, items: int, /, **arguments: Argument) -> None:
        task.launch(task.kernels(PLONK.unit(self.subject))[name], items, **arguments)


class Patched(_Step):
    """An expression that pads a column with zeros to `count` rows, and adds a sparse one to it."""

    def __init__(self, column: Expression, count: int, patch: SparseColumn) -> None:
        super().__init__(column.subject, count, [column, patch.values])
        self._padding, self._rows = Window(column, 0, count), patch.rows

    def scratch_sizes(self) -> Sequence[int]:
        return [self._rows.nbytes]

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        column, values, rows = buffers
        self._padding.compute(task, out, column)
        if count := len(self._rows):
            task.upload_constant(rows, self._rows.view(np.uint8))
            self._launch(task, "add_at_rows", count, column=out, rows=rows, values=values, count=count)


class Remainders(_Step):
    """An expression that reduces polynomials modulo X^size - c, which keeps their values wherever X^size is c."""

    def __init__(self, polynomials: Expression, columns: int, size: int, c: int) -> None:
        field = _field_of(polynomials)
        super().__init__(field, columns * size, [polynomials, elements(field, [c])])
        self._shape = {"length": polynomials.count // columns, "size_bits": size.bit_length() - 1}

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        (polynomials, c), count = buffers, self.count
        self._launch(
            task, "reduce_polynomials", count, polynomials=polynomials, c=c, out=out, count=count, **self._shape
        )


class Permutation(NamedTuple):
    """The challenges of the permutation argument."""

    beta: int
    gamma: int

    def on_coset(self, field: Field, shift: int) -> list[int]:
        """Returns the `permutation_challenges` of plonk.c."""
        assert field.generator is not None
        return [self.beta, self.gamma, *(self.beta * field.generator**k * shift for k in range(WIRES))]


class PermutationFactors(_Step):
    """An expression for the denominators of the grand product's steps or, with no `sigmas`, their numerators."""

    def __init__(self, wires: Expression, sigmas: Expression | None, twiddles: Buffer, challenges: Permutation) -> None:
        field = _field_of(wires)
        inputs = [wires, elements(field, challenges.on_coset(field, 1)), *([sigmas] if sigmas else [])]
        super().__init__(field, wires.count // WIRES, inputs)
        self._twiddles = twiddles

    def cost_each(self) -> float:
        return 2 * WIRES * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        wires, challenges, *sigmas = buffers
        self._launch(
            task,
            "permutation_factors",
            self.count,
            wires=wires,
            sigmas=sigmas[0] if sigmas else None,
            twiddles=self._twiddles,
            challenges=challenges,
            out=out,
            size_bits=self.count.bit_length() - 1,
        )


class CosetQuotient(_Step):
    """An expression for the quotient's values on the coset of `shift`, from those of the key and of the proof there."""

    def __init__(
        self,
        key: Expression,
        proof: Expression,
        *,
        size: int,
        commitments: int,
        twiddles: Buffer,
        shift: int,
        permutation: Permutation,
        alpha: int,
    ) -> None:
        field = _field_of(key)
        inverse_vanishing = pow(pow(shift, size, field.modulus) - 1, -1, field.modulus)
        challenges = elements(field, [*permutation.on_coset(field, shift), alpha, inverse_vanishing])
        super().__init__(field, size, [key, proof, challenges])
        self._commitments, self._twiddles = commitments, twiddles

    def cost_each(self) -> float:
        return (20 + self._commitments) * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        key, proof, challenges = buffers
        self._launch(
            task,
            "plonk_quotient",
            self.count,
            key=key,
            proof=proof,
            commitments=self._commitments,
            twiddles=self._twiddles,
            challenges=challenges,
            out=out,
            size_bits=self.count.bit_length() - 1,
        )
