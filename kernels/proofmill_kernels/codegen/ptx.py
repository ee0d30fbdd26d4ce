"""The generator of Montgomery arithmetic in PTX: the routines of arithmetic_portable.h, unrolled for one modulus.

The wide multiplier is what bounds every kernel that uses this code, so each routine is arranged to use it least. Any
other instruction still delays it by a cycle.
"""

from collections.abc import Sequence
from functools import cache

from proofmill_kernels.codegen.accumulator import Accumulator
from proofmill_kernels.codegen.assembly import Assembly, Word, chained
from proofmill_kernels.codegen.prelude import split_words
from proofmill_kernels.params import Field


def suits(field: Field) -> bool:
    """Returns whether the field gains from PTX. One- and two-word fields have no carry chains worth writing by hand."""
    return field.words > 2


def can_be_lazy(field: Field) -> bool:
    """Returns whether the words have room for a b + c d with operands up to twice the modulus."""
    return 5 * field.modulus < field.radix


@cache
def header(field: Field, nonresidue: int | None) -> str:
    """Returns the C functions for a field, and for its quadratic extension if there is a `nonresidue`."""
    strict = Routines(field, nonresidue, is_lazy=False).text()
    if not can_be_lazy(field):
        return strict
    lazy = Routines(field, nonresidue, is_lazy=True).text()
    return f"#if defined(LAZY_REDUCTION)\n#define IS_LAZY\n{lazy}#else\n{strict}#endif\n"


