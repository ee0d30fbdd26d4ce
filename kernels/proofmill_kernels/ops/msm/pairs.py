"""Launches pairs.c: shortens grouped entries by batched affine additions, where that is faster."""

from functools import lru_cache

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.ops.msm.grouping import ENTRY_BYTES
from proofmill_kernels.ops.multiples import MIXED_ADDITION
from proofmill_kernels.ops.vectors import inversion_cost, product_cost
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Task

MAX_LEVELS = 5

# Six products and their subtractions, loads and stores, on the scale of MIXED_ADDITION.
_AFFINE_ADDITION = 7.2
# An addition waits on memory for about as long as streaming this many coordinates takes. That rules it out on cards
# with little bandwidth, and for 256-bit coordinates on any card so far.
_COORDINATES_MOVED = 18
# Pairs that share an inversion. More would save little, and take memory.
_MOST_SLOTS = 256
_ZERO_ROOM = 8  # as in pairs.c


def slots(group: Group, traits: Traits, entries: int, nbytes: int) -> int:
    """How many pairs each thread should have at once, in at most `nbytes` of scratch."""
    return min(_MOST_SLOTS, entries // traits.threads, nbytes // scratch_bytes(group, traits, 1))


def scratch_bytes(group: Group, traits: Traits, slots_each: int) -> int:
    return (_ZERO_ROOM + traits.threads * slots_each * 3) * group.nbytes // 2


@lru_cache(maxsize=1024)
def best_levels(group: Group, entries: int, buckets: int, traits: Traits, slots_each: int) -> int:
    """Each level halves what is left for the slower additions, but pads the buckets more. Zero skips the step."""
    product = product_cost(group)
    traffic = _COORDINATES_MOVED * group.nbytes / 2 * traits.products_per_second / traits.bytes_per_second
    affine, mixed = max(_AFFINE_ADDITION * product, traffic), MIXED_ADDITION * product

    def cost(levels: int) -> float:
        padded = most_padded(entries, buckets, levels) / 2 + entries / 2
        batches = -(-padded // (2 * traits.threads * max(1, slots_each)))
        inversions = levels * batches * traits.threads / 2  # the kernel's registers admit half the threads
        return padded * (affine + (mixed - affine) / (1 << levels)) + inversions * inversion_cost(group.base)

    return min(range(min(MAX_LEVELS, slots_each.bit_length()) + 1), key=cost)


def most_padded(entries: int, buckets: int, levels: int) -> int:
    return entries + min(entries, buckets) * ((1 << levels) - 1)


def add_pairs(
    task: Task,
    group: Group,
    levels: int,
    terms: tuple[Buffer, Buffer, Buffer],
    scratch: Buffer,
    spare: Buffer,
    sums: Buffer,
) -> tuple[Buffer, Buffer, Buffer]:
    """`terms` are points, entries and the entries' count, and so is the result, which lies in `sums` and `spare`."""
    points, entries, entry_count = terms
    kernel = task.kernels(Unit("pairs.c", group))["pairs_add"]
    blocks = min(kernel.resident_blocks, task.traits.threads // kernel.block_size)
    slots_each = (scratch.nbytes // (group.nbytes // 2) - _ZERO_ROOM) // (3 * blocks * kernel.block_size)
    task.stream.fill(scratch.view(0, group.nbytes // 2), 0)
    cell_count, cell_entries = spare.view(0, 4), spare.view(ENTRY_BYTES)
    arguments = entries, entry_count, points, levels, scratch, slots_each, cell_entries, cell_count, sums
    task.stream.launch(kernel, blocks, arguments)
    return sums, cell_entries, cell_count
