"""Estimates the work of SWIRL's operations."""

from proofmill.v1 import swirl_pb2 as pb
from proofmill_kernels.ops.limits import MAX_ELEMENTS
from proofmill_server.operations.common import Sizes

# A scheduler does not read a key's AIRs, so it takes what those of OpenVM's RV32 machine come to.
_PRODUCTS_A_CELL = 40
PRODUCTS_A_STACKED_ROW = 80
"""What encoding and hashing cost for each row of the stack, however few the cells are."""


def describe(request: object, sizes: Sizes) -> float:
    """A few words are copied."""
    return 1


def prove(request: pb.ProveSegmentRequest, sizes: Sizes) -> float:
    cells = sum(min(trace.common.shape.height * trace.common.shape.width, MAX_ELEMENTS) for trace in request.traces)
    rows = key.count if (key := sizes.artifacts.get(request.key)) else 0
    return _PRODUCTS_A_CELL * cells + 2 * PRODUCTS_A_STACKED_ROW * rows
