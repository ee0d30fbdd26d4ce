"""Launches block_pairing.c: products of a few pairings each, with a block of threads for each product."""

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.pairing.instructions import REGISTERS, pairing_product
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import CURVES, Curve
from proofmill_kernels.runtime import Task

BLOCK_PAIRING = Source.beside(
    __name__, "block_pairing.c", subjects=[curve.g2 for curve in CURVES.values()], self_test="block_pairing"
)

# The parts of the 36 products of Fq2 that make one of Fq12.
_TERMS = 72
# In products of Fq2, counting the threads that idle.
_INSTRUCTION_COST = 100


class BlockPairings:
    """The launches for `items` products of `pairs` pairings each, which share all points of G2 but their first.

    They take more work than `Pairings` does, and a fraction of its time. Each product is multiplied by a mask, an
    element of Fq. A product with a point that is not on its curve is zero; subgroups are not checked.
    """

    def __init__(self, curve: Curve, items: int, pairs: int) -> None:
        assert curve.g2.twist is not None
        self.code, self._length = pairing_product(curve.g2.twist, pairs)
        self.unit = BLOCK_PAIRING.unit(curve.g2)
        self._curve, self._items, self._pairs = curve, items, pairs
        element = curve.g1.base.nbytes
        self.scratch_sizes = [(items + pairs - 1) * self._length * 6 * element, items * 12 * element]
        self._shared_bytes = (_TERMS + 3 * pairs + 12 * REGISTERS) * element

    def cost(self) -> float:
        return self._items * len(self.code) / 4 * _INSTRUCTION_COST * product_cost(self._curve.g2)

    def run(self, task: Task, code: Buffer, ps: Buffer, qs: Buffer, masks: Buffer) -> Buffer:
        """Returns the masked products, as `Pairings` encodes them. `code` is this object's, on the device.

        Points are little-endian. `ps` has every item's first point, then every item's second, and so on. `qs` has each
        item's own, and then those that they share. Masks are little-endian, and so the products come out so too.
        """
        kernels, count = task.kernels(self.unit), self._items + self._pairs - 1
        lines, products = map(task.allocate, self.scratch_sizes)
        task.launch(kernels["pairing_lines"], count, qs=qs, lines=lines, count=count, length=self._length)
        task.launch_blocks(
            kernels["pairing_run"],
            self._items,
            self._shared_bytes,
            instructions=code,
            count=len(self.code) // 4,
            ps=ps,
            pairs=self._pairs,
            lines=lines,
            length=self._length,
            masks=masks,
            products=products,
        )
        return products
