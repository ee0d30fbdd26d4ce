"""Estimates the work of Groth16's operations."""

from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.data_pb2 import Artifact
from proofmill_kernels.ops.limits import MAX_ELEMENTS
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Curve, curve_named
from proofmill_server.operations.common import Sizes
from proofmill_server.operations.common.costs import TYPICAL_CURVE, check_cost, msm_cost, pairing_cost
from proofmill_server.operations.groth16.key import KEY, over_points

PAIRS_A_PROOF = 4

_R1CS_BYTES_A_SIGNAL = 200
_R1CS_BYTES_A_TERM = 36
_FIXED_BASE_MULTIPLE = 24 * MIXED_ADDITION
# Most coefficients are 1 or -1, and take one addition. The few wide ones take a hundred or more.
_TYPICAL_TERM = 10 * MIXED_ADDITION


def proof_cost(curve: Curve, signals: int, rows: int) -> float:
    sums = 3 * msm_cost(curve.g1, signals) + msm_cost(curve.g2, signals) + msm_cost(curve.g1, rows)
    return sums + 3 * rows * rows.bit_length()


def verification_cost(curve: Curve, terms: int) -> float:
    """Returns the work for one proof, whose input point has so many terms."""
    return PAIRS_A_PROOF * pairing_cost(curve) + terms * 128 * MIXED_ADDITION * product_cost(curve.g1)


def upload_key(request: pb.UploadKeyRequest, sizes: Sizes) -> float:
    """A key is streamed, so its size is unknown when its call is placed."""
    return KEY.estimate_upload({}, 0)


def get_verifying_key(request: pb.GetVerifyingKeyRequest, sizes: Sizes) -> float:
    """A point is copied for the constant and for each public signal."""
    key = sizes.artifacts.get(request.key)
    return 1 + key.public_signal_count if key else 0


def commit_signals(request: pb.CommitSignalsRequest, sizes: Sizes) -> float:
    group = curve_named(key.group if (key := sizes.artifacts.get(request.key)) else "").g1
    return 2 * msm_cost(group, sizes.elements(group.scalar, request.values))


def cost_of_proofs(count: int, key: Artifact | None) -> float:
    return count * proof_cost(curve_named(key.group), key.signal_count, key.count) if key else 0


def prove(request: pb.ProveRequest, sizes: Sizes) -> float:
    return cost_of_proofs(len(request.witnesses), sizes.artifacts.get(request.key))


def verify(request: pb.VerifyRequest, sizes: Sizes) -> float:
    key = sizes.artifacts.get(request.key)
    curve = curve_named(key.group if key else request.verifying_key.curve)
    return len(request.proofs) * PAIRS_A_PROOF * pairing_cost(curve)


def setup(request: pb.SetupRequest, sizes: Sizes) -> float:
    signals = min(sizes.count(request.r1cs, 1) / _R1CS_BYTES_A_SIGNAL, MAX_ELEMENTS)
    return signals * _FIXED_BASE_MULTIPLE * over_points(TYPICAL_CURVE, 1, 1, product_cost)


def setup_from_ptau(request: pb.SetupFromPtauRequest, sizes: Sizes) -> float:
    """Each point is checked, and a term of the circuit goes into up to two sums in G1 and one in G2."""
    g1, g2 = TYPICAL_CURVE.g1, TYPICAL_CURVE.g2
    rows = min(sizes.count(request.ptau.lagrange_g1, g1.nbytes), MAX_ELEMENTS)
    terms = min(sizes.count(request.r1cs, _R1CS_BYTES_A_TERM), MAX_ELEMENTS)
    checks = rows * (6 * check_cost(g1) + check_cost(g2))
    return checks + terms * _TYPICAL_TERM * (2 * product_cost(g1) + product_cost(g2))
