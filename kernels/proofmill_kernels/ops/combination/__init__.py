"""Short linear combinations of points, computed by the host's cores or by blocks of the device's threads."""

from proofmill_kernels.ops.combination.blocks import (
    BLOCK_COMBINATION,
    block_combination_cost,
    combine_by_block,
    shifted,
)
from proofmill_kernels.ops.combination.plan import Combinations

__all__ = ["BLOCK_COMBINATION", "Combinations", "block_combination_cost", "combine_by_block", "shifted"]
