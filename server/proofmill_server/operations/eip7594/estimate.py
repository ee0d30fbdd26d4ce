"""Estimates the work of EIP-7594's operations."""

from proofmill.v1 import eip7594_pb2 as pb
from proofmill.wire.limits import BLOB_BYTES, CELL_BYTES
from proofmill_server.operations.common import Sizes
from proofmill_server.operations.common.costs import check_cost, msm_cost, pairing_cost
from proofmill_server.operations.eip4844.blobs import COMMITMENT_COST, CURVE, EXTENSION_COST

PROOFS_COST = 1.1e7
"""The work of one blob's cell proofs, as the engine's plans count it."""


def prove_blobs(request: pb.ProveBlobsRequest, sizes: Sizes) -> float:
    return sizes.count(request.blobs, BLOB_BYTES) * (PROOFS_COST + COMMITMENT_COST)


def compute_cells(request: pb.ComputeCellsRequest, sizes: Sizes) -> float:
    return sizes.count(request.blobs, BLOB_BYTES) * EXTENSION_COST


def compute_cells_and_proofs(request: pb.ComputeCellsAndProofsRequest, sizes: Sizes) -> float:
    return sizes.count(request.blobs, BLOB_BYTES) * PROOFS_COST


def recover_cells_and_proofs(request: pb.RecoverCellsAndProofsRequest, sizes: Sizes) -> float:
    return sizes.count(request.cells, CELL_BYTES * max(1, len(request.indices))) * PROOFS_COST


def verify_cell_proofs(request: pb.VerifyCellProofsRequest, sizes: Sizes) -> float:
    return verification_cost(len(request.indices))


def verification_cost(cells: int) -> float:
    """Decompressing a proof costs about as much as checking its subgroup."""
    return 2 * (cells * check_cost(CURVE.g1) + msm_cost(CURVE.g1, cells) + pairing_cost(CURVE))
