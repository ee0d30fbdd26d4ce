"""Encodes traces as OpenVM 2.0 does for its stacked WHIR commitment."""

from collections.abc import Sequence

from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.ntt import NttPasses, Scaling
from proofmill_kernels.ops.stark.matrices import CELL_BYTES, Shape, kernels_of, sum_subsets
from proofmill_kernels.ops.stark.schemes import BATCH_CELLS, Scheme, Workspace, batches
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task


class OpenVm(Scheme):
    """A scheme that stacks all columns into a few of one height, and Reed-Solomon encodes each of those."""

    def __init__(
        self, field: Field, shapes: Sequence[Shape], l_skip: int, n_stack: int, log_blowup: int, k_whir: int
    ) -> None:
        super().__init__(field, shapes)
        self._require_domain(bits := l_skip + n_stack + log_blowup, "l_skip, n_stack and log_blowup")
        if k_whir > bits:
            raise InvalidInput(
                f"is {k_whir}, and the codeword has only 2^{bits} rows", "VALUE_OUT_OF_RANGE", label="k_whir"
            )
        height = 1 << (l_skip + n_stack)
        for index, shape in enumerate(shapes):
            if shape.height > height:
                message = f"has {shape.height:,} rows and the stack {height:,}; raise n_stack"
                raise InvalidInput(message, "WRONG_LENGTH", index, label="matrices")
            if index and shape.height > shapes[index - 1].height:
                message = "is taller than the one before it; give the tallest first, as OpenVM does"
                raise InvalidInput(message, "WRONG_ORDER", index, label="matrices")
        self.parameters = l_skip, n_stack, log_blowup, k_whir
        self._l_skip, self.query_bits = l_skip, k_whir
        self.stack = Shape(height, -(-sum(max(s.height, 1 << l_skip) * s.width for s in shapes) // height))
        self._extend_to([Shape(height << log_blowup, self.stack.width)])
        self.work_bytes = next(batches(self.codewords.shapes[0]))[1].nbytes >> log_blowup

    def stack_traces(self, task: Task, traces: Buffer, stack: Buffer, start: int = 0) -> None:
        """Fills `stack` with the stacked matrix's bytes from `start` on, which is where a column starts."""
        position, stop = 0, start + stack.nbytes
        for offset, block in self.traces.blocks:
            bits = max(0, self._l_skip - block.bits)
            first, last = max(start, position), min(stop, position + (block.nbytes << bits))
            for at in range(first, last, CELL_BYTES * BATCH_CELLS):
                target = stack.view(at - start, min(last - at, CELL_BYTES * BATCH_CELLS))
                source = traces.view(offset + ((at - position) >> bits), target.nbytes >> bits)
                count = target.nbytes // CELL_BYTES
                if bits:
                    task.launch(
                        kernels_of(task, self.field)["stretch_cells"],
                        count,
                        source=source,
                        target=target,
                        count=count,
                        bits=bits,
                    )
                else:
                    task.stream.copy(target, source)
            position += block.nbytes << bits
        if position < stop:
            task.stream.fill(stack.view(position - start), 0)

    def encode(self, task: Task, traces: Buffer, stack: Buffer | None, codewords: Buffer, space: Workspace) -> None:
        self._prepare(task, space)
        field, bits, column_bytes = self.field, self._l_skip, CELL_BYTES * self.stack.height
        factors = Scaling(field, bits, 1, pow(2, -bits, field.modulus)).fill(task, space.constants)
        for first, batch in batches(self.codewords.shapes[0]):
            message = space.work.view(0, batch.width * column_bytes)
            target = codewords.view(CELL_BYTES * first * batch.height)
            source = self.stacked(task, traces, stack, first * column_bytes, message)
            cells = message.nbytes // CELL_BYTES
            if bits:
                inverse = NttPasses(
                    field, bits, cells, Flag.INVERSE | Flag.SCALE_OUTPUT | Flag.REVERSE_OUTPUT, task.traits
                )
                inverse.run(task, (source, target, message), space.twiddles, factors=factors)
                sum_subsets(task, field, message, 0, bits)
            self._evaluate(task, message if bits else source, target, batch, self.stack.bits, space.twiddles)

    def stacked(self, task: Task, traces: Buffer, stack: Buffer | None, start: int, spare: Buffer) -> Buffer:
        """Returns stacked columns from byte `start` on.

        Traces that need no stretching already lie as the stack does.
        """
        if stack is not None:
            return stack.view(start, spare.nbytes)
        if start + spare.nbytes <= sum(block.nbytes for _, block in self.traces.blocks if block.bits >= self._l_skip):
            return traces.view(start, spare.nbytes)
        self.stack_traces(task, traces, spare, start)
        return spare
