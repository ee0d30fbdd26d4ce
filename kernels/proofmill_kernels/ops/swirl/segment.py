"""The traces of one proof: their check against the key, their order, and their places on the device."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.stark import OpenVm, Shape, Trace, Tree
from proofmill_kernels.ops.swirl.air import Air
from proofmill_kernels.ops.swirl.key import Key
from proofmill_kernels.ops.swirl.parameters import FIELD
from proofmill_kernels.ops.swirl.workspace import WORD, Arguments, Workspace, montgomery

# Both keep every index within 32 bits.
MAX_CELLS = 1 << 30
MAX_LEAVES = (1 << 30) - 1


class AirTrace(NamedTuple):
    """What a caller gives for one AIR that is present."""

    air: int
    common: Trace
    cached: Sequence[Tree]
    public_values: Sequence[int]


class Placed(NamedTuple):
    """The sizes of one trace. See `trace` in trace.h."""

    air: Air
    number: int
    """The AIR's index in the key."""
    height_bits: int
    lifted_bits: int
    chunk_bits: int

    @classmethod
    def of(cls, air: Air, number: int, height_bits: int, l_skip: int) -> "Placed":
        return cls(air, number, height_bits, max(height_bits, l_skip), max(height_bits - l_skip, 0))

    @property
    def table_width(self) -> int:
        return self.air.width * self.air.rotations + 2

    @property
    def count_scale(self) -> int:
        return pow(2, self.height_bits - self.lifted_bits, FIELD.modulus)

    @property
    def work(self) -> int:
        """The steps that evaluating its graph takes on one row."""
        return len(self.air.nodes) + 4 * len(self.air.outputs.lengths)


def starts_of(counts: Iterable[int]) -> NDArray[np.int64]:
    """Returns where each of some runs starts, and then where the last one ends."""
    return np.cumsum([0, *counts])


class Layout:
    """Where each trace starts among the things that all have in one buffer."""

    def __init__(self, traces: Sequence[Placed], l_skip: int) -> None:
        self.traces, self.l_skip = traces, l_skip
        self.cells = starts_of(trace.air.width + 1 << trace.height_bits for trace in traces)
        self.table = starts_of(trace.table_width << trace.chunk_bits for trace in traces)
        self.chunks = starts_of(1 << trace.chunk_bits for trace in traces)
        self.columns = starts_of(trace.air.width for trace in traces)
        self.publics = starts_of(trace.air.public_count for trace in traces)
        self.constraints = starts_of(len(trace.air.constraints) for trace in traces)
        self.weights = starts_of(len(trace.air.outputs.lengths) for trace in traces)
        self.leaves = starts_of(len(trace.air.interactions) << trace.lifted_bits for trace in traces)
        require_at_most(sum(t.air.width + 1 << t.lifted_bits for t in traces), MAX_CELLS, "the segment", "cells")
        require_at_most(int(self.leaves[-1]), MAX_LEAVES, "the segment", "interactions, counting each on every row")

    @property
    def work(self) -> int:
        """The steps that evaluating every graph on every lifted row takes."""
        return sum(trace.work << trace.lifted_bits for trace in self.traces)

    def descriptors(self) -> NDArray[np.int64]:
        """Returns the `trace` of trace.h for each."""
        sizes = [(t.number, t.height_bits, t.chunk_bits, t.air.width, t.air.rotations) for t in self.traces]
        scales = montgomery([trace.count_scale for trace in self.traces])
        starts = self.cells, self.table, self.chunks, self.columns, self.publics, self.constraints, self.weights
        return np.column_stack([sizes, scales, *(each[:-1] for each in (*starts, self.leaves)), np.diff(self.leaves)])


