"""Reads the file of a circom-witnesscalc graph, in versions 001 and 002.

It is a magic string and the number of nodes; each node, and then the metadata, as a protobuf message after its length;
and the position of the metadata. Version 002 describes the inputs in a format of its own, which knows buses.
"""

import io
import math
import struct
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from proofmill.wire.chunks import read_varint
from proofmill_kernels.devices import HostArray
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.graph import FIELD
from proofmill_server.rpc.scanning import fields_of
from proofmill_server.witness.graph_inputs import InputLayout, Member
from proofmill_server.witness.inputs import MAX_DEPTH
from proofmill_server.witness.messages import MAX_SIGNALS

_HEAD, _TAIL = struct.Struct("<14sQ"), struct.Struct("<Q")
_VERSIONS = b"wtns.graph.001", b"wtns.graph.002"
_SIGNALS, _INPUTS, _PRIME, _TYPED_INPUTS = 1, 2, 3, 5  # the metadata's fields
_MOST_VARINT_BYTES = 5


class GraphFile(NamedTuple):
    """The parts of a graph. Its nodes are not yet checked."""

    nodes: HostArray
    node_count: int
    signals: NDArray[np.uint32]
    """The node of each entry of the witness."""
    layout: InputLayout
    input_count: int
    """The number of input values, with the constant 1."""


def read_graph(content: memoryview) -> GraphFile:
    try:
        version, node_count = _HEAD.unpack_from(content)
        if version not in _VERSIONS:
            raise InvalidInput(f"it is a graph of version {version[-3:]!r}; 001 and 002 are known", "MALFORMED_FILE")
        (position,) = _TAIL.unpack_from(content, content.nbytes - _TAIL.size)
        length, start = read_varint(content, position)
        _require(position >= _HEAD.size and start + length + _TAIL.size == content.nbytes)
        metadata = _fields(content[start : start + length])
        for prime in metadata[_PRIME]:
            if int.from_bytes(_fields(prime)[1][-1], "little") != FIELD.modulus:
                raise InvalidInput("it is a graph for a prime other than bn128; use the .wasm", "UNKNOWN_CURVE")
        if metadata[_TYPED_INPUTS]:
            layout = _TypedInputs(metadata[_TYPED_INPUTS][-1]).layout()
        else:
            layout = InputLayout(dict(map(_plain_input, metadata[_INPUTS])), [])
        signals, inputs = _varints(b"".join(metadata[_SIGNALS])), _size(layout, layout.inputs, 1, MAX_DEPTH, {})
    except (DecodeError, LookupError, ValueError, struct.error):
        raise InvalidInput("it is a graph that is cut off, or whose metadata is damaged", "MALFORMED_FILE") from None
    if not (0 < len(signals) <= MAX_SIGNALS and inputs <= MAX_SIGNALS):
        raise InvalidInput(f"a circuit must have 1 to {MAX_SIGNALS:,} signals", "LIMIT_EXCEEDED")
    return GraphFile(np.frombuffer(content[_HEAD.size : position], np.uint8), node_count, signals, layout, inputs)


class _TypedInputs:
    """A reader of version 002's list of inputs, which is followed by the list of bus types."""

    def __init__(self, content: memoryview) -> None:
        self._stream = io.BytesIO(content)

    def layout(self) -> InputLayout:
        inputs = [(self._name(), self._word(), self._words(), self._flag() and self._name()) for _ in self._list()]
        buses = {self._name(): dict(self._field() for _ in self._list()) for _ in self._list()}
        numbers = {name: number for number, name in enumerate(buses)}
        first, members = min((offset for _, offset, _, _ in inputs), default=0), {}
        for name, offset, dimensions, bus in inputs:
            size = sum(field.size for field in buses[bus].values()) if bus else 1
            members[name] = Member(1 + offset - first, dimensions, size, numbers[bus] if bus else None)
        return InputLayout(members, [*buses.values()])

    def _field(self) -> tuple[str, Member]:
        name, bus, offset, size = self._name(), self._word() if self._flag() else None, self._word(), self._word()
        return name, Member(offset, self._words(), size, bus)

    def _list(self) -> range:
        return range(self._word())

    def _words(self) -> list[int]:
        _require((count := self._word()) <= MAX_DEPTH // 2)
        return [self._word() for _ in range(count)]

    def _word(self) -> int:
        return int(struct.unpack("<I", self._stream.read(4))[0])

    def _flag(self) -> bool:
        return bool(self._stream.read(1)[0])

    def _name(self) -> str:
        return self._stream.read(self._word()).decode()


def _plain_input(entry: memoryview) -> tuple[str, Member]:
    parts = _fields(entry)
    numbers = {number: read_varint(field, 1)[0] for number, field, _ in fields_of(parts[2][-1])}
    return str(parts[1][-1], "utf-8"), Member(numbers.get(1, 0), [numbers.get(2, 0)], 1, None)


def _size(layout: InputLayout, members: Mapping[str, Member], start: int, depth: int, known: dict[int, int]) -> int:
    """Returns where members end, after checking that they follow each other without gaps, as do their buses' fields."""
    _require(depth > 0)
    for member in sorted(members.values(), key=lambda member: (member.offset, member.size)):
        if member.bus is not None and member.bus not in known:
            known[member.bus] = _size(layout, layout.buses[member.bus], 0, depth - 1, known)
        _require(member.offset == start and member.element_size == (1 if member.bus is None else known[member.bus]))
        start += math.prod(member.dimensions) * member.element_size
    return start


def _fields(message: memoryview) -> defaultdict[int, list[memoryview]]:
    payloads = defaultdict(list)
    for number, _, payload in fields_of(message):
        payloads[number].append(payload)
    return payloads


def _varints(packed: bytes) -> NDArray[np.uint32]:
    data = np.frombuffer(packed, np.uint8)
    stops = np.flatnonzero(data < 0x80) + 1
    lengths, numbers = np.diff(stops, prepend=0), np.zeros(len(stops), np.uint64)
    _require(lengths.sum() == len(data) and (lengths <= _MOST_VARINT_BYTES).all())
    for back in range(1, _MOST_VARINT_BYTES + 1):
        longer = lengths >= back
        numbers[longer] = numbers[longer] << 7 | data[stops[longer] - back] & 0x7F
    _require((numbers < 2**32).all())
    return numbers.astype(np.uint32)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
