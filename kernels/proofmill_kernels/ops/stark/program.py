"""Generates the traces of OpenVM's program chip."""

import numpy as np

from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding, describer, layout_of
from proofmill_kernels.ops.limits import require_length, whole_count
from proofmill_kernels.ops.stark.commit import Tree
from proofmill_kernels.ops.stark.matrices import CELL_BYTES, Shape, kernels_of
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import HostBytes, Task

HOLE = 0xFFFFFFFF
"""The opcode of a slot that has no instruction."""

_INSTRUCTION_WORDS = 8
_PC_STEP = 4
_PC_LIMIT = 1 << 30


class ProgramTrace:
    """The trace of a program, whose slots hold an opcode and seven operands each. The host only finds empty slots."""

    def __init__(self, field: Field, pc_base: int, slots: HostArray, encoding: Encoding) -> None:
        count = whole_count(slots.nbytes, CELL_BYTES * _INSTRUCTION_WORDS, "slots", "instructions")
        if pc_base + _PC_STEP * max(0, count - 1) >= _PC_LIMIT:
            message = f"{count:,} slots from pc {pc_base:,} on pass the highest pc, 2^30 - 1"
            raise InvalidInput(message, "VALUE_OUT_OF_RANGE")
        require_length(count * _INSTRUCTION_WORDS, field, "slots")
        self._defined = np.flatnonzero(slots.view(np.uint32)[::_INSTRUCTION_WORDS] != HOLE).astype(np.uint32)
        self.shape = Shape(1 << max(0, len(self._defined) - 1).bit_length(), 1 + _INSTRUCTION_WORDS)
        require_length(self.shape.cells, field, "the program's trace")
        self.staging_bytes = slots.nbytes + self._defined.nbytes
        self._field, self._pc_base, self._slots, self._layout = field, pc_base, slots, layout_of(field, encoding)

    def load(self, task: Task, target: Buffer, staging: Buffer) -> None:
        defined, height = staging.view(self._slots.nbytes), self.shape.height
        if len(self._defined):
            task.stream.upload(staging, self._slots)
            task.stream.upload(defined, self._defined.view(np.uint8))
        error_flag = task.error_flag(describer("slots", self._field)).buffer
        task.launch(
            kernels_of(task, self._field)["program_trace"],
            height,
            slots=staging,
            defined=defined,
            instructions=len(self._defined),
            pc_base=self._pc_base,
            trace=target,
            height=height,
            layout=self._layout,
            error_flag=error_flag,
        )


class Frequencies(Expression):
    """An expression for the column beside a program's trace: each instruction's count modulo p, and then zeros."""

    subject: Field

    def __init__(self, program: Tree, counts: HostBytes) -> None:
        super().__init__(program.scheme.field, program.scheme.traces.shapes[0].height)
        self._counts = counts
        self._given = whole_count(counts.array.nbytes, CELL_BYTES, "frequencies", "counts")
        if self._given > self.count:
            message = f"there are {self._given:,} frequencies, and the program's trace has {self.count:,} rows"
            raise InvalidInput(message, "WRONG_LENGTH")

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        task.stream.fill(out, 0)
        if self._given:
            task.receive(out.view(0, self._counts.array.nbytes), self._counts)
            task.launch(kernels_of(task, self.subject)["reduce_counts"], self._given, counts=out, count=self._given)
