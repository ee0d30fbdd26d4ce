"""The Groth16 setup that starts a ceremony's second phase. It draws no secret: gamma and delta are 1."""

import numpy as np

from proofmill_kernels.ops.groth16.circuit_hash import CircuitHash
from proofmill_kernels.ops.groth16.powers_of_tau import PowersOfTau
from proofmill_kernels.ops.groth16.setup import Circuit, KeyParts, Setup
from proofmill_kernels.ops.sparse import Csr, PointProducts
from proofmill_kernels.ops.vectors import Expression, Joined, Resident, kept
from proofmill_kernels.runtime import CallBudget, Engine


class PtauSetup(Setup):
    """A setup from powers of tau, whose key is that of `snarkjs groth16 setup`.

    A signal's polynomial at tau is its column of a matrix times the Lagrange polynomials at tau, which the first phase
    gives as points.
    """

    def __init__(
        self, engine: Engine, circuit: Circuit, generators: tuple[bytes, bytes], budget: CallBudget, ptau: PowersOfTau
    ) -> None:
        super().__init__(engine, circuit, generators, budget)
        self._ptau = ptau

    def fill(self, key: KeyParts) -> None:
        ptau, (g1, g2) = self._ptau, self._generators.values()
        self._write(Joined([ptau.points("alpha_g1"), ptau.points("beta_g1")]), key.alpha1_beta1)
        self._write(Joined([ptau.points("beta_g2"), g2]), key.beta2_gamma2)
        self._write(g1, key.delta1)
        self._write(g2, key.delta2)
        self._write(ptau.points("odd_lagrange_g1"), key.h)
        self._by_signal(key)
        digest = CircuitHash(self._engine, self._circuit.curve, self._budget).of(key, ptau)
        key.circuit_hash[:] = np.frombuffer(digest, np.uint8)

    def _by_signal(self, key: KeyParts) -> None:
        """Fills the sections that have a point for each signal."""
        ptau, public = self._ptau, self._circuit.public + 1
        a, b, c = (Csr.of(self._field, terms.transposed(), "coefficients") for terms in self._circuit.matrices)

        def products(*pairs: tuple[Csr, Expression]) -> Expression:
            return PointProducts(pairs, self._engine.scratch_bytes)

        self._write(products((b, ptau.points("lagrange_g2"))), key.b2)
        lagrange = Resident(self._keep(ptau.points("lagrange_g1")))
        self._write(products((a, lagrange)), key.a)
        self._write(products((b, lagrange)), key.b1)
        combined = products((a, ptau.points("beta_lagrange_g1")), (b, ptau.points("alpha_lagrange_g1")), (c, lagrange))
        with kept(self._engine, combined, self._budget) as points:
            self._write(points.slice(0, public), key.ic)
            self._write(points.slice(public, points.count - public), key.c)
