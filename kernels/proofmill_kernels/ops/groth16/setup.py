"""A single-party trusted setup for Groth16. Whoever runs it could forge proofs, so its keys are for development."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import Elementwise, LinearCombination
from proofmill_kernels.ops.groth16.key import double_domain
from proofmill_kernels.ops.multiples import FixedBase
from proofmill_kernels.ops.ntt import Ntt, Powers, twiddles
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.sparse import MatrixUpload, Terms, multiply
from proofmill_kernels.ops.transfer import Download, download, upload
from proofmill_kernels.ops.vectors import Expression, Keep, Resident, Vector
from proofmill_kernels.params import Curve, Field, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Task

_COEFFICIENTS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Circuit:
    """A rank-1 constraint system (R1CS), with its sizes."""

    curve: Curve
    signals: int
    public: int
    domain_size: int
    matrices: Sequence[Terms]
    """A, with a row for each public signal added, then B and C. Coefficients are plain."""


class Setup(ExitStack):
    """A trusted setup in progress, which holds the secrets tau, alpha, beta and delta.

    Each method fills a part of the key with points in Montgomery form. Closing frees memory, but wipes nothing.
    """

    def __init__(self, engine: Engine, circuit: Circuit, generators: tuple[bytes, bytes], budget: CallBudget) -> None:
        super().__init__()
        self._engine = engine
        self._circuit = circuit
        self._budget = budget
        self._field = field = circuit.curve.g1.scalar
        self._generators = dict(zip((circuit.curve.g1, circuit.curve.g2), generators, strict=True))
        self._domain = double_domain(circuit.curve, circuit.domain_size)
        self._tau, self._alpha, self._beta, self._delta = (1 + secrets.randbelow(field.modulus - 1) for _ in range(4))

    def header(self, alpha1_beta1: HostArray, beta2_gamma2: HostArray, delta1: HostArray, delta2: HostArray) -> None:
        g1, g2 = self._circuit.curve.g1, self._circuit.curve.g2
        for group, numbers, target in [
            (g1, [self._alpha, self._beta], alpha1_beta1),
            (g2, [self._beta, 1], beta2_gamma2),
            (g1, [self._delta], delta1),
            (g2, [self._delta], delta2),
        ]:
            self._multiples(group, self._keep(self._elements(*numbers)), target)

    def by_signal(self, a: HostArray, b1: HostArray, b2: HostArray, ic: HostArray, c: HostArray) -> None:
        """Fills the sections that have a point for each signal, from the QAP's polynomials at tau."""
        circuit, g1 = self._circuit, self._circuit.curve.g1
        lagrange = self._interpolated(self._tau, 1)
        polynomials = [self._keep(_TransposedProduct(self._field, terms, lagrange)) for terms in circuit.matrices]
        self._multiples(g1, polynomials[0], a)
        self._multiples(g1, polynomials[1], b1)
        self._multiples(circuit.curve.g2, polynomials[1], b2)
        for divisor, start, count, target in (1, 0, circuit.public + 1, ic), (self._delta, circuit.public + 1, None, c):
            weights = [weight * pow(divisor, -1, self._field.modulus) for weight in (self._beta, self._alpha, 1)]
            parts = [Resident(vector, start, count) for vector in polynomials]
            self._multiples(g1, self._keep(LinearCombination(self._elements(*weights), parts)), target)

    def quotient_basis(self, h: HostArray) -> None:
        """Fills the H bases: the double domain's Lagrange polynomials of the odd points, at tau, over delta."""
        r, size = self._field.modulus, self._circuit.domain_size
        scale = (1 - pow(self._tau, size, r)) * pow(2 * self._delta, -1, r)
        self._multiples(self._circuit.curve.g1, self._interpolated(self._tau * pow(self._domain.root, -1, r), scale), h)

    def with_two_radices(self, plain: HostArray, target: HostArray) -> None:
        """Multiplies coefficients by R^2, as a .zkey file stores them. Both arrays have a row for each."""
        for start in range(0, len(plain), _COEFFICIENTS_AT_ONCE):
            part = np.ascontiguousarray(plain[start : start + _COEFFICIENTS_AT_ONCE])
            values = upload(self._field, HostBytes(part.reshape(-1)), Encoding.LE, "coefficients")
            scaled = Elementwise("mul", values, self._elements(self._field.radix))
            encoded = download(self._engine, scaled, Encoding.MONTGOMERY, self._budget)
            target[start : start + len(part)] = encoded.reshape(part.shape)

    def _interpolated(self, base: int, scale: int) -> Vector:
        """Returns `scale` times each Lagrange polynomial at `base`, by an inverse NTT of the powers of `base`."""
        domain, r = self._domain.subdomain(self._domain.bits - 1), self._field.modulus
        with twiddles(self._engine, domain, self._budget) as table:
            powers = Powers(self._field, domain.bits, base % r, scale % r)
            return self._keep(Ntt(powers, 1, domain, table, self._engine.traits, inverse=True))

    def _multiples(self, group: Group, scalars: Vector, target: HostArray) -> None:
        engine = self._engine
        base = upload(group, HostBytes.of(self._generators[group]), Encoding.LE, "the generator")
        points = FixedBase(base, Scalars.resident(self._field, Resident(scalars)), engine.traits, engine.scratch_bytes)
        engine.run(Download(points, Encoding.MONTGOMERY).into(target), self._budget)

    def _elements(self, *numbers: int) -> Expression:
        packed = self._field.pack(numbers)
        return upload(self._field, HostBytes.of(packed), Encoding.LE, "a constant")

    def _keep(self, values: Expression) -> Vector:
        vector = self._engine.run(Keep(values), self._budget)
        self.enter_context(vector.allocation)
        return vector


class _TransposedProduct(Expression):
    """An expression for a matrix's transpose times a vector. The matrix is uploaded for this one use."""

    def __init__(self, field: Field, terms: Terms, vector: Vector) -> None:
        super().__init__(field, terms.shape[1])
        transposed = Terms(terms.shape[::-1], terms.columns, terms.rows, terms.coefficients)
        self._matrix = MatrixUpload(field, transposed, "coefficients")
        self._vector = Resident(vector)
        # A level has a word for each run, and its sums take an element.
        self._sums = [size // 4 * field.nbytes for size in self._matrix.sizes[2:]]

    def peak_bytes(self) -> int:
        return super().peak_bytes() + sum(map(footprint, self._sums))

    def scratch_sizes(self) -> Sequence[int]:
        return self._matrix.sizes

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        multiply(task, self._matrix.run(task, buffers), self._vector.run(task), out)
