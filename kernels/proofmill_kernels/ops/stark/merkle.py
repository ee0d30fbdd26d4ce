"""Builds a Poseidon2 Merkle tree over the rows of column-major matrices."""

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.stark.hashing import DIGEST_BYTES, compress, hash_rows
from proofmill_kernels.ops.stark.schemes import Layout
from proofmill_kernels.params import Poseidon2
from proofmill_kernels.runtime import Task

MAX_LEAVES = 1 << 27


class Merkle:
    """The launches that build one tree. `query_bits` is that of a Scheme.

    Matrices may differ in height, as in Plonky3's MMCS: a shorter one is hashed into the layer of its own height.
    """

    def __init__(self, hash_: Poseidon2, matrices: Layout, query_bits: int | None) -> None:
        self._hash, self._matrices, self._query_bits = hash_, matrices, query_bits
        (_, tallest), *shorter = matrices.blocks
        require_at_most(tallest.height, MAX_LEAVES, "the tallest matrix", "rows")
        self._hidden = query_bits or 0
        """The number of layers below the one that queries open. They are not kept."""
        self.depth = tallest.bits - self._hidden
        self.layers_bytes = DIGEST_BYTES * (2 << self.depth)
        passing = [tallest.height >> level for level in range(min(2, self._hidden))]
        self.work_bytes = DIGEST_BYTES * (sum(passing) + sum(shape.height for _, shape in shorter[:1]))

    def build(self, task: Task, matrices: Buffer, layers: Buffer, work: Buffer) -> Buffer:
        """Builds the tree and returns its top layer. Layers that are not kept alternate between two parts of `work`."""
        blocks = {shape.height: (matrices.view(offset), shape) for offset, shape in self._matrices.blocks}
        leaves, below = max(blocks), layers
        for level in range(self._hidden + self.depth + 1):
            nbytes = DIGEST_BYTES * (leaves >> level)
            if level < self._hidden:
                layer = work.view(level % 2 * DIGEST_BYTES * leaves, nbytes)
            else:
                layer = layers.view(layers.nbytes - 2 * nbytes, nbytes)
            if not level:
                hash_rows(task, self._hash, *blocks[leaves], layer, self._query_bits)
            elif block := blocks.get(leaves >> level):
                hash_rows(task, self._hash, *block, work)
                compress(task, self._hash, below, layer, injected=work)
            else:
                compress(task, self._hash, below, layer)
            below = layer
        return below