class Routines:
    """The routines of one field. Operands and results lie below `bound`: the modulus, or if they are lazy twice that.

    A Montgomery product is below twice the modulus by itself, so a lazy one needs no final subtraction.
    """

    def __init__(self, field: Field, nonresidue: int | None, *, is_lazy: bool) -> None:
        self.bound = field.modulus * (2 if is_lazy else 1)
        self._field, self._nonresidue, self._n = field, nonresidue, field.words
        self._modulus = split_words(field.modulus, field.words)
        self._bound = split_words(self.bound, field.words)

    def by_name(self) -> dict[str, Assembly]:
        written = {
            "fe_add": self._add(),
            "fe_sub": self._subtract(),
            "fe_complement": self._complement(),
            "fe_mul": self._dot("ab"),
            "fe_square": self._square(),
        }
        if 2 * self.bound + self._field.modulus < self._field.radix:
            written["fe_dot2"] = self._dot("abcd")
        if self.bound > self._field.modulus:
            written["fe_reduce"] = self._to_strict()
        if self._nonresidue is not None:
            written["fe_mul_complex"] = self._complex_product(-self._nonresidue)
        return written

    def text(self) -> str:
        written = self.by_name()
        text = "".join(code.function(name) for name, code in written.items())
        if "fe_dot2" not in written:
            text += "INLINE fe fe_dot2(fe a, fe b, fe c, fe d) { return fe_add(fe_mul(a, b), fe_mul(c, d)); }\n"
        return text

    def _add(self) -> Assembly:
        code = Assembly(self._n, "ab")
        code.result = self._below_bound(code, code.chain("add", *code.inputs()), 2 * self.bound)
        return code

    def _subtract(self) -> Assembly:
        code = Assembly(self._n, "ab")
        a, b = code.inputs()
        *code.result, borrow = code.chain("sub", [*a, 0], b)
        code.add_if(borrow, code.result, self._bound)
        return code

    def _complement(self) -> Assembly:
        code = Assembly(self._n, "a")
        code.result = code.chain("sub", self._bound, *code.inputs())
        return code

    def _to_strict(self) -> Assembly:
        code = Assembly(self._n, "a")
        code.result = _subtract_if_above(code, code.inputs()[0], self._modulus)
        return code

    def _dot(self, operands: str) -> Assembly:
        """Builds the Montgomery product a b, or a b + c d with one reduction."""
        code = Assembly(n := self._n, operands)
        factors = code.inputs()
        total = Accumulator(code)
        for position in range(n):
            for left, right in zip(factors[0::2], factors[1::2], strict=True):
                total.add_row(right[position], left, position)
            total.cancel_word(position, self._modulus)
        limit = self._reduced_limit(len(factors) // 2 * self.bound**2)
        code.result = self._below_bound(code, total.total(n, 2 * n), limit)
        return code

    def _square(self) -> Assembly:
        """Builds the Montgomery square. Cross products are made once and doubled: n (n + 1) / 2 products, not n^2."""
        code = Assembly(n := self._n, "a")
        (a,) = code.inputs()
        crossed = Accumulator(code)
        for i in range(n - 1):
            crossed.add_row(a[i], a[i + 1 :], 2 * i + 1)
        half = crossed.total(0, 2 * n)
        doubled = [code.emit("shf.l.wrap.b32", below, word, 1) for below, word in zip([0, *half], half, strict=False)]
        wide = [
            code.emit(
                chained(f"mad.{('lo', 'hi')[i % 2]}", carry_in=i > 0, carry_out=i < 2 * n - 1), *[a[i // 2]] * 2, word
            )
            for i, word in enumerate(doubled)
        ]
        code.result = self._reduce(code, wide, self.bound**2)
        return code

    def _complex_product(self, k: int) -> Assembly:
        """Builds (a + b u)(c + d u) for u^2 = -k by Karatsuba's method: three wide products, but two reductions."""
        code = Assembly(n := self._n, "abcd")
        a, b, c, d = code.inputs()
        low, high = self._wide_product(code, a, c), self._wide_product(code, b, d)
        both = self._wide_product(code, code.chain("add", a, b), code.chain("add", c, d))
        imaginary = code.chain("sub", code.chain("sub", both, low), high)
        # A multiple of the modulus that keeps the real part positive, and whose lower words are zero.
        shift = 32 * (n - 1)
        offset = ((k * self.bound**2 // self._field.modulus >> shift) + 1) * self._field.modulus
        real = low[: n - 1] + code.chain("add", low[n - 1 :], split_words(offset, n + 1))
        for _ in range(k):
            real = code.chain("sub", real, high)
        code.result = self._reduce(code, real, self.bound**2 + (offset << shift))
        code.result += self._reduce(code, imaginary, 2 * self.bound**2)
        return code

    def _wide_product(self, code: Assembly, a: Sequence[Word], b: Sequence[Word]) -> list[Word]:
        product = Accumulator(code)
        for position, word in enumerate(b):
            product.add_row(word, a, position)
        return product.total(0, 2 * self._n)

    def _reduce(self, code: Assembly, wide: Sequence[Word], most: int) -> list[Word]:
        """Emits the Montgomery reduction wide / R of a value up to `most`."""
        low = Accumulator(code, wide[: (n := self._n)])
        for position in range(n):
            low.cancel_word(position, self._modulus)
        return self._below_bound(code, code.chain("add", low.total(n, 2 * n), wide[n:]), self._reduced_limit(most))

    def _reduced_limit(self, most: int) -> int:
        """Returns a number above the Montgomery reduction of any value up to `most`."""
        return most // self._field.radix + self._field.modulus + 1

    def _below_bound(self, code: Assembly, value: list[Word], limit: int) -> list[Word]:
        """Brings a value below `limit` to below the bound, by a conditional subtraction if it may need one."""
        if limit <= self.bound:
            return value
        assert limit <= 2 * self.bound <= self._field.radix
        return _subtract_if_above(code, value, self._bound)


def _subtract_if_above(code: Assembly, value: Sequence[Word], amount: Sequence[int]) -> list[Word]:
    *lowered, borrow = code.chain("sub", [*value, 0], amount)
    return [code.emit("slct.u32.s32", less, same, borrow) for less, same in zip(lowered, value, strict=True)]
