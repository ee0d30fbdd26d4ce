"""Verifies Groth16 proofs, at four Miller loops and one final exponentiation each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.combination import Combinations
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.pairing import Pairings
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Expression, Keep
from proofmill_kernels.params import Curve, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes

EQUATION_FAILS = "the pairing equation does not hold"


class Proof(NamedTuple):
    """A Groth16 proof and its public signals, encoded little-endian."""

    a: bytes
    b: bytes
    c: bytes
    public: bytes


@dataclass(frozen=True)
class VerifyingKey:
    """A Groth16 verifying key, encoded little-endian."""

    curve: Curve
    alpha: bytes
    beta: bytes
    gamma: bytes
    delta: bytes
    ic: bytes

    @cached_property
    def negated(self) -> bytes:
        """The points -beta, -gamma and -delta."""
        half, field = self.curve.g2.nbytes // 2, self.curve.g2.base
        return b"".join(
            p[:half] + field.pack(-y for y in field.unpack(p[half:])) for p in (self.beta, self.gamma, self.delta)
        )

    @cached_property
    def montgomery_ic(self) -> bytes:
        return self.curve.g1.base.to_montgomery(self.ic)

    def check(self, engine: Engine, budget: CallBudget) -> None:
        """Raises unless the key's points are well-formed and in their subgroups. A key from a client needs this."""
        g1, g2 = self.curve.g1, self.curve.g2
        for group, name in (g1, "alpha"), (g2, "beta"), (g2, "gamma"), (g2, "delta"), (g1, "ic"):
            label = f"the verifying key's {name}"
            points = _points(group, getattr(self, name), label, Check.SUBGROUP)
            if points.count < 1 or (points.count > 1 and name != "ic"):
                raise InvalidInput(f"has {points.count:,} points", "WRONG_LENGTH", label=label)
            engine.run(Keep(points), budget).allocation.release()
        self.require_finite("the verifying key")

    def require_finite(self, label: str) -> None:
        """Raises if a point at infinity takes a term out of the equation.

        A key whose delta equals its gamma is forgeable too, but snarkjs starts keys so, and people develop with it.
        """
        for name in "alpha", "beta", "gamma", "delta":
            if not any(getattr(self, name)):
                message = f"{label}: its {name} is the point at infinity, so anyone could forge proofs; make a new key"
                raise InvalidInput(message, "DEGENERATE_SETUP")

    def require_shape(self, proof: Proof) -> None:
        g1, g2 = self.curve.g1, self.curve.g2
        if (len(proof.a), len(proof.b), len(proof.c)) != (g1.nbytes, g2.nbytes, g1.nbytes):
            raise InvalidInput(f"are not of the sizes of {self.curve.name}", "WRONG_LENGTH", label="the proof's points")
        if len(proof.public) != (wanted := len(self.ic) // g1.nbytes - 1) * g1.scalar.nbytes:
            given = len(proof.public) / g1.scalar.nbytes
            raise InvalidInput(f"there are {given:,g} public signals and the key needs {wanted:,}", "WRONG_LENGTH")

    def input_points(
        self, host: Engine, public: Sequence[bytes], budget: CallBudget, addends: Sequence[bytes] = ()
    ) -> list[bytes]:
        """Returns IC[0] + the sum of signal[i] * IC[i + 1] for each proof's public signals.

        With `addends`, each also gets one of those trusted points, which are in Montgomery form.
        """
        g1, ic = self.curve.g1, self.montgomery_ic
        rows = [(ic, [1, *g1.scalar.unpack(signals)]) for signals in public]
        if addends:
            rows = [(ic + addend, [*scalars, 1]) for (_, scalars), addend in zip(rows, addends, strict=True)]
        return host.run(Combinations(g1, rows), budget)

    def objections(
        self,
        engine: Engine,
        proofs: Sequence[Proof],
        inputs: Sequence[bytes],
        budget: CallBudget,
        check: Check = Check.SUBGROUP,
    ) -> list[str | None]:
        """Returns why each proof is invalid, or None. The proofs must have passed `require_shape`."""
        g1, g2, field = self.curve.g1, self.curve.g2, self.curve.g1.scalar

        # e(A, B) e(alpha, -beta) e(inputs, -gamma) e(C, -delta) = 1
        left = b"".join(p.a + self.alpha + x + p.c for p, x in zip(proofs, inputs, strict=True))
        right = b"".join(proof.b + self.negated for proof in proofs)
        pairs = _points(g1, left, "g1", check), _points(g2, right, "g2", check)
        results = engine.run(Pairings(self.curve, *pairs, np.full(len(proofs), 4)), budget)

        def objection(i: int) -> str | None:
            if any(number >= field.modulus for number in field.unpack(proofs[i].public)):
                return "a public signal is not below the field's modulus"
            if results.refused[i]:
                return "a point of the proof is not in its group"
            return None if results.is_one[i] else EQUATION_FAILS

        return [objection(i) for i in range(len(proofs))]


def _points(group: Group, data: bytes, label: str, check: Check) -> Expression:
    return upload(group, HostBytes.of(data), Encoding.LE, label, check)
