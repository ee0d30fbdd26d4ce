"""Reads a circuit's input.json as snarkjs does, except that what snarkjs would silently round is refused.

No error quotes a value, since values are secrets and errors may be kept.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from proofmill_kernels.errors import InvalidInput
from proofmill_server.witness.messages import VALUE_BYTES

MAX_DEPTH = 64
MAX_DIGITS = 4096

Inputs = dict[str, bytes]
"""The values of each signal, packed as in a .wtns file. A field of a bus has a name such as `q[1].y`."""

_LARGEST_EXACT = 2**53 - 1
# What JavaScript's BigInt takes, and the white space that it ignores around that.
_INTEGER = re.compile(r"(?P<decimal>[+-]?[0-9]+)|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+")
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_STEP_INTO_BUS = re.compile(r"[.\[]")


def read_inputs(text: bytes | bytearray, modulus: int) -> Inputs:
    inputs: Inputs = {}
    for key, value in _document(text).items():
        for name, leaves in _signals(key, value, MAX_DEPTH):
            if name in inputs:
                raise InvalidInput(f"the signal {quoted(name)} is given twice", "REPEATED_SIGNAL")
            numbers = (_number(leaf, name, index) % modulus for index, leaf in enumerate(leaves))
            inputs[name] = b"".join([number.to_bytes(VALUE_BYTES, "little") for number in numbers])
    for name in inputs:
        for step in _STEP_INTO_BUS.finditer(name):
            if (bus := name[: step.start()]) in inputs:
                message = f"the signal {quoted(bus)} is given both whole and by its part {quoted(name)}"
                raise InvalidInput(message, "REPEATED_SIGNAL")
    return inputs


def require_size(name: str, values: bytes, size: int) -> None:
    """Raises unless a signal was given as many values as the circuit takes, which is none if it has no such input."""
    if (given := len(values) // VALUE_BYTES) and not size:
        raise unknown_signal(name)
    if given != size:
        raise InvalidInput(f"the signal {quoted(name)} has {given:,} values, and takes {size:,}", "WRONG_LENGTH")


def unknown_signal(name: str) -> InvalidInput:
    advice = "; leave out `main.`" if name.startswith("main.") else ""
    return InvalidInput(f"the circuit has no input signal {quoted(name)}{advice}", "UNKNOWN_SIGNAL")


def quoted(name: str) -> str:
    return repr(name[:80])


def _document(text: bytes | bytearray) -> dict[str, Any]:
    try:
        document = json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise _malformed(f"are not JSON: {error}") from None
    except UnicodeDecodeError:
        raise _malformed("are not JSON: they are not Unicode text") from None
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, InvalidOperation):
        raise _malformed("have a number with thousands of digits") from None
    if not isinstance(document, dict):
        raise _malformed('must be a JSON object from signals to values, such as {"a": "3", "b": [1, 2]}')
    return document


def _signals(name: str, value: Any, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Yields each name with its leaves. An object is a bus, and so is each entry of an array of objects."""
    if not depth:
        raise _too_deep()
    first = value
    while isinstance(first, list) and first:
        first = first[0]
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _signals(f"{name}.{field}", part, depth - 1)
    elif isinstance(first, dict):
        for index, part in enumerate(value):
            yield from _signals(f"{name}[{index}]", part, depth - 1)
    else:
        yield name, _flattened([value], depth)


def _flattened(items: list[Any], depth: int) -> list[Any]:
    for _ in range(depth):
        if list not in set(map(type, items)):
            return items
        items = [leaf for item in items for leaf in (item if isinstance(item, list) else [item])]
    raise _too_deep()


def _number(leaf: Any, name: str, index: int) -> int:
    reason, problem = "TYPE_MISMATCH", 'is not an integer; write it like 17, "17" or "0x11"'
    if isinstance(leaf, int | Decimal):
        if not -_LARGEST_EXACT <= leaf <= _LARGEST_EXACT:
            reason, problem = "VALUE_OUT_OF_RANGE", "is past 2^53 - 1, where JavaScript rounds; put it in quotes"
        elif leaf == int(leaf):
            return int(leaf)
    elif isinstance(leaf, str):
        if len(digits := leaf.strip(_SPACE) or "0") > MAX_DIGITS:
            reason, problem = "LIMIT_EXCEEDED", f"has more than {MAX_DIGITS:,} characters"
        elif match := _INTEGER.fullmatch(digits):
            return int(digits, 10 if match["decimal"] else 0)
    raise InvalidInput(f"value {index:,} of the signal {quoted(name)} {problem}", reason, index)


def _malformed(problem: str) -> InvalidInput:
    return InvalidInput(f"the inputs {problem}", "MALFORMED_FILE")


def _too_deep() -> InvalidInput:
    return InvalidInput(f"the inputs are nested more than {MAX_DEPTH} deep", "LIMIT_EXCEEDED")
