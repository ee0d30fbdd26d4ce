"""The operations on field vectors. A field runs each at once; a batch collects them."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, Unpack

from numpy.typing import NDArray

from proofmill._errors import InvalidInput
from proofmill._results import Options
from proofmill._sequences import Vector

R = TypeVar("R")


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """An operation in a batch. Later operations of that batch take it as an operand."""

    _kind: str
    _operands: Mapping[str, Any]
    _parameters: Mapping[str, Any]
    _options: Options


Values = int | Iterable[int] | bytes | bytearray | memoryview | NDArray[Any] | Vector | Step
"""A 1-D array holds one number an entry; in an array of more dimensions, each row is one packed element."""


class Operations(ABC, Generic[R]):
    """Operands that are combined element by element have the same length, or are a single element."""

    @abstractmethod
    def _apply(self, step: Step) -> R: ...

    def add(self, a: Values, b: Values, **options: Unpack[Options]) -> R:
        return self._apply(Step("add", {"a": a, "b": b}, {}, options))

    def sub(self, a: Values, b: Values, **options: Unpack[Options]) -> R:
        return self._apply(Step("sub", {"a": a, "b": b}, {}, options))

    def mul(self, a: Values, b: Values, **options: Unpack[Options]) -> R:
        return self._apply(Step("mul", {"a": a, "b": b}, {}, options))

    def neg(self, values: Values, **options: Unpack[Options]) -> R:
        return self._apply(Step("neg", {"values": values}, {}, options))

    def square(self, values: Values, **options: Unpack[Options]) -> R:
        return self._apply(Step("square", {"values": values}, {}, options))

    def pow(self, values: Values, exponent: int, **options: Unpack[Options]) -> R:
        """0^0 is 1."""
        if (exponent := operator.index(exponent)) < 0:
            raise InvalidInput("the exponent is negative; invert first", "VALUE_OUT_OF_RANGE")
        packed = exponent.to_bytes(-(-exponent.bit_length() // 8), "little")
        return self._apply(Step("pow", {"values": values}, {"exponent": packed}, options))

    def inverse(self, values: Values, **options: Unpack[Options]) -> R:
        """Zero gives zero."""
        return self._apply(Step("inverse", {"values": values}, {}, options))

    def dot(self, a: Values, b: Values, **options: Unpack[Options]) -> R:
        """One element."""
        return self._apply(Step("dot", {"a": a, "b": b}, {}, options))

    def sum(self, values: Values, **options: Unpack[Options]) -> R:
        """One element."""
        return self._apply(Step("sum", {"values": values}, {}, options))

    def running_product(self, values: Values, **options: Unpack[Options]) -> R:
        """Element i is values[0] * ... * values[i]."""
        return self._apply(Step("running_product", {"values": values}, {}, options))

    def linear_combination(self, coefficients: Values, vectors: Sequence[Values], **options: Unpack[Options]) -> R:
        """The sum of coefficients[j] * vectors[j]."""
        operands = {"coefficients": coefficients, "vectors": list(vectors)}
        return self._apply(Step("linear_combination", operands, {}, options))

    def evaluate(self, coefficients: Values, point: Values, **options: Unpack[Options]) -> R:
        """A polynomial, constant term first, at one point."""
        return self._apply(Step("evaluate", {"coefficients": coefficients, "point": point}, {}, options))

    def slice(self, values: Values, start: int, stop: int | None = None, **options: Unpack[Options]) -> R:
        """A copy of elements `start` up to `stop`, which must exist. `vector[start:stop]` is a view."""
        parameters = {"offset": _size(start, "start")}
        if stop is not None:
            parameters["length"] = _size(stop - start, "stop - start")
        return self._apply(Step("slice", {"values": values}, parameters, options))

    def pad(self, values: Values, length: int, **options: Unpack[Options]) -> R:
        """The elements, then zeros up to `length`."""
        return self._apply(Step("pad", {"values": values}, {"length": _size(length, "length")}, options))

    def rotate(self, values: Values, shift: int, **options: Unpack[Options]) -> R:
        """Element i is values[(i + shift) % len(values)]."""
        _size(abs(shift), "the size of the shift")
        return self._apply(Step("rotate", {"values": values}, {"shift": operator.index(shift)}, options))


def _size(number: int, label: str) -> int:
    if not 0 <= (number := operator.index(number)) < 2**63:
        raise InvalidInput(f"{label} must be at least 0 and below 2^63", "RANGE_OUT_OF_BOUNDS")
    return number
