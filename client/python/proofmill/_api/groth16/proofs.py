"""Groth16 proofs and verifying keys, to and from snarkjs's JSON."""

import json
from dataclasses import dataclass, field
from typing import Any

from proofmill._values.execution import Execution
from proofmill._values.point import Coordinates
from proofmill.formats import snarkjs
from proofmill.formats.identify import malformed
from proofmill.formats.snarkjs import CURVE_NAMES, Document, JsonLike, spell_point


@dataclass(frozen=True)
class Proof:
    """A Groth16 proof (A, B, C), with the public signals that it proves."""

    a: Coordinates
    b: Coordinates
    c: Coordinates
    public_signals: tuple[int, ...]
    curve: str | None = None
    """The name of the curve, or None if the proof was read from JSON that names none."""
    execution: Execution | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_json(cls, proof: JsonLike, public: JsonLike) -> "Proof":
        """Reads proof.json and public.json, given their paths, their bytes, or what they parse to.

        A file that holds both a `proof` and its `pub_signals` or `publicSignals` may be given for either.
        """
        document = Document(proof, "proof", "pi_a")
        a, b, c = (
            document.point(document[name], degree, name) for name, degree in (("pi_a", 1), ("pi_b", 2), ("pi_c", 1))
        )
        return cls(a, b, c, snarkjs.public_signals(public), document.curve())

    def to_json(self) -> dict[str, Any]:
        """Returns the content of snarkjs's proof.json."""
        points = {"pi_a": spell_point(self.a, 1), "pi_b": spell_point(self.b, 2), "pi_c": spell_point(self.c, 1)}
        return {**points, "protocol": "groth16", **({"curve": CURVE_NAMES[self.curve]} if self.curve else {})}

    def public_json(self) -> list[str]:
        """Returns the content of snarkjs's public.json."""
        return [str(signal) for signal in self.public_signals]

    def to_calldata(self) -> str:
        """Returns the arguments of a Solidity verifier's `verifyProof`, as `snarkjs zkey export soliditycalldata` does.

        In brackets, the text is JSON.
        """

        def words(numbers: Any, separator: str = ", ") -> str:
            return f"[{separator.join(json.dumps(f'0x{int(number):064x}') for number in numbers)}]"

        a, b, c = spell_point(self.a, 1), spell_point(self.b, 2), spell_point(self.c, 1)
        # The EVM takes the imaginary half of a coordinate first.
        halves = f"[{words(b[0][::-1])},{words(b[1][::-1])}]"
        return ",".join([words(a[:2]), halves, words(c[:2]), words(self.public_signals, ",")])


@dataclass(frozen=True)
class VerifyingKey:
    """A Groth16 verifying key. `ic` has a point for the constant 1 and one for each public signal."""

    curve: str
    alpha: Coordinates
    beta: Coordinates
    gamma: Coordinates
    delta: Coordinates
    ic: tuple[Coordinates, ...]

    @classmethod
    def from_json(cls, key: JsonLike) -> "VerifyingKey":
        """Reads verification_key.json. If it names no curve, the size of its numbers decides."""
        document = Document(key, "verification key", "vk_alpha_1")
        names = "vk_alpha_1", "vk_beta_2", "vk_gamma_2", "vk_delta_2"
        alpha, beta, gamma, delta = (document.point(document[name], int(name[-1]), name) for name in names)
        if not isinstance(document["IC"], list) or not document["IC"]:
            raise malformed(document.label, "IC is missing, or is not a list of points")
        ic = tuple(document.point(point, 1, f"IC[{i}]") for i, point in enumerate(document["IC"]))
        if (
            document["nPublic"] is not None
            and snarkjs.number(document["nPublic"], document.label, "nPublic") != len(ic) - 1
        ):
            raise malformed(document.label, f"nPublic disagrees with the {len(ic):,} points of IC")
        is_wide = gamma is not None and max(*gamma[0], *gamma[1]) >> 256
        return cls(document.curve() or ("bls12-381" if is_wide else "bn254"), alpha, beta, gamma, delta, ic)

    def to_json(self) -> dict[str, Any]:
        """Returns the content of snarkjs's verification_key.json, without vk_alphabeta_12, which no verifier reads."""
        return {
            "protocol": "groth16",
            "curve": CURVE_NAMES[self.curve],
            "nPublic": len(self.ic) - 1,
            "vk_alpha_1": spell_point(self.alpha, 1),
            "vk_beta_2": spell_point(self.beta, 2),
            "vk_gamma_2": spell_point(self.gamma, 2),
            "vk_delta_2": spell_point(self.delta, 2),
            "IC": [spell_point(point, 1) for point in self.ic],
        }
