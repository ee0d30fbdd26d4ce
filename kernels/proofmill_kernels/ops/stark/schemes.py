"""From traces to the matrices that a tree is built on."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_kernels.ops.ntt import Domain, Network, Powers, Scaling
from proofmill_kernels.ops.stark.matrices import CELL_BYTES, Shape, kernels_of
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task

MAX_CODEWORD_CELLS = 1 << 34

# Columns are encoded about this many cells of codeword at a time.
_BATCH_CELLS = 1 << 27
_SUBSET_BITS = 4


class Layout:
    """Matrices end to end, the tallest first, and otherwise in their order. Those of one height then form one."""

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
    work: Buffer
    twiddles: Buffer
    constants: Buffer


class Scheme:
    """This one commits to the traces as they are."""

    encodes = False
    query_bits: int | None = None
    """Set where rows lie in bit-reversed order, and a query takes several."""
    work_bytes = 0

    def __init__(self, field: Field, shapes: Sequence[Shape]) -> None:
        require_at_most(len(shapes), MAX_BATCH_ITEMS, "the commitment", "matrices")
        if not shapes:
            raise InvalidInput("MISSING_OPERAND", "a commitment needs at least one matrix")
        for index, shape in enumerate(shapes):
            if shape.height != 1 << shape.bits:
                message = f"matrices[{index}] has {shape.height:,} rows, which is no power of two; pad it"
                raise InvalidInput("WRONG_LENGTH", message, index=index)
        self.field = field
        self.traces = self.codewords = Layout(shapes)

    def workspace_sizes(self, work_bytes: int = 0) -> list[int]:
        """The work buffer may serve something else afterwards."""
        tables = [self._twiddles().nbytes, Scaling.MOST_BYTES] if self.encodes else [0, 0]
        return [max(work_bytes, self.work_bytes), *tables]

    def cost(self) -> float:
        return self.encodes * sum(s.cells * s.bits for s in self.codewords.shapes) * product_cost(self.field) / 4

    def encode(self, task: Task, traces: Buffer, stack: Buffer | None, codewords: Buffer, space: Workspace) -> None:
        """`stack` is one that `stack_traces` has filled, if it is at hand."""

    def _extend_to(self, shapes: Sequence[Shape]) -> None:
        self.codewords, self.encodes = Layout(shapes), True
        require_at_most(self.codewords.nbytes // CELL_BYTES, MAX_CODEWORD_CELLS, "the codeword", "cells")

    def _require_domain(self, bits: int, what: str) -> None:
        if bits > self.field.two_adicity:
            message = (
                f"{what} make a codeword of 2^{bits} rows, and {self.field.name} allows 2^{self.field.two_adicity}"
            )
            raise InvalidInput("NO_ROOT_OF_UNITY", message)

    def _twiddles(self) -> Powers:
        domain = Domain.of(self.field, self.codewords.blocks[0][1].height)
        return Powers(self.field, max(0, domain.bits - 1), domain.root, reverse=True)

    def _prepare(self, task: Task, space: Workspace) -> None:
        task.hold(twiddles := self._twiddles())
        twiddles.compute(task, space.twiddles, space.constants)

    def _evaluate(
        self, task: Task, coefficients: Buffer, target: Buffer, shape: Shape, bits: int, table: Buffer
    ) -> None:
        """Columns of 2^bits coefficients give a codeword of `shape`, in bit-reversed order."""
        network = Network(self.field, shape.bits, shape.cells, Flag(0), task.traits)
        network.run(task, (coefficients, target, target), table, source_bits=bits)
        task.checkpoint()


class TwoAdicFri(Scheme):
    """Plonky3's: each column is extended from its domain, shift <w>, to generator <w'>, and bit-reversed."""

    def __init__(self, field: Field, shapes: Sequence[Shape], log_blowup: int, shifts: Sequence[int] = ()) -> None:
        super().__init__(field, shapes)
        self._require_domain(max(shape.bits for shape in shapes) + log_blowup, "the tallest matrix and log_blowup")
        if len(shifts) not in (0, len(shapes)) or not all(0 < shift < field.modulus for shift in shifts):
            raise InvalidInput(
                "VALUE_OUT_OF_RANGE", f"give no shifts, or a non-zero element of {field.name} for each matrix"
            )
        self._shifts = shifts or [1] * len(shapes)
        self._extend_to([Shape(shape.height << log_blowup, shape.width) for shape in shapes])
        self.work_bytes = max(next(_batches(shape))[1].nbytes >> log_blowup for shape in self.codewords.shapes)

    def encode(self, task: Task, traces: Buffer, stack: Buffer | None, codewords: Buffer, space: Workspace) -> None:
        assert self.field.generator is not None
        self._prepare(task, space)
        p, flags = self.field.modulus, Flag.INVERSE | Flag.SCALE_OUTPUT | Flag.REVERSE_OUTPUT
        for index, (shape, extended) in enumerate(zip(self.traces.shapes, self.codewords.shapes, strict=True)):
            base = self.field.generator * pow(self._shifts[index], -1, p) % p
            factors = (scaling := Scaling(self.field, shape.bits, base, pow(shape.height, -1, p))).fill(
                task, space.constants
            )
            for first, batch in _batches(extended):
                source = self.traces.view(traces, index).view(CELL_BYTES * first * shape.height)
                target = self.codewords.view(codewords, index).view(CELL_BYTES * first * extended.height)
                inverse = Network(self.field, shape.bits, shape.height * batch.width, flags, task.traits)
                inverse.run(task, (source, target, space.work), space.twiddles, factors=factors, split=scaling.split)
                self._evaluate(task, space.work, target, batch, shape.bits, space.twiddles)


class OpenVm(Scheme):
    """OpenVM 2.0's: all columns are stacked into a few of one height, and each of those is encoded."""

    def __init__(
        self, field: Field, shapes: Sequence[Shape], l_skip: int, n_stack: int, log_blowup: int, k_whir: int
    ) -> None:
        super().__init__(field, shapes)
        self._require_domain(bits := l_skip + n_stack + log_blowup, "l_skip, n_stack and log_blowup")
        if k_whir > bits:
            raise InvalidInput("VALUE_OUT_OF_RANGE", f"k_whir is {k_whir}, and the codeword has only 2^{bits} rows")
        height = 1 << (l_skip + n_stack)
        for index, shape in enumerate(shapes):
            if shape.height > height:
                message = f"matrices[{index}] has {shape.height:,} rows and the stack {height:,}; raise n_stack"
                raise InvalidInput("WRONG_LENGTH", message, index=index)
            if index and shape.height > shapes[index - 1].height:
                message = f"matrices[{index}] is taller than the one before it; give the tallest first, as OpenVM does"
                raise InvalidInput("WRONG_ORDER", message, index=index)
        self._l_skip, self.query_bits = l_skip, k_whir
        self.stack = Shape(height, -(-sum(max(s.height, 1 << l_skip) * s.width for s in shapes) // height))
        self._extend_to([Shape(height << log_blowup, self.stack.width)])
        self.work_bytes = next(_batches(self.codewords.shapes[0]))[1].nbytes >> log_blowup

    def stack_traces(self, task: Task, traces: Buffer, stack: Buffer, start: int = 0) -> None:
        """Fills `stack` with the stacked matrix's bytes from `start` on, which is where a column starts."""
        position, stop = 0, start + stack.nbytes
        for offset, block in self.traces.blocks:
            bits = max(0, self._l_skip - block.bits)
            first, last = max(start, position), min(stop, position + (block.nbytes << bits))
            for at in range(first, last, CELL_BYTES * _BATCH_CELLS):
                target = stack.view(at - start, min(last - at, CELL_BYTES * _BATCH_CELLS))
                source, count = (
                    traces.view(offset + ((at - position) >> bits), target.nbytes >> bits),
                    target.nbytes // CELL_BYTES,
                )
                if bits:
                    task.launch(kernels_of(task, self.field)["stretch_cells"], count, source, target, count, bits)
                else:
                    task.stream.copy(target, source)
            position += block.nbytes << bits
        if position < stop:
            task.stream.fill(stack.view(position - start), 0)

    def encode(self, task: Task, traces: Buffer, stack: Buffer | None, codewords: Buffer, space: Workspace) -> None:
        self._prepare(task, space)
        field, bits, column_bytes = self.field, self._l_skip, CELL_BYTES * self.stack.height
        factors = Scaling(field, bits, 1, pow(2, -bits, field.modulus)).fill(task, space.constants)
        for first, batch in _batches(self.codewords.shapes[0]):
            message, target = (
                space.work.view(0, batch.width * column_bytes),
                codewords.view(CELL_BYTES * first * batch.height),
            )
            source, cells = (
                self._stacked(task, traces, stack, first * column_bytes, message),
                message.nbytes // CELL_BYTES,
            )
            if bits:
                inverse = Network(
                    field, bits, cells, Flag.INVERSE | Flag.SCALE_OUTPUT | Flag.REVERSE_OUTPUT, task.traits
                )
                inverse.run(task, (source, target, message), space.twiddles, factors=factors)
                for low in range(0, bits, _SUBSET_BITS):
                    groups = cells >> (some := min(_SUBSET_BITS, bits - low))
                    task.launch(kernels_of(task, field)["sum_subsets"], groups, message, groups, low, some)
            self._evaluate(task, message if bits else source, target, batch, self.stack.bits, space.twiddles)

    def _stacked(self, task: Task, traces: Buffer, stack: Buffer | None, start: int, spare: Buffer) -> Buffer:
        """Traces that need no stretching lie as the stack would have them."""
        if stack is not None:
            return stack.view(start, spare.nbytes)
        if start + spare.nbytes <= sum(block.nbytes for _, block in self.traces.blocks if block.bits >= self._l_skip):
            return traces.view(start, spare.nbytes)
        self.stack_traces(task, traces, spare, start)
        return spare


def _batches(shape: Shape) -> Iterator[tuple[int, Shape]]:
    """Each one's first column, and its shape."""
    step = max(1, _BATCH_CELLS // shape.height)
    return ((first, Shape(shape.height, min(step, shape.width - first))) for first in range(0, shape.width, step))
