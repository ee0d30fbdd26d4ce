"""Launches block_combination.c: short linear combinations of points on the device, with a block of threads for each."""

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.multiples import DOUBLING, MIXED_ADDITION
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES, Group
from proofmill_kernels.runtime import Task

BLOCK_COMBINATION = Source.beside(
    __name__, "block_combination.c", subjects=[curve.g1 for curve in CURVES.values()], self_test="block_combination"
)

_LANES = 64  # as in block_combination.c


def block_combination_cost(group: Group, terms: int) -> float:
    return 256 * (_LANES * DOUBLING + terms * MIXED_ADDITION) * product_cost(group)


def combine_by_block(task: Task, group: Group, points: Buffer, scalars: Buffer, out: Buffer) -> None:
    """Fills `out` with little-endian points, each the sum over a row of `scalars`, which are plain integers.

    `points` has either one point for each term, which all rows share, or each term's point for every row in turn.
    """
    rows = out.nbytes // group.nbytes
    terms = scalars.nbytes // (rows * group.scalar.nbytes)
    is_shared = points.nbytes == terms * group.nbytes
    task.launch_blocks(
        task.kernels(BLOCK_COMBINATION.unit(group))["points_combine_by_block"],
        rows,
        _LANES * 2 * group.nbytes,
        points=points,
        row_step=0 if is_shared else 1,
        term_step=1 if is_shared else rows,
        scalars=scalars,
        terms=terms,
        out=out,
    )
