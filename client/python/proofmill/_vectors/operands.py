"""The forms in which a caller can pass field elements or points to an operation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from proofmill._core.arrays import NDArray
from proofmill._values.point import Coordinates, Point
from proofmill._vectors.destination import Options
from proofmill._vectors.sequences import Points, Vector


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """An operation in a batch. Later operations of that batch take it as an operand."""

    _kind: str
    _operands: Mapping[str, Any]
    _parameters: Mapping[str, Any]
    _options: Options


Values = int | Iterable[int] | bytes | bytearray | memoryview | NDArray[Any] | Vector | Step
"""Field elements or scalars.

A 1-D array holds one number in each entry; in an array of more dimensions, each row is one packed element.
"""


PointValues = Iterable[Coordinates | Point] | bytes | bytearray | memoryview | NDArray[Any] | Points
