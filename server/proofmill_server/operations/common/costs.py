"""The cost of the steps that many operations share, in 256-bit field products."""

from functools import lru_cache

from proofmill.v1.common_pb2 import POINT_CHECK_SUBGROUP, Operand, PointCheck
from proofmill_kernels.ops.multiples import ADDITION, DOUBLING, MIXED_ADDITION
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Curve, Group, curve_named
from proofmill_server.operations.common.sizes import Sizes

TYPICAL_CURVE = curve_named("bn254")
"""The curve that a file is taken to be on, since a scheduler looks into none."""

# In products of the group's coordinates.
_PAIRING = 4500
_SUBGROUP_CHECK = 1000
_CURVE_CHECK = 5
_TABLE_OF_A_POINT = 256 * DOUBLING


@lru_cache(maxsize=1024)
def msm_cost(group: Group, count: int, bits: int = 256) -> float:
    """Returns the cost of Pippenger's method over scalars of so many bits."""
    window = min(22, max(4, count.bit_length() - 3))
    return (count * -(-bits // window) * (MIXED_ADDITION + 1) + (ADDITION << window)) * product_cost(group)


def pairing_cost(curve: Curve) -> float:
    return _PAIRING * product_cost(curve.g2)


def table_cost(group: Group) -> float:
    """Returns the cost of one point's rows in an MSM table."""
    return _TABLE_OF_A_POINT * product_cost(group)


def check_cost(group: Group, check: PointCheck = POINT_CHECK_SUBGROUP) -> float:
    """Returns the cost of checking one point."""
    is_dear = group.endomorphism and check <= POINT_CHECK_SUBGROUP
    return (_SUBGROUP_CHECK if is_dear else _CURVE_CHECK) * product_cost(group)


def operand_check_cost(group: Group, points: Operand, check: PointCheck, sizes: Sizes) -> float:
    """Returns the cost of checking an operand's points. Those on a device have usually passed already."""
    if points.WhichOneof("source") not in ("data", "buffer"):
        return 0
    return check_cost(group, check) * sizes.elements(group, points)
