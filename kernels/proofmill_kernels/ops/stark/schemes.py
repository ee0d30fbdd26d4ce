"""Defines what the commitment schemes share. A scheme encodes traces into the codewords that a tree is built on."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_kernels.ops.ntt import Domain, NttPasses, Powers, Scaling
from proofmill_kernels.ops.stark.matrices import CELL_BYTES, Shape
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task

MAX_CODEWORD_CELLS = 1 << 34

# Columns are encoded about this many cells of codeword at a time.
BATCH_CELLS = 1 << 27


class Layout:
    """The places of several matrices in one buffer: the tallest first, so that those of one height form one matrix."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        order = sorted(range(len(shapes)), key=lambda index: -shapes[index].height)
        *offsets, self.nbytes = accumulate((shapes[index].nbytes for index in order), initial=0)
        self._offsets = dict(zip(order, offsets, strict=True))
        self.blocks: list[tuple[int, Shape]] = []
        """The offset and the shape of all that have one height."""
        for height, group in groupby(order, lambda index: shapes[index].height):
            indices = list(group)
            self.blocks.append((self._offsets[indices[0]], Shape(height, sum(shapes[i].width for i in indices))))

    def view(self, buffer: Buffer, index: int) -> Buffer:
        return buffer.view(self._offsets[index], self.shapes[index].nbytes)


class Workspace(NamedTuple):
    """The scratch buffers of an encoding."""

    work: Buffer
    twiddles: Buffer
    constants: Buffer


class Scheme:
    """The base of all commitment schemes. By itself it commits to the traces as they are, with no encoding."""

    encodes = False
    query_bits: int | None = None
    """Set where rows lie in bit-reversed order, and a query takes several."""
    work_bytes = 0

    def __init__(self, field: Field, shapes: Sequence[Shape]) -> None:
        require_at_most(len(shapes), MAX_BATCH_ITEMS, "the commitment", "matrices")
        if not shapes:
            raise InvalidInput("a commitment needs at least one matrix", "MISSING_OPERAND")
        for index, shape in enumerate(shapes):
            if shape.height != 1 << shape.bits:
                message = f"has {shape.height:,} rows, which is no power of two; pad it"
                raise InvalidInput(message, "WRONG_LENGTH", index, label="matrices")
        self.field = field
        self.traces = self.codewords = Layout(shapes)

    def workspace_sizes(self, work_bytes: int = 0) -> list[int]:
        """Returns the sizes of a Workspace.

        Its work buffer has at least `work_bytes`, to serve another use afterwards.
        """
        tables = [self._twiddles().nbytes, Scaling.MOST_BYTES] if self.encodes else [0, 0]
        return [max(work_bytes, self.work_bytes), *tables]

    def cost(self) -> float:
        return self.encodes * sum(s.cells * s.bits for s in self.codewords.shapes) * product_cost(self.field) / 4

    def encode(self, task: Task, traces: Buffer, stack: Buffer | None, codewords: Buffer, space: Workspace) -> None:
        """Fills `codewords`. `stack` is one that `stack_traces` has filled, if it is at hand."""

    def _extend_to(self, shapes: Sequence[Shape]) -> None:
        self.codewords, self.encodes = Layout(shapes), True
        require_at_most(self.codewords.nbytes // CELL_BYTES, MAX_CODEWORD_CELLS, "the codeword", "cells")

    def _require_domain(self, bits: int, what: str) -> None:
        if bits > self.field.two_adicity:
            message = (
                f"{what} make a codeword of 2^{bits} rows, and {self.field.name} allows 2^{self.field.two_adicity}"
            )
            raise InvalidInput(message, "NO_ROOT_OF_UNITY")

    def _twiddles(self) -> Powers:
        domain = Domain.of(self.field, self.codewords.blocks[0][1].height)
        return Powers(self.field, max(0, domain.bits - 1), domain.root, reverse=True)

    def _prepare(self, task: Task, space: Workspace) -> None:
        self._twiddles().compute(task, space.twiddles, space.constants)

    def _evaluate(
        self, task: Task, coefficients: Buffer, target: Buffer, shape: Shape, bits: int, table: Buffer
    ) -> None:
        """Evaluates columns of 2^bits coefficients into a codeword of `shape`, in bit-reversed order."""
        transform = NttPasses(self.field, shape.bits, shape.cells, Flag(0), task.traits)
        transform.run(task, (coefficients, target, target), table, source_bits=bits)
        task.checkpoint()


def batches(shape: Shape) -> Iterator[tuple[int, Shape]]:
    """Cuts a matrix into batches of columns, and yields each one's first column and shape."""
    step = max(1, BATCH_CELLS // shape.height)
    return ((first, Shape(shape.height, min(step, shape.width - first))) for first in range(0, shape.width, step))
