"""Computes the quotient polynomial, whose values or coefficients are the scalars of the MSM over the H bases."""

from collections.abc import Sequence

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Ntt
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.ops.field import FIELD_VECTORS
from proofmill_kernels.ops.groth16.key import ProvingKey, Reduction
from proofmill_kernels.ops.ntt import NttPasses, Powers, constants
from proofmill_kernels.ops.ntt.passes import NTT
from proofmill_kernels.ops.sparse import SPARSE, MatrixProducts
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES
from proofmill_kernels.runtime import Task

GROTH16 = Source.beside(
    __name__, "groth16.c", subjects=[curve.g1.scalar for curve in CURVES.values()], self_test="elementwise_steps"
)

_INVERSE = Ntt.UPWARD | Ntt.INVERSE
# Each NTT of a reduction, with the number of the columns A, B and C that it transforms.
_TRANSFORMS = {
    Reduction.CIRCOM: [(_INVERSE, 3), (Ntt.ODD_COSET, 3)],
    Reduction.LIBSNARK: [(_INVERSE, 3), (Ntt.ODD_COSET, 2), (_INVERSE | Ntt.ODD_COSET, 1)],
}


class Quotient:
    """The launches that compute the scalars of the H bases for each of `count` witnesses, by six NTTs.

    circom's reduction wants A B - C at the odd points of the key's domain. libsnark's wants the coefficients of h,
    where A B = C + h (X^n - 1). X^n is -1 at the odd points, so A B interpolates to C - 2 h there, and C can stay put.

    An inverse NTT is Gentleman-Sande and a forward one Cooley-Tukey, so no bit reversal lies between them, and the
    coset is only a choice of twiddles. The inverse ones leave their factor 1 / n to the last kernel.
    """

    def __init__(self, key: ProvingKey, count: int, traits: Traits, *, makes_twiddles: bool) -> None:
        self._field = field = key.domain.field
        self._bits = key.domain.bits - 1
        self._count = count << self._bits
        self._products = MatrixProducts(key.matrix, count)
        self._is_circoms = key.header.reduction is Reduction.CIRCOM
        exponents = [self._bits] if self._is_circoms else [2 * self._bits, self._bits + 1]
        self._scales = constants(field, [pow(2, -exponent, field.modulus) for exponent in exponents])
        self._transforms = [
            NttPasses(field, self._bits, columns * self._count, flags, traits)
            for flags, columns in _TRANSFORMS[key.header.reduction]
        ]
        self._powers = Powers(field, self._bits, key.domain.root, reverse=True)
        own_twiddles = [self._powers.nbytes, *self._powers.scratch_sizes()] if makes_twiddles else [0, 0]
        nbytes = self._count * field.nbytes
        self.scratch_sizes = [2 * nbytes, 3 * nbytes, self._scales.nbytes, *own_twiddles, *self._products.scratch_sizes]
        self.units = [source.unit(field) for source in (GROTH16, SPARSE, NTT, FIELD_VECTORS)]
        self.cost = self._products.cost + 3 * self._bits * self._count * product_cost(field)

    def run(self, task: Task, signals: Buffer, out: Buffer, twiddles: Buffer | None, scratch: Sequence[Buffer]) -> None:
        """Queues the launches. `twiddles` are those of the key's domain, and `out` may overlap `signals`."""
        rows, columns, scales, own_twiddles, factors, *sums = scratch
        kernels, count, bits = task.kernels(GROTH16.unit(self._field)), self._count, self._bits
        if twiddles is None:
            self._powers.compute(task, twiddles := own_twiddles, factors)
        task.upload_constant(scales, self._scales)
        self._products.run(task, signals, rows, sums)
        task.launch(kernels["groth16_columns"], count, rows=rows, columns=columns, count=count, size_bits=bits)
        for transform in self._transforms[:2]:
            transform.run(task, (columns, columns, columns), twiddles)
        if self._is_circoms:
            last = kernels["groth16_quotient"]
            task.launch(last, count, columns=columns, out=out, count=count, size_bits=bits, scale=scales)
        else:
            multiply, b = task.kernels(FIELD_VECTORS.unit(self._field))["field_mul"], columns.view(columns.nbytes // 3)
            task.launch(multiply, count, out=columns, count=count, a=columns, a_step=1, b=b, b_step=1)
            self._transforms[2].run(task, (columns, columns, columns), twiddles)
            task.launch(kernels["groth16_coefficients"], count, columns=columns, out=out, count=count, factors=scales)
