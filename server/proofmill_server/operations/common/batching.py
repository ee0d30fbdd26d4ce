"""Admission to dynamic batching: which calls are small and sound enough, and how much of a batch each takes up."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.ops.encodings import layout_of
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Engine, HostBytes
from proofmill_server.operations.common.coalescing import Coalescer
from proofmill_server.operations.common.operands import Packed, encoding_of
from proofmill_server.telemetry import metrics

SMALL_FILL = 1 / 2
"""A call that would take up more of a batch runs alone."""

_MAX_BATCH_BYTES = 32 << 20
# A call with more runs alone, and so can compute while its bytes arrive.
_MAX_SMALL_BYTES = 4 << 20


class Demand(NamedTuple):
    """What a call's items ask of a batch."""

    size: int
    """How many they are, in the unit of the operation's `max_batch_size`."""
    cost: float
    """The work of their longest plan, in 256-bit field products."""
    inputs: Collection[HostBytes]
    """Their operands in host memory, which may still be arriving."""
    result_bytes: int = 0
    max_batch_size: int | None = None
    """A limit that holds beside the operation's, such as one that depends on a key."""

    def fill(self, engine: Engine, max_batch_size: int) -> float:
        """Returns the part of a batch that the items take up, by the tightest of the limits.

        A batch stays as short as the plans that may pass long ones, so that company never costs a call that right.
        """
        size, cost, inputs, result_bytes, own_limit = self
        nbytes = max(result_bytes, sum([data.array.nbytes for data in inputs]))
        if nbytes > _MAX_SMALL_BYTES:
            return 1
        return max(
            (size or 1) / (min(max_batch_size, own_limit) if own_limit else max_batch_size),
            nbytes / min(_MAX_BATCH_BYTES, engine.scratch_bytes // 4),
            cost / engine.traits.short_cost,
        )


def are_canonical(field: Field, operands: Packed) -> bool:
    """Returns whether every element is below the modulus. The device checks that too, but would fail a whole batch."""
    modulus = field.modulus.to_bytes(field.nbytes, "big")
    for data, encoding in operands.items():
        is_big_endian = Layout.BIG_ENDIAN in layout_of(field, encoding_of(encoding))
        rows = data.array.reshape(-1, field.nbytes)[:, :: 1 if is_big_endian else -1]
        doubtful = np.ascontiguousarray(rows[rows[:, 0] >= modulus[0]])  # the top byte clears most
        if doubtful.size and (doubtful.view(f"S{field.nbytes}") >= modulus).any():
            return False
    return True


def end_to_end(parts: Sequence[HostBytes]) -> HostBytes:
    """Joins the operands of a batch's calls. That of a lone call is not copied, and may still be arriving."""
    return parts[0] if len(parts) == 1 else HostBytes(np.concatenate([part.array for part in parts]))


@cache
def coalescer_of(metric: str) -> Coalescer:
    """Returns the queues of the operations that have this label in the metrics."""
    batches, calls = metrics.BATCHES.labels(metric), metrics.BATCHED_CALLS.labels(metric)

    def count(size: int) -> None:
        batches.inc()
        calls.inc(size)

    return Coalescer(count)
