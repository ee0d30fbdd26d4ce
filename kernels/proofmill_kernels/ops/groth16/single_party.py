"""A single-party trusted setup for Groth16. Whoever runs it could forge proofs, so its keys are for development."""

import secrets
from collections.abc import Sequence

from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.ops.field import LinearCombination
from proofmill_kernels.ops.groth16.key import double_domain
from proofmill_kernels.ops.groth16.setup import Circuit, KeyParts, Setup
from proofmill_kernels.ops.multiples import FixedBase
from proofmill_kernels.ops.ntt import Ntt, Powers, twiddles
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.sparse import MatrixUpload, Terms, multiply
from proofmill_kernels.ops.vectors import Expression, Resident, Vector
from proofmill_kernels.params import Field, Group
from proofmill_kernels.runtime import CallBudget, Engine, Task


class SinglePartySetup(Setup):
    """A setup that draws the secrets tau, alpha, beta and delta itself."""

    def __init__(self, engine: Engine, circuit: Circuit, generators: tuple[bytes, bytes], budget: CallBudget) -> None:
        super().__init__(engine, circuit, generators, budget)
        self._domain, r = double_domain(circuit.curve, circuit.domain_size), self._field.modulus
        self._tau, self._alpha, self._beta, self._delta = (1 + secrets.randbelow(r - 1) for _ in range(4))

    def fill(self, key: KeyParts) -> None:
        self._header(key)
        self._by_signal(key)
        self._quotient_basis(key.h)
        key.circuit_hash.fill(0)

    def _header(self, key: KeyParts) -> None:
        g1, g2 = self._circuit.curve.g1, self._circuit.curve.g2
        for group, numbers, target in [
            (g1, [self._alpha, self._beta], key.alpha1_beta1),
            (g2, [self._beta, 1], key.beta2_gamma2),
            (g1, [self._delta], key.delta1),
            (g2, [self._delta], key.delta2),
        ]:
            self._multiples(group, self._keep(self._elements(*numbers)), target)

    def _by_signal(self, key: KeyParts) -> None:
        """Fills the sections that have a point for each signal, from the QAP's polynomials at tau."""
        circuit, g1, public = self._circuit, self._circuit.curve.g1, self._circuit.public + 1
        lagrange = self._interpolated(self._tau, 1)
        polynomials = [self._keep(_TransposedProduct(self._field, terms, lagrange)) for terms in circuit.matrices]
        self._multiples(g1, polynomials[0], key.a)
        self._multiples(g1, polynomials[1], key.b1)
        self._multiples(circuit.curve.g2, polynomials[1], key.b2)
        for divisor, start, count, target in (1, 0, public, key.ic), (self._delta, public, None, key.c):
            weights = [weight * pow(divisor, -1, self._field.modulus) for weight in (self._beta, self._alpha, 1)]
            parts = [Resident(vector, start, count) for vector in polynomials]
            self._multiples(g1, self._keep(LinearCombination(self._elements(*weights), parts)), target)

    def _quotient_basis(self, h: HostArray) -> None:
        """Fills the H bases: the double domain's Lagrange polynomials of the odd points, at tau, over delta."""
        r, size = self._field.modulus, self._circuit.domain_size
        scale = (1 - pow(self._tau, size, r)) * pow(2 * self._delta, -1, r)
        self._multiples(self._circuit.curve.g1, self._interpolated(self._tau * pow(self._domain.root, -1, r), scale), h)

    def _interpolated(self, base: int, scale: int) -> Vector:
        """Returns `scale` times each Lagrange polynomial at `base`, by an inverse NTT of the powers of `base`."""
        domain, r = self._domain.subdomain(self._domain.bits - 1), self._field.modulus
        with twiddles(self._engine, domain, self._budget) as table:
            powers = Powers(self._field, domain.bits, base % r, scale % r)
            return self._keep(Ntt(powers, 1, domain, table, self._engine.traits, inverse=True))

    def _multiples(self, group: Group, scalars: Vector, target: HostArray) -> None:
        engine, factors = self._engine, Scalars.resident(self._field, Resident(scalars))
        self._write(FixedBase(self._generators[group], factors, engine.traits, engine.scratch_bytes), target)


class _TransposedProduct(Expression):
    """An expression for a matrix's transpose times a vector. The matrix is uploaded for this one use."""

    def __init__(self, field: Field, terms: Terms, vector: Vector) -> None:
        super().__init__(field, terms.shape[1])
        self._matrix = MatrixUpload(field, terms.transposed(), "coefficients")
        self._vector = Resident(vector)
        # A level has a word for each run, and its sums take an element.
        self._sums = [size // 4 * field.nbytes for size in self._matrix.sizes[2:]]

    def peak_bytes(self) -> int:
        return super().peak_bytes() + sum(map(footprint, self._sums))

    def scratch_sizes(self) -> Sequence[int]:
        return self._matrix.sizes

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        multiply(task, self._matrix.run(task, buffers), self._vector.run(task), out)
