"""Converts Groth16 proofs and verifying keys to and from their protobuf messages."""

from collections.abc import Iterable, Sequence
from typing import Any

from proofmill._api.groth16.proofs import Proof, VerifyingKey
from proofmill._core.arguments import require_type
from proofmill._core.catalog import FIELDS, GROUPS
from proofmill._errors import InvalidInput
from proofmill._values import packing
from proofmill._values.execution import Execution
from proofmill._values.point import unpack_numbers, unpack_point
from proofmill.formats.container import CURVES
from proofmill.formats.zkey import MAX_PUBLIC_SIGNALS
from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.common_pb2 import VerdictOutcome
from proofmill.wire import status

_CURVE_BY_POINT_BYTES = {GROUPS[f"{curve}.g1"].nbytes: curve for curve in CURVES}


def unpack_key(message: pb.VerifyingKey) -> VerifyingKey:
    """Converts a message to a verifying key."""
    g1, g2, packed_ic = GROUPS[f"{message.curve}.g1"], GROUPS[f"{message.curve}.g2"], message.ic
    beta, gamma, delta = (unpack_point(g2, point) for point in (message.beta, message.gamma, message.delta))
    ic = tuple(unpack_point(g1, packed_ic[i : i + g1.nbytes]) for i in range(0, len(packed_ic), g1.nbytes))
    return VerifyingKey(message.curve, unpack_point(g1, message.alpha), beta, gamma, delta, ic)


def unpack_proofs(response: Any, file_names: Sequence[str | None] = ()) -> list[Proof]:
    """Returns a response's proofs, or raises its first error, in which the name of the item's file comes first."""
    for outcome, name in zip(response.outcomes, file_names, strict=False):
        if name and outcome.HasField("error"):
            outcome.error.message = f"{name}: {outcome.error.message}"
    execution = Execution._of(response.execution)
    return status.results_of(response.outcomes, lambda outcome: unpack_proof(outcome.proof, execution))


def unpack_proof(message: pb.Proof, execution: Execution) -> Proof:
    """Converts a message to a proof. The size of its points tells the curve."""
    curve = _CURVE_BY_POINT_BYTES[len(message.a)]
    g1, g2 = GROUPS[f"{curve}.g1"], GROUPS[f"{curve}.g2"]
    points = unpack_point(g1, message.a), unpack_point(g2, message.b), unpack_point(g1, message.c)
    return Proof(*points, tuple(unpack_numbers(message.public_signals, g1.scalar.nbytes)), curve, execution)


def unpack_verdicts(outcomes: Iterable[VerdictOutcome]) -> list[bool]:
    """Returns the verdicts, or raises the first error among them."""
    return status.results_of(outcomes, lambda outcome: bool(outcome.valid))


def pack_key(key: VerifyingKey) -> pb.VerifyingKey:
    """Converts a verifying key to its message."""
    parts = {name: _packed(key.curve, 2, [getattr(key, name)], name) for name in ("beta", "gamma", "delta")}
    alpha, ic = _packed(key.curve, 1, [key.alpha], "alpha"), _packed(key.curve, 1, key.ic, "IC")
    # The service says so too, unless the key is too large for a message.
    if (count := len(ic) // GROUPS[f"{key.curve}.g1"].nbytes - 1) > MAX_PUBLIC_SIGNALS:
        message = f"the verifying key has {count:,} public signals, and the limit is {MAX_PUBLIC_SIGNALS:,}"
        raise InvalidInput(message, "LIMIT_EXCEEDED")
    return pb.VerifyingKey(curve=key.curve, alpha=alpha, ic=ic, **parts)


def pack_proof(proof: Proof, curve: str) -> pb.Proof:
    """Converts a proof to its message, after checking that it is on the key's curve."""
    require_type(proof, Proof, "a proof", "a Proof, such as Proof.from_json(PROOF, PUBLIC) gives")
    if proof.curve not in (None, curve):
        raise InvalidInput(f"the proof is on {proof.curve} and the key on {curve}", "TYPE_MISMATCH")
    public = packing.elements(FIELDS[f"{curve}.fr"], proof.public_signals, "le", "the public signals").data.tobytes()
    a = _packed(curve, 1, [proof.a], "pi_a")
    b = _packed(curve, 2, [proof.b], "pi_b")
    c = _packed(curve, 1, [proof.c], "pi_c")
    return pb.Proof(a=a, b=b, c=c, public_signals=public)


def _packed(curve: str, degree: int, points: Iterable[Any], label: str) -> bytes:
    return packing.points(GROUPS[f"{curve}.g{degree}"], points, "le", label).data.tobytes()
