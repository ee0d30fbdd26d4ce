"""Defines the NTT as an expression, with cosets, zero padding, and natural or bit-reversed order on either side."""

from collections.abc import Sequence
from functools import cached_property

from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.ops.ntt.domain import Domain
from proofmill_kernels.ops.ntt.passes import NttPasses
from proofmill_kernels.ops.ntt.powers import Scaling
from proofmill_kernels.ops.vectors import Expression, product_cost
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Shape, Task


class Ntt(Expression):
    """An NTT or inverse NTT, between coefficients and the values at coset * root^i. It takes n log2(n) / 2 products.

    Several columns may lie end to end. Columns of coefficients in natural order may be shorter than the domain. `table`
    has the domain's twiddles.
    """

    subject: Field

    def __init__(
        self,
        values: Expression,
        columns: int,
        domain: Domain,
        table: Buffer,
        traits: Traits,
        *,
        inverse: bool = False,
        coset: int = 1,
        reversed_input: bool = False,
        reversed_output: bool = False,
    ) -> None:
        field, bits, p = domain.field, domain.bits, domain.field.modulus
        require_length(columns << bits, field, "the NTT's result")
        if not 0 < coset < p:
            raise InvalidInput(f"a coset's shift is a non-zero element of {field.name}", "VALUE_OUT_OF_RANGE")
        self._table = table
        self._source_bits = (values.count // columns).bit_length() - 1
        flags = Flag.UPWARD if reversed_input else Flag(0)
        if reversed_input == reversed_output:
            flags |= Flag.REVERSE_OUTPUT
        if inverse:
            flags |= Flag.INVERSE | Flag.SCALE_OUTPUT
        elif coset != 1:
            flags |= Flag.SCALE_INPUT

        super().__init__(field, columns << bits, [values])
        self._bits, self._flags, self._coset, self._traits = bits, flags, coset, traits

    def own_shape(self) -> Shape:
        return Shape((self._bits, self._flags, self._coset), resident=[self._table])

    def scratch_sizes(self) -> Sequence[int]:
        return [self.nbytes * self._needs_work_buffer, self._scaling.nbytes if self._scaling else 0]

    def cost_each(self) -> float:
        return self._bits / 2 * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        source, work, space = buffers
        factors, split = (self._scaling.fill(task, space), self._scaling.split) if self._scaling else (None, 0)
        places = source, work if self._needs_work_buffer else out, out
        self._transform.run(task, places, self._table, source_bits=self._source_bits, factors=factors, split=split)

    @cached_property
    def _transform(self) -> NttPasses:
        return NttPasses(self.subject, self._bits, self.count, self._flags, self._traits)

    @cached_property
    def _scaling(self) -> Scaling | None:
        field, bits, coset = self.subject, self._bits, self._coset
        if Flag.INVERSE in self._flags:
            return Scaling(field, bits, pow(coset, -1, field.modulus), pow(2, -bits, field.modulus))
        return Scaling(field, bits, coset, 1) if coset != 1 else None

    @property
    def _needs_work_buffer(self) -> bool:
        return Flag.REVERSE_OUTPUT in self._flags and len(self._transform.passes) > 1


def column_length(values: Expression, columns: int) -> int:
    if values.count % columns:
        raise InvalidInput(f"{values.count:,} elements do not make {columns:,} columns of equal length", "WRONG_LENGTH")
    return values.count // columns
