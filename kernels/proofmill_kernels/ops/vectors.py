"""Vectors of field elements or points, and expressions that yield one.

An expression is a plan whose inputs are expressions, so that decoding, arithmetic and encoding make a single plan:
`Download(Elementwise("mul", Upload(a), Upload(b)))` reserves memory once and waits for the device once.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.check_record import CheckRecord
from proofmill_kernels.ops.encodings import Subject
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.params import Field, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Replayable, Shape, Task
from proofmill_kernels.runtime.task import ErrorFlag, raise_first_error

# A replay copies resident operands in and a kept result out. For longer ones, that costs more than the replay saves.
_LONGEST_COPIED_BYTES = 4 << 20


def product_cost(subject: Subject) -> float:
    """Returns the cost of one product of elements or of coordinates, in 256-bit products."""
    if isinstance(subject, Group):
        return product_cost(subject.base) * (1 if subject.degree == 1 else 3)
    return max(subject.words / 8, 0.5) ** 2


def power_cost(field: Field) -> float:
    """Returns the cost of a power whose exponent is as long as the modulus."""
    return 1.5 * field.bits * product_cost(field)


def inversion_cost(field: Field) -> float:
    return 40 * product_cost(field)


class Expression(ABC):
    """A plan that yields `count` elements in the device's Montgomery form. It never writes to its inputs."""

    def __init__(self, subject: Subject, count: int, inputs: Sequence["Expression"] = ()) -> None:
        self.subject = subject
        self.count = count
        self.nbytes = count * subject.nbytes
        self.inputs = inputs

    def peak_bytes(self) -> int:
        own = footprint(self.nbytes) + sum(map(footprint, self.scratch_sizes()))
        return own + sum(source.peak_bytes() for source in self.inputs)

    def cost(self) -> float:
        return self.count * self.cost_each() + sum(source.cost() for source in self.inputs)

    def run(self, task: Task) -> Buffer:
        return self.run_into(task, task.allocate(self.nbytes))

    def run_into(self, task: Task, out: Buffer) -> Buffer:
        inputs = [source.run(task) for source in self.inputs]
        if self.count:
            self.compute(task, out, *inputs, *map(task.allocate, self.scratch_sizes()))
        return out

    def whole_shape(self) -> Shape | None:
        """Returns the shape of the whole expression, or None if any part of it cannot be recorded."""
        if (own := self.own_shape()) is None:
            return None
        key: list[Hashable] = [type(self), self.subject.name, self.count, own.key]
        inputs: list[HostBytes | Buffer] = [*own.inputs]
        resident = [*own.resident]
        for source in self.sources():
            if (shape := source.whole_shape()) is None:
                return None
            key.append(shape.key)
            inputs += shape.inputs
            resident += shape.resident
        return Shape(tuple(key), inputs, resident)

    def own_shape(self) -> Shape | None:
        """Returns what decides the commands of `compute`, beside the subject, the count and the sources.

        An expression that overrides this keeps the rules of `Replayable.queue`.
        """
        return None

    def sources(self) -> Sequence["Expression"]:
        """Returns every expression that this one runs."""
        return self.inputs

    def passed(self) -> Check:
        """Returns the strongest check that the points which it yields are known to pass, once it has run."""
        return Check.NONE

    def scratch_sizes(self) -> Sequence[int]:
        return ()

    def cost_each(self) -> float:
        """Returns the work for each element of the result."""
        return product_cost(self.subject)

    @abstractmethod
    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        """Fills `out`, which is not empty. `buffers` are the inputs, then the scratch buffers."""

    def part(self, buffer: Buffer, start: int, count: int) -> Buffer:
        """Returns a view of `count` elements from `start` on, in a buffer of this expression's subject."""
        return buffer.view(start * self.subject.nbytes, count * self.subject.nbytes)


@dataclass(frozen=True)
class Vector:
    """A result that stays on the device until its allocation is released."""

    subject: Subject
    count: int
    allocation: Allocation[Any]
    offset: int = 0
    checks: CheckRecord | None = None
    """What checks have shown of its points. Field elements and the parts of a key have none."""
    first: int = 0
    """The number by which `checks` knows its first point, which is not 0 in a shard."""


class Resident(Expression):
    """An expression for a range of a vector that is on the device.

    The caller holds the vector until the plan has run.
    """

    def __init__(self, vector: Vector, start: int = 0, count: int | None = None, *, label: str = "vector") -> None:
        super().__init__(vector.subject, range_length(vector.count, start, count, label))
        self.start = start
        self.label = label
        self.checks = vector.checks
        self.span = range(vector.first + start, vector.first + start + self.count)
        """The numbers by which `checks` knows its points."""
        self._vector = vector
        self.buffer = Buffer(vector.allocation.memory, vector.offset + start * vector.subject.nbytes, self.nbytes)

    def slice(self, start: int, count: int) -> "Resident":
        return Resident(self._vector, self.start + start, count, label=self.label)

    def own_shape(self) -> Shape | None:
        return Shape((), [self.buffer]) if self.nbytes <= _LONGEST_COPIED_BYTES else None

    def passed(self) -> Check:
        return self.checks.passed(self.span) if self.checks else Check.NONE

    def peak_bytes(self) -> int:
        return 0

    def cost(self) -> float:
        return 0

    def run(self, task: Task) -> Buffer:
        return self.buffer

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        task.stream.copy(out, self.buffer)


