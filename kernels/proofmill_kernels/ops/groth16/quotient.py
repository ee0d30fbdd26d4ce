"""Computes the quotient polynomial's values, which are the scalars of the MSM over the H bases."""

from collections.abc import Sequence

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Ntt
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.ops.groth16.key import ProvingKey
from proofmill_kernels.ops.ntt import NttPasses, Powers, constants
from proofmill_kernels.ops.ntt.passes import NTT
from proofmill_kernels.ops.sparse import SPARSE, MatrixProducts
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES
from proofmill_kernels.runtime import Task

GROTH16 = Source.beside(
    __name__, "groth16.c", subjects=[curve.g1.scalar for curve in CURVES.values()], self_test="elementwise_steps"
)


class Quotient:
    """The launches that compute A B - C at the odd points of the key's domain, for each of `count` witnesses.

    They take three inverse and three forward NTTs. The inverse is Gentleman-Sande and the forward Cooley-Tukey, so no
    bit reversal lies between them, and the coset is only a choice of twiddles.
    """

    def __init__(self, key: ProvingKey, count: int, traits: Traits, *, makes_twiddles: bool) -> None:
        self._field = field = key.domain.field
        self._bits = key.domain.bits - 1
        self._count = count << self._bits
        self._products = MatrixProducts(key.matrix, count)
        self._scale = constants(field, [pow(2, -self._bits, field.modulus)])
        self._transforms = [
            NttPasses(field, self._bits, 3 * self._count, flags, traits)
            for flags in (Ntt.UPWARD | Ntt.INVERSE, Ntt.ODD_COSET)
        ]
        self._powers = Powers(field, self._bits, key.domain.root, reverse=True)
        own_twiddles = [self._powers.nbytes, *self._powers.scratch_sizes()] if makes_twiddles else [0, 0]
        nbytes = self._count * field.nbytes
        self.scratch_sizes = [2 * nbytes, 3 * nbytes, self._scale.nbytes, *own_twiddles, *self._products.scratch_sizes]
        self.units = [source.unit(field) for source in (GROTH16, SPARSE, NTT)]
        self.cost = self._products.cost + 3 * self._bits * self._count * product_cost(field)

    def run(self, task: Task, signals: Buffer, out: Buffer, twiddles: Buffer | None, scratch: Sequence[Buffer]) -> None:
        """Queues the launches. `twiddles` are those of the key's domain, and `out` may overlap `signals`."""
        rows, columns, scale, own_twiddles, factors, *sums = scratch
        kernels, count = task.kernels(GROTH16.unit(self._field)), self._count
        if twiddles is None:
            self._powers.compute(task, twiddles := own_twiddles, factors)
        task.upload_constant(scale, self._scale)
        self._products.run(task, signals, rows, sums)
        task.launch(kernels["groth16_columns"], count, rows=rows, columns=columns, count=count, size_bits=self._bits)
        for transform in self._transforms:
            transform.run(task, (columns, columns, columns), twiddles)
        task.launch(
            kernels["groth16_quotient"], count, columns=columns, out=out, count=count, size_bits=self._bits, scale=scale
        )
