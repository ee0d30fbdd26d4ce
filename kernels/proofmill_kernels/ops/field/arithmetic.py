"""Expressions for arithmetic on vectors of field elements: element-wise operations, reductions and scans."""

from collections.abc import Mapping, Sequence
from typing import Literal

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.vectors import Expression, product_cost
from proofmill_kernels.params import FIELDS, Field
from proofmill_kernels.runtime import HostBytes, Shape, Task
from proofmill_kernels.runtime.arguments import CheckedKernel

FIELD_VECTORS = Source.beside(__name__, "field_vectors.c", subjects=FIELDS.values(), self_test="arithmetic")

# How many elements one thread folds into one, at the least. A few rounds then reduce any vector.
_FAN_IN = 16
# How many elements share one inversion, where there are enough to fill the device all the same.
_INVERSION_BATCH = 256


class _FieldExpression(Expression):
    subject: Field

    def __init__(self, count: int, inputs: Sequence[Expression]) -> None:
        super().__init__(inputs[0].subject, count, inputs)

    def own_shape(self) -> Shape:
        return Shape()

    def _kernels(self, task: Task) -> Mapping[str, CheckedKernel]:
        return task.kernels(FIELD_VECTORS.unit(self.subject))

    def _operands(self, buffers: Sequence[Buffer], start: int = 0) -> dict[str, Argument]:
        """Returns the kernel arguments `a` and `b`, from element `start` on. A step of 0 repeats a single element."""
        size = self.subject.nbytes
        arguments: dict[str, Argument] = {}
        for name, buffer in zip("ab", buffers, strict=False):
            step = int(buffer.nbytes != size)
            arguments[name], arguments[f"{name}_step"] = buffer.view(start * size * step), step
        return arguments


def common_length(operands: Sequence[Expression]) -> int:
    """Returns the length of vectors that are combined element by element. A single element is broadcast."""
    lengths = list(dict.fromkeys(operand.count for operand in operands if operand.count != 1))
    if len(lengths) > 1:
        raise InvalidInput(
            f"operands have {lengths[0]:,} and {lengths[1]:,} elements; they must be equally long, or one element",
            "WRONG_LENGTH",
        )
    return lengths[0] if lengths else 1


class Elementwise(_FieldExpression):
    """An expression that applies one arithmetic operation element by element."""

    def __init__(self, operation: Literal["add", "sub", "mul", "neg", "square"], *operands: Expression) -> None:
        super().__init__(common_length(operands), operands)
        self._kernel_name = f"field_{operation}"

    def own_shape(self) -> Shape:
        return Shape(self._kernel_name)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        kernel = self._kernels(task)[self._kernel_name]
        for start, count in task.steps(self.count, self.cost_each()):
            task.launch(kernel, count, out=self.part(out, start, count), count=count, **self._operands(buffers, start))


class Power(_FieldExpression):
    """An expression that raises every element to one non-negative power, by square-and-multiply. 0^0 is 1."""

    def __init__(self, base: Expression, exponent: int) -> None:
        super().__init__(base.count, [base])
        # Into 1 .. p - 1 and not 0 .. p - 2, so that zero to a positive power stays zero.
        self._exponent = exponent and (exponent - 1) % (self.subject.modulus - 1) + 1
        self._exponent_bytes = HostBytes.of(self._exponent.to_bytes(self.subject.nbytes, "little"))

    def own_shape(self) -> Shape:
        return Shape(self._exponent.bit_length(), [self._exponent_bytes])

    def scratch_sizes(self) -> Sequence[int]:
        return [self.subject.nbytes]

    def cost_each(self) -> float:
        return (1 + 1.5 * self._exponent.bit_length()) * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        base, exponent = buffers
        kernel = self._kernels(task)["field_pow"]
        task.receive(exponent, self._exponent_bytes)
        for start, count in task.steps(self.count, self.cost_each()):
            task.launch(
                kernel,
                count,
                out=self.part(out, start, count),
                count=count,
                a=self.part(base, start, count),
                exponent=exponent,
            )


class Inverse(_FieldExpression):
    """An expression that inverts every element by Montgomery's trick, at 3 products each. Zero gives zero."""

    def __init__(self, values: Expression) -> None:
        super().__init__(values.count, [values])

    def cost_each(self) -> float:
        return 5 * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        kernel = self._kernels(task)["field_inverse"]
        for start, count in task.steps(self.count, self.cost_each()):
            lanes = inversion_lanes(task, count)
            task.launch(
                kernel,
                lanes,
                out=self.part(out, start, count),
                count=count,
                a=self.part(buffers[0], start, count),
                lanes=lanes,
            )