class Segment(NamedTuple):
    """The traces of a proof on the device, each with all its matrices and its selector side by side."""

    space: Workspace
    layout: Layout
    descriptors: Buffer
    cells: Buffer
    publics: Buffer

    @classmethod
    def gather(
        cls, space: Workspace, layout: Layout, matrices: Sequence[Sequence[Buffer]], publics: Sequence[int]
    ) -> "Segment":
        cells = space.allocate(WORD * int(layout.cells[-1]))
        for trace, start, parts in zip(layout.traces, layout.cells.tolist(), matrices, strict=False):
            rest = cells.view(WORD * start, WORD * (trace.air.width + 1) << trace.height_bits)
            for part in parts:
                space.stream.copy(rest.view(0, part.nbytes), part)
                rest = rest.view(part.nbytes)
            space.stream.fill(rest, 0)
            space.stream.fill(rest.view(0, WORD), FIELD.to_internal(1))
        return cls(space, layout, space.upload(layout.descriptors()), cells, space.upload(montgomery(publics)))

    def over(self, starts: NDArray[np.int64]) -> Arguments:
        """Returns the arguments of a kernel whose items are shared out among the traces like this."""
        return {"traces": self.descriptors, "starts": self.space.upload(starts), "trace_count": len(starts) - 1}

    def chunk_weights(self, point: Buffer) -> Buffer:
        """Returns, for each trace, eq of as many of the point's coordinates as it has bits of chunks."""
        out = self.space.table(count := int(self.layout.chunks[-1]))
        self.space.launch("chunk_weights", count, **self.over(self.layout.chunks), point=point, out=out, count=count)
        return out


def in_proof_order(key: Key, traces: Sequence[AirTrace]) -> list[AirTrace]:
    """Checks a caller's traces against the key, and returns them with the tallest first."""
    present: set[int] = set()
    for position, trace in enumerate(traces):
        if trace.air >= len(key.airs) or trace.air in present:
            problem = "which has a trace already" if trace.air in present else f"and the key has {len(key.airs):,}"
            raise InvalidInput(f"is for AIR {trace.air:,}, {problem}", "WITNESS_MISMATCH", position, label="traces")
        present.add(trace.air)
        key.parameters.stacking.require_fitting(trace.common.shape, f"traces[{position}].common")
        if mismatch := _mismatch(key, trace):
            message = f"does not fit {key.airs[trace.air].title(trace.air)}: {mismatch}"
            raise InvalidInput(message, "WITNESS_MISMATCH", position, label="traces")
        if max(trace.public_values, default=0) >= FIELD.modulus:
            message = f"has a public value that is not below the modulus of {FIELD.name}"
            raise InvalidInput(message, "VALUE_OUT_OF_RANGE", position, label="traces")
    for index, air in enumerate(key.airs):
        if air.is_required and index not in present:
            raise InvalidInput(f"{air.title(index)} is required, and has no trace", "WITNESS_MISMATCH")
    if not traces:
        raise InvalidInput("a proof needs at least one trace", "MISSING_OPERAND")
    return sorted(traces, key=lambda trace: (-trace.common.shape.height, trace.air))


def other_trees(key: Key, trace: AirTrace) -> list[Tree]:
    """Returns the commitments to a trace's matrices other than the common one, in the order of a proof."""
    return [*filter(None, [key.preprocessed.get(trace.air)]), *trace.cached]


def _mismatch(key: Key, trace: AirTrace) -> str | None:
    air, height = key.airs[trace.air], trace.common.shape.height
    if len(trace.public_values) != air.public_count:
        return f"it has {len(trace.public_values):,} public values, where {air.public_count:,} are needed"
    if len(trace.cached) != len(air.cached_widths):
        return f"it has {len(trace.cached):,} cached traces, where {len(air.cached_widths):,} are needed"
    trees = other_trees(key, trace)
    names = ["common", *["preprocessed"] * bool(air.preprocessed_width), *["cached"] * len(trace.cached)]
    shapes = [trace.common.shape, *(tree.scheme.traces.shapes[0] for tree in trees)]
    for name, shape, width in zip(names, shapes, air.widths, strict=True):
        if shape != Shape(height, width):
            return f"its {name} trace is {shape.height:,} x {shape.width:,}, where {height:,} x {width:,} is needed"
    if any(not isinstance(tree.scheme, OpenVm) or tree.scheme.parameters != key.parameters.stacking for tree in trees):
        return "a cached trace was committed with other parameters than the key's"
    return None