class Keep(Replayable[tuple[Buffer, list[ErrorFlag]], Vector]):
    """The plan that evaluates an expression into a vector of its own."""

    def __init__(self, source: Expression) -> None:
        self._source = Window(source, 0, source.count) if isinstance(source, Resident) else source

    def shape(self) -> Shape | None:
        """Resident operands alone need no check and so only one wait, which a replay could not better."""
        nbytes = self._source.nbytes
        shape = self._source.whole_shape() if 0 < nbytes <= _LONGEST_COPIED_BYTES else None
        if shape is None or not any(isinstance(data, HostBytes) for data in shape.inputs):
            return None
        return shape._replace(kept_bytes=nbytes)

    def peak_bytes(self) -> int:
        return self._source.peak_bytes()

    def cost(self) -> float:
        return self._source.cost()

    def queue(self, task: Task) -> tuple[Buffer, list[ErrorFlag]]:
        return self._source.run(task), task.error_flags

    def finish(self, task: Task, queued: tuple[Buffer, list[ErrorFlag]]) -> Vector:
        source, (buffer, error_flags) = self._source, queued
        raise_first_error(error_flags)
        checks = (
            CheckRecord(source.subject, source.count, source.passed()) if isinstance(source.subject, Group) else None
        )
        return Vector(source.subject, source.count, task.keep(buffer), checks=checks)


@contextmanager
def kept(engine: Engine, source: Expression, budget: CallBudget) -> Iterator[Resident]:
    """Evaluates an expression, and holds its result on the device inside the block."""
    vector = engine.run(Keep(source), budget)
    with vector.allocation:
        yield Resident(vector)


class Write:
    """The plan that evaluates an expression into a range of a vector, which no other call may be using."""

    def __init__(self, target: Resident, source: Expression) -> None:
        assert target.nbytes == source.nbytes
        self._target, self._source = target, source

    def peak_bytes(self) -> int:
        return max(0, self._source.peak_bytes() - footprint(self._source.nbytes))

    def cost(self) -> float:
        return self._source.cost()

    def run(self, task: Task) -> None:
        self._source.run_into(task, self._target.buffer)
        task.require_valid_input()


class RawUpload(Expression):
    """An expression that uploads elements which are in the device's Montgomery form already."""

    def __init__(self, subject: Subject, data: bytes) -> None:
        super().__init__(subject, len(data) // subject.nbytes)
        self._array = np.frombuffer(data, np.uint8)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        task.stream.upload(out, self._array)


class Joined(Expression):
    """An expression for several vectors laid end to end. Each part is computed in its place."""

    def __init__(self, parts: Sequence[Expression]) -> None:
        require_length(count := sum(part.count for part in parts), parts[0].subject, "the batch")
        super().__init__(parts[0].subject, count)
        self._parts = [part for part in parts if part.count]

    @staticmethod
    def of(parts: Sequence[Expression]) -> Expression:
        return parts[0] if len(parts) == 1 else Joined(parts)

    def own_shape(self) -> Shape:
        return Shape()

    def sources(self) -> Sequence[Expression]:
        return self._parts

    def peak_bytes(self) -> int:
        return super().peak_bytes() + sum(max(0, part.peak_bytes() - footprint(part.nbytes)) for part in self._parts)

    def cost(self) -> float:
        return sum(part.cost() for part in self._parts)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        offset = 0
        for part in self._parts:
            part.run_into(task, out.view(offset, part.nbytes))
            offset += part.nbytes


class Window(Expression):
    """An expression for `count` elements from `start` on, padded with zeros or infinity past the source's end."""

    def __init__(self, source: Expression, start: int, count: int) -> None:
        super().__init__(source.subject, count, [source])
        self._start = start
        self._copied = min(count, source.count - start)

    def own_shape(self) -> Shape:
        return Shape(self._start)

    def passed(self) -> Check:
        return self.inputs[0].passed()

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        if self._copied:
            task.stream.copy(out, self.part(buffers[0], self._start, self._copied))
        if self._copied < self.count:
            task.stream.fill(self.part(out, self._copied, self.count - self._copied), 0)


def zeros(field: Field, count: int) -> Expression:
    return Window(RawUpload(field, b""), 0, count)


class Rotation(Expression):
    """An expression for a cyclic shift, out[i] = source[(i + shift) mod count]."""

    def __init__(self, source: Expression, shift: int) -> None:
        super().__init__(source.subject, source.count, [source])
        self._shift = shift

    def own_shape(self) -> Shape:
        return Shape(self._shift)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        shift = self._shift % self.count
        task.stream.copy(out, self.part(buffers[0], shift, self.count - shift))
        if shift:
            task.stream.copy(self.part(out, self.count - shift, shift), self.part(buffers[0], 0, shift))


def range_length(available: int, start: int, length: int | None, label: str, unit: str = "elements") -> int:
    """Returns the length of a range, which None extends to the end, or raises if it does not fit."""
    if start + (length or 0) > available:
        wanted = f"a range from {start:,}" if length is None else f"{length:,} from {start:,} on"
        raise InvalidInput(f"has {available:,} {unit}, too few for {wanted}", "RANGE_OUT_OF_BOUNDS", label=label)
    return available - start if length is None else length


def require_subject(actual: Subject, expected: Subject, label: str) -> None:
    """Raises unless a vector is of the expected field or group. Aliases, such as grumpkin.fr and bn254.fq, match."""
    same_field = isinstance(actual, Field) and isinstance(expected, Field) and actual.modulus == expected.modulus
    if not same_field and actual != expected:
        raise InvalidInput(f"holds {actual.name} where {expected.name} is needed", "TYPE_MISMATCH", label=label)
