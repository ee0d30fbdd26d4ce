"""The domain of a circuit's rows, and the cosets on which its quotient is computed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.ops.ntt import Domain, Ntt, twiddles
from proofmill_kernels.ops.plonk.columns import Remainders
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import CallBudget, Engine

SPARE = 3
"""Every polynomial has room for this many more coefficients than there are rows, which blinding takes."""


def coset_count(size: int) -> int:
    """Returns how many cosets of `size` rows have more points than the quotient has coefficients, 3 size + 6."""
    return 4 if size >= 8 else 8


@dataclass(frozen=True)
class Rows:
    """The transforms between a circuit's polynomials and their values on the rows or on cosets of those."""

    domain: Domain
    extended: Domain
    """The domain that the cosets make up, but for a shift by the field's generator."""
    twiddles: Buffer
    traits: Traits

    @property
    def shifts(self) -> list[int]:
        """The shift of each coset, in the order in which bit reversal leaves them."""
        field, bits = self.domain.field, self.extended.bits - self.domain.bits
        exponents = (int(f"{coset:0{bits}b}"[::-1], 2) for coset in range(1 << bits))
        return [self._generator * self.extended.root**exponent % field.modulus for exponent in exponents]

    def interpolate(self, values: Expression) -> Expression:
        """Returns the coefficients of the polynomial that has these values on the rows."""
        return Ntt(values, 1, self.domain, self.twiddles, self.traits, inverse=True)

    def on_coset(self, polynomials: Expression, shift: int) -> Expression:
        """Returns the bit-reversed values on a coset of polynomials that lie end to end."""
        size = 1 << self.domain.bits
        columns = polynomials.count // (size + SPARE)
        reduced = Remainders(polynomials, columns, size, pow(shift, size, self.domain.field.modulus))
        return Ntt(reduced, columns, self.domain, self.twiddles, self.traits, coset=shift, reversed_output=True)

    def interpolate_cosets(self, values: Expression) -> Expression:
        """Returns the coefficients of the polynomial that has these bit-reversed values on one coset after another."""
        shift = self._generator
        return Ntt(values, 1, self.extended, self.twiddles, self.traits, inverse=True, coset=shift, reversed_input=True)

    @property
    def _generator(self) -> int:
        assert self.domain.field.generator is not None
        return self.domain.field.generator


@contextmanager
def rows_of(engine: Engine, field: Field, size: int, budget: CallBudget) -> Iterator[Rows]:
    """Yields the transforms for so many rows, whose twiddles are held inside the block."""
    extended = Domain.of(field, coset_count(size) * size)
    with twiddles(engine, extended, budget) as table:
        yield Rows(Domain.of(field, size), extended, table, engine.traits)