def inversion_lanes(task: Task, count: int) -> int:
    """Returns how many threads share a batch inversion of `count` elements.

    Half the device's threads already keep its multipliers busy, and fewer lanes mean fewer inversions.
    """
    return max(min(-(-count // 4), task.traits.threads // 2), count // _INVERSION_BATCH)


class LinearCombination(_FieldExpression):
    """An expression for the sum of coefficients[j] * vectors[j]."""

    def __init__(self, coefficients: Expression, vectors: Sequence[Expression]) -> None:
        if not vectors or coefficients.count != len(vectors):
            raise InvalidInput(
                f"there are {coefficients.count:,} coefficients and {len(vectors):,} vectors;"
                " a linear combination needs as many of one as of the other, and at least one",
                "WRONG_LENGTH",
            )
        super().__init__(common_length(vectors), [coefficients, *vectors])

    def cost_each(self) -> float:
        return (len(self.inputs) - 1) * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        coefficients, *vectors = buffers
        kernel = self._kernels(task)["field_mul_add"]
        task.stream.fill(out, 0)
        for start, count in task.steps(self.count, self.cost_each()):
            for j, vector in enumerate(vectors):
                operands = self._operands([self.part(coefficients, j, 1), vector], start)
                task.launch(kernel, count, out=self.part(out, start, count), count=count, **operands)


class _Fold(_FieldExpression):
    """A parallel reduction of `length` terms to one element, in rounds. Each round leaves a power of two."""

    def __init__(self, length: int, inputs: Sequence[Expression]) -> None:
        super().__init__(1, inputs)
        self._length = length
        self._rounds = []
        while length > 2 * _FAN_IN:
            length = 1 << (length // _FAN_IN).bit_length() - 1
            self._rounds.append(length)

    def scratch_sizes(self) -> Sequence[int]:
        return [lanes * self.subject.nbytes for lanes in self._rounds]

    def cost_each(self) -> float:
        return self._length * product_cost(self.subject)

    def _fold(self, task: Task, out: Buffer, scratch: Sequence[Buffer], name: str, **operands: Argument) -> None:
        """Runs the kernel `name` on `operands` in the first round, and folds its result in the others."""
        count = self._length
        for lanes, target in zip([*self._rounds, 1], [*scratch, out], strict=True):
            task.launch(self._kernels(task)[name], lanes, out=target, lanes=lanes, count=count, **operands)
            (name, operands), count = self._next_round(target, operands), lanes

    def _next_round(self, partial: Buffer, operands: dict[str, Argument]) -> tuple[str, dict[str, Argument]]:
        """Returns the kernel and the operands that fold the result of a round which had `operands`."""
        return "field_sum", {"a": partial}


class Sum(_Fold):
    """An expression for the sum of a vector's elements."""

    def __init__(self, values: Expression) -> None:
        super().__init__(values.count, [values])

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        self._fold(task, out, buffers[1:], "field_sum", a=buffers[0])


class Dot(_Fold):
    """An expression for the inner product of two vectors."""

    def __init__(self, a: Expression, b: Expression) -> None:
        super().__init__(common_length([a, b]), [a, b])

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        self._fold(task, out, buffers[2:], "field_dot", **self._operands(buffers[:2]))


class Evaluation(_Fold):
    """An expression for a polynomial's value at one point, by Horner's rule. The constant term comes first."""

    def __init__(self, coefficients: Expression, point: Expression) -> None:
        if point.count != 1:
            raise InvalidInput(f"a polynomial is evaluated at one point, not {point.count:,}", "WRONG_LENGTH")
        super().__init__(coefficients.count, [coefficients, point])

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        self._fold(task, out, buffers[2:], "field_evaluate", coefficients=buffers[0], x=buffers[1])

    def _next_round(self, partial: Buffer, operands: dict[str, Argument]) -> tuple[str, dict[str, Argument]]:
        return "field_evaluate", operands | {"coefficients": partial}


class RunningProduct(_FieldExpression):
    """An expression for the prefix products, out[i] = values[0] * ... * values[i]."""

    def __init__(self, values: Expression) -> None:
        super().__init__(values.count, [values])
        self._lengths = [self.count]
        while self._lengths[-1] > _FAN_IN:
            self._lengths.append(-(-self._lengths[-1] // _FAN_IN))

    def scratch_sizes(self) -> Sequence[int]:
        return [length * self.subject.nbytes for length in self._lengths[1:]]

    def cost_each(self) -> float:
        return 2 * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        """Runs a parallel scan: up a tree of the products of runs, and down it again with their prefix products."""
        kernels, lengths, top = self._kernels(task), [*self._lengths, 1], len(buffers) - 1
        for level in range(top):
            runs = lengths[level + 1]
            task.launch(
                kernels["field_run_products"],
                runs,
                out=buffers[level + 1],
                runs=runs,
                length=_FAN_IN,
                count=lengths[level],
                a=buffers[level],
            )
        for level in range(top, -1, -1):
            runs, target = lengths[level + 1], buffers[level] if level else out
            above = buffers[level + 1] if level < top else None
            task.launch(
                kernels["field_running_product"],
                runs,
                out=target,
                runs=runs,
                length=_FAN_IN,
                count=lengths[level],
                a=buffers[level],
                through_run=above,
            )
