"""Launches batch_affine.c, and decides when batch-affine additions (6 products) beat XYZZ mixed ones (10)."""

from functools import lru_cache
from typing import NamedTuple

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.ops.msm.bucket_sort import ENTRY_BYTES
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.vectors import inversion_cost, product_cost
from proofmill_kernels.params import GROUPS, Group
from proofmill_kernels.runtime import Task

BATCH_AFFINE = Source.beside(__name__, "batch_affine.c", subjects=GROUPS.values(), self_test="batch_affine_msm")

_MAX_LEVELS = 5

# Six products and their subtractions, loads and stores, on the scale of MIXED_ADDITION.
_AFFINE_ADDITION = 7.2
# An addition waits on memory for about as long as streaming this many bytes takes, whatever the size of the points that
# it gathers. That rules it out on cards with little bandwidth, and for 256-bit coordinates on any card so far.
_BYTES_MOVED = 900
# Pairs that share an inversion. More would save little, and take memory.
_MOST_SLOTS = 256
_ZERO_ROOM = 8  # as in batch_affine.c


class Terms(NamedTuple):
    """The input of an addition step: points, entries that name them, and the word that counts the entries."""

    points: Buffer
    entries: Buffer
    length: Buffer


def slots(group: Group, traits: Traits, entries: int, nbytes: int) -> int:
    """Returns how many additions of a thread share one inversion, given at most `nbytes` of scratch."""
    return min(_MOST_SLOTS, entries // traits.threads, nbytes // (traits.threads * 3 * group.nbytes // 2))


@lru_cache(maxsize=1024)
def best_levels(group: Group, entries: int, buckets: int, traits: Traits, slots_each: int) -> int:
    """Returns the cheapest number of batch-affine levels, where zero skips the step.

    Each level halves what is left for the slower XYZZ additions, but pads the buckets more.
    """
    product = product_cost(group)
    traffic = _BYTES_MOVED * traits.products_per_second / traits.bytes_per_second
    affine, mixed = max(_AFFINE_ADDITION * product, traffic), MIXED_ADDITION * product

    def cost(levels: int) -> float:
        padded = most_padded(entries, buckets, levels) / 2 + entries / 2
        batches = -(-padded // (2 * traits.threads * max(1, slots_each)))
        inversions = levels * batches * traits.threads / 2  # the kernel's registers admit half the threads
        return padded * (affine + (mixed - affine) / (1 << levels)) + inversions * inversion_cost(group.base)

    return min(range(min(_MAX_LEVELS, slots_each.bit_length()) + 1), key=cost)


def most_padded(entries: int, buckets: int, levels: int) -> int:
    """Returns the most entries that there can be once each bucket is padded to a multiple of 2^levels."""
    return entries + min(entries, buckets) * ((1 << levels) - 1)


class BatchAffine:
    """The batch-affine step of an MSM, which sums each cell of 2^levels entries of a bucket into one point.

    It is sized for chunks of at most `entries` entries in `buckets` buckets, and for any group no wider than `group`.
    """

    def __init__(self, group: Group, entries: int, buckets: int, traits: Traits, nbytes: int) -> None:
        self._group = group
        self._buckets = buckets
        self._traits = traits
        self._entries = entries
        self._slots = slots(group, traits, entries, nbytes)
        self.most_levels = best_levels(group, entries, buckets, traits, self._slots)
        self.capacity = most_padded(entries, buckets, self.most_levels)
        # Shorter chunks take fewer levels, and so may leave more cells than the longest.
        self._most_cells = self.capacity >> min(self.most_levels, 2) if self.most_levels else 0
        coordinates = _ZERO_ROOM + 3 * traits.threads * self._slots if self.most_levels else 0
        self.scratch_sizes = [coordinates * group.nbytes // 2, self._most_cells * group.nbytes]

    def suits(self, group: Group) -> bool:
        return best_levels(group, self._entries, self._buckets, self._traits, self._slots) > 0

    def levels(self, entries: int) -> int:
        levels = min(self.most_levels, best_levels(self._group, entries, self._buckets, self._traits, self._slots))
        return levels if most_padded(entries, self._buckets, levels) >> levels <= self._most_cells else 0

    def add(
        self, task: Task, group: Group, levels: int, terms: Terms, scratch: Buffer, sums: Buffer, spare: Buffer
    ) -> Terms:
        """Returns one term for each cell, in `sums` and `spare`."""
        kernel, coordinate = task.kernels(BATCH_AFFINE.unit(group))["batch_affine_add"], group.nbytes // 2
        blocks = min(kernel.resident_blocks, task.traits.threads // kernel.block_size)
        slots_each = (scratch.nbytes // coordinate - _ZERO_ROOM) // (3 * blocks * kernel.block_size)
        cells = Terms(sums, spare.view(ENTRY_BYTES), spare.view(0, 4))
        task.stream.fill(scratch.view(0, coordinate), 0)
        task.launch_blocks(
            kernel,
            blocks,
            entries=terms.entries,
            entry_count=terms.length,
            points=terms.points,
            levels=levels,
            scratch=scratch,
            slots=slots_each,
            cell_entries=cells.entries,
            cell_count=cells.length,
            cell_sums=cells.points,
        )
        return cells
