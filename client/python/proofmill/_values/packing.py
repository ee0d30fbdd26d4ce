"""Packs the lists, arrays and bytes that callers pass into flat bytes, without a copy where possible."""

import operator
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

from proofmill._core.arguments import listed
from proofmill._core.arrays import is_array, np
from proofmill._core.catalog import FieldSpec, GroupSpec
from proofmill._errors import InvalidInput
from proofmill._values.point import Point
from proofmill._values.sources import Packed

_SCALAR_WIDTHS = (1, 2, 4, 8, 16, 32)


def elements(field: FieldSpec, values: Any, encoding: str, label: str) -> Packed:
    """Packs field elements. Plain integers become little-endian, whatever `encoding` says."""
    if isinstance(values, int):
        return Packed(_integers([values], field.nbytes, label), "le")
    if _is_column(values):
        return _column(values, field.nbytes, encoding, label)
    if (data := _flat(values, label)) is not None:
        if (width := _row_bytes(values)) not in (None, field.nbytes):
            message = f"a row of {label} has {width} bytes and an element of {field.name} has {field.nbytes}"
            raise InvalidInput(message, "WRONG_WIDTH")
        return Packed(data, encoding)
    return Packed(_integers(_listed(values, label), field.nbytes, label), "le")


def scalars(values: Any, encoding: str, width: int | None, label: str) -> tuple[Packed, int]:
    """Packs MSM scalars, and returns them with their width in bytes. Integers are packed as narrowly as they allow."""
    if width is not None and width not in _SCALAR_WIDTHS:
        raise InvalidInput(f"a scalar has 1, 2, 4, 8, 16 or 32 bytes, not {width}", "WRONG_WIDTH")
    if _is_column(values):
        width = width or (32 if encoding == "montgomery" else values.itemsize)
        return _column(values, width, encoding, label), width
    if (data := _flat(values, label)) is not None:
        row = _row_bytes(values)
        if row is not None and row not in ((width,) if width else _SCALAR_WIDTHS):
            wanted = width or "1, 2, 4, 8, 16 or 32"
            raise InvalidInput(f"a row of {label} has {row} bytes and a scalar has {wanted}", "WRONG_WIDTH")
        return Packed(data, encoding), row or width or 32
    numbers = _listed(values, label)
    if width is None:
        bits = max((n.bit_length() if isinstance(n, int) and n >= 0 else 256 for n in numbers), default=0)
        width = next((w for w in _SCALAR_WIDTHS if bits <= 8 * w), 32)
    return Packed(_integers(numbers, width, label), "le"), width


def points(group: GroupSpec, values: Any, encoding: str, label: str) -> Packed:
    """Packs affine points. Coordinates given as integers become little-endian, whatever `encoding` says."""
    if (data := _flat(values, label)) is not None:
        return Packed(data, encoding)
    each = 2 * group.degree
    numbers = [n for index, point in enumerate(_listed(values, label)) for n in _numbers(group, point, index, label)]
    return Packed(_integers(numbers, group.base.nbytes, label, lambda position: position // each), "le")


def is_packed(values: Any) -> bool:
    """Returns whether the values are already bytes or a numeric array."""
    return isinstance(values, bytes | bytearray | memoryview) or (is_array(values) and values.dtype.kind != "O")


def _numbers(group: GroupSpec, point: Any, index: int, label: str) -> Iterator[Any]:
    if isinstance(point, Point):
        if point._spec != group:
            raise InvalidInput(f"{label}[{index}] holds {point.group} where {group.name} is needed", "TYPE_MISMATCH")
        point = point.xy
    if point is None:
        return iter([0] * 2 * group.degree)
    try:
        x, y = point
        if group.degree == 1:
            return iter((x, y))
        (x0, x1), (y0, y1) = x, y
    except (TypeError, ValueError):
        shape = "(x, y)" if group.degree == 1 else "((x0, x1), (y0, y1))"
        problem = f"is no point of {group.name}: write {shape}, or None (in JSON, null) for infinity"
        raise InvalidInput(problem, "MALFORMED_POINT", index, label=label) from None
    return iter((x0, x1, y0, y1))


def _listed(values: Any, label: str) -> list[Any]:
    wanted = "a list, bytes, an array or an earlier result"
    return [values] if isinstance(values, Integral) else listed(values, label, wanted)


def _integers(numbers: list[Any], width: int, label: str, index_of: Callable[[int], int] = int) -> memoryview:
    packed = bytearray()
    try:
        for number in numbers:
            packed += operator.index(number).to_bytes(width, "little")
    except TypeError:
        index = index_of(len(packed) // width)
        problem = f"holds a {type(number).__name__} where an integer is needed"
        raise InvalidInput(problem, "TYPE_MISMATCH", index, label=label) from None
    except OverflowError:
        raise _out_of_range(label, index_of(len(packed) // width), width) from None
    return memoryview(packed)


def _out_of_range(label: str, index: int, width: int) -> InvalidInput:
    problem = f"is negative or does not fit {width} bytes; reduce it first"
    return InvalidInput(problem, "VALUE_OUT_OF_RANGE", index, label=label)


def _is_column(values: Any) -> bool:
    return is_array(values) and values.ndim <= 1 and values.dtype.kind in "uib"


def _column(values: Any, width: int, encoding: str, label: str) -> Packed:
    """Packs a one-dimensional array, which holds one number in each entry whatever its dtype's size and byte order."""
    values = values.reshape(-1)
    if values.dtype.kind == "i" or values.itemsize > width:
        largest = min(2 ** (8 * width) - 1, np.iinfo(values.dtype).max)
        if (unfit := (values < 0) | (values > largest)).any():
            raise _out_of_range(label, int(unfit.argmax()), width)
    if width <= 8:
        packed = np.ascontiguousarray(values, f"<u{width}")
    else:
        packed = np.zeros((len(values), width // 8), "<u8")
        packed[:, 0] = values
    return Packed(packed.reshape(-1).view(np.uint8).data, "montgomery" if encoding == "montgomery" else "le")


def _flat(values: Any, label: str) -> memoryview | None:
    """Returns the bytes of anything that is packed already, uncopied if they are contiguous."""
    if not is_packed(values):
        return None
    if not is_array(values) and (view := memoryview(values)).format == "B" and view.ndim == 1 and view.contiguous:
        return view
    array = values if is_array(values) else np.asarray(memoryview(values))
    if array.dtype.kind not in "uib":
        raise InvalidInput(f"is an array of {array.dtype}, where integers are needed", "TYPE_MISMATCH", label=label)
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _row_bytes(values: Any) -> int | None:
    return values.itemsize * values.shape[-1] if is_array(values) and values.ndim > 1 else None
