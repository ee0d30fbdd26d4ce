"""Launches block_combination.c: short linear combinations of points on the device, with a block of threads for each."""

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.combination.plan import Combinations
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.multiples import DOUBLING, MIXED_ADDITION
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES, Group
from proofmill_kernels.runtime import CallBudget, Engine, Task

BLOCK_COMBINATION = Source.beside(
    __name__, "block_combination.c", subjects=[curve.g1 for curve in CURVES.values()], self_test="block_combination"
)

# As in block_combination.c.
_LANES, _CHUNK_BITS = 64, 16
_CHUNKS = 256 // _CHUNK_BITS
# With more terms, the additions take longer than the doublings that shifted points would spare.
_MOST_SHIFTED = 64


def block_combination_cost(group: Group, terms: int) -> float:
    return 256 * (_LANES * DOUBLING + terms * MIXED_ADDITION) * product_cost(group)


def shifted(host: Engine, group: Group, points: bytes, budget: CallBudget) -> bytes:
    """Prepares points that serve many combinations. A few get a multiple for each chunk of a scalar, as a table."""
    if len(points) > _MOST_SHIFTED * group.nbytes:
        return points
    each = [points[at : at + group.nbytes] for at in range(0, len(points), group.nbytes)]
    rows = [(point, [1 << chunk * _CHUNK_BITS]) for point in each for chunk in range(_CHUNKS)]
    return b"".join(host.run(Combinations(group, rows, Encoding.MONTGOMERY), budget))


def combine_by_block(
    task: Task, group: Group, points: Buffer, scalars: Buffer, out: Buffer, *, is_shared: bool
) -> None:
    """Fills `out` with little-endian points, each the sum over a row of `scalars`, which are plain integers.

    If all rows share their `points`, those may be `shifted`. Otherwise each term has a point for every row in turn.
    """
    rows = out.nbytes // group.nbytes
    terms = points.nbytes // (group.nbytes if is_shared else out.nbytes)
    task.launch_blocks(
        task.kernels(BLOCK_COMBINATION.unit(group))["points_combine_by_block"],
        rows,
        _LANES * 2 * group.nbytes,
        points=points,
        row_step=0 if is_shared else 1,
        term_step=1 if is_shared else rows,
        scalars=scalars,
        chunks=8 * scalars.nbytes // (rows * terms * _CHUNK_BITS),
        terms=terms,
        out=out,
    )
