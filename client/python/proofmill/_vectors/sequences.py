"""Sequences of field elements or points, which lie either in this process or on the service."""

import copy
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

from proofmill._core.arrays import NDArray, np
from proofmill._core.catalog import FieldSpec, GroupSpec, Spec, require_same
from proofmill._errors import InvalidInput
from proofmill._transport.call import Call, Transport
from proofmill._values.encodings import Check, Encoding, element_bytes
from proofmill._values.execution import Execution
from proofmill._values.point import Coordinates, unpack_numbers, unpack_point
from proofmill._values.sources import Packed, Remote, Source
from proofmill._vectors.destination import Destination, Options
from proofmill._vectors.leases import Leased
from proofmill.v1 import data_pb2 as pb
from proofmill.wire.names import CHECKS

S = TypeVar("S", FieldSpec, GroupSpec)


def convert(
    transport: Transport, spec: Spec, source: Source, options: Options, check: Check
) -> tuple[Source, Execution]:
    """Has the service check elements and change their encoding or place."""
    call = Call(transport, options.get("timeout"))
    request = pb.ConvertRequest(check=CHECKS.number(check), placement=transport.connection.placement)
    setattr(request, "field" if isinstance(spec, FieldSpec) else "group", spec.name)
    call.set_operand(request.values, source)
    return Destination(call, spec, options, request.output).fetch("Data/Convert", request, pb.ConvertResponse)


class Elements(Leased, Generic[S]):
    """A sequence of field elements or points. A slice is a view, which moves no data and shares its parent's handle."""

    def __init__(self, transport: Transport, spec: S, source: Source, execution: Execution | None = None) -> None:
        self.execution = execution
        self._transport = transport
        self._spec: S = spec
        self._source = source

    @property
    def handle(self) -> str | None:
        """The service's handle for the data, or None if the data is in this process."""
        return self._source.handle if isinstance(self._source, Remote) else None

    def __len__(self) -> int:
        if isinstance(source := self._source, Remote):
            return source.count
        return source.data.nbytes // element_bytes(self._spec, source.encoding)

    def __getitem__(self, part: slice) -> Self:
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise TypeError(
                f"{type(self).__name__} can only be sliced, with no step; to_ints() or to_xy() gives a list"
            )
        span, view, source = range(len(self))[part], copy.copy(self), self._source
        if isinstance(source, Remote):
            view._source = replace(source, offset=source.offset + span.start, count=len(span))
        else:
            size = element_bytes(self._spec, source.encoding)
            view._source = Packed(source.data[span.start * size : span.stop * size], source.encoding)
        return view

    def download(self, encoding: Encoding = "le", *, timeout: float | None = None) -> Self:
        """Returns the same elements in this process.

        It calls the service unless they are already here in that encoding.
        """
        if isinstance(self._source, Packed) and self._source.encoding == encoding:
            return self
        options = Options(result_encoding=encoding, timeout=timeout)
        local = copy.copy(self)
        local._source, local.execution = convert(self._transport, self._spec, self._source, options, "none")
        return local

    def to_bytes(self, encoding: Encoding = "le") -> bytes:
        """Returns the elements as packed bytes, downloading them if necessary."""
        return self._data(encoding).tobytes()

    def to_numpy(self, encoding: Encoding = "le") -> "NDArray[np.uint32]":
        """Returns an array with a row of 32-bit words for each element, downloading them if necessary."""
        words = element_bytes(self._spec, encoding) // 4
        return np.frombuffer(self._data(encoding), np.uint32).reshape(-1, words)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._spec.name}, {len(self)}, {self.handle or 'local'})"

    def _leased(self) -> list[str]:
        return [self._source.handle] if isinstance(self._source, Remote) and self._source.kind == "vector" else []

    def _data(self, encoding: Encoding) -> memoryview:
        source = self.download(encoding)._source
        assert isinstance(source, Packed)
        return source.data


def source_of(values: Any, spec: Spec, label: str) -> Source | None:
    """Returns the data of an earlier result, after checking its field or group. For any other value it returns None."""
    if not isinstance(values, Elements):
        return None
    require_same(values._spec, spec, label)
    return values._source


class Vector(Elements[FieldSpec]):
    """A vector of field elements."""

    @property
    def field(self) -> str:
        """The name of the field, such as "bn254.fr"."""
        return self._spec.name

    def to_ints(self) -> list[int]:
        """Returns the elements as integers, downloading them if necessary."""
        return unpack_numbers(self._data("le"), self._spec.nbytes)

    def to_int(self) -> int:
        """Returns the only element of a vector of length one, such as a dot product."""
        if len(self) != 1:
            raise InvalidInput(f"the vector has {len(self):,} elements, not one; use to_ints", "WRONG_LENGTH")
        return self.to_ints()[0]


class Points(Elements[GroupSpec]):
    """A vector of affine points."""

    @property
    def group(self) -> str:
        """The name of the group, such as "bn254.g1"."""
        return self._spec.name

    def to_xy(self) -> list[Coordinates]:
        """Returns each point's coordinates, or None for infinity, downloading them if necessary."""
        data, size = self._data("le"), self._spec.nbytes
        return [unpack_point(self._spec, data[i : i + size]) for i in range(0, data.nbytes, size)]


class Bases(Points):
    """MSM bases that the service has stored, and for which it keeps precomputed tables."""

    def __init__(
        self, transport: Transport, spec: GroupSpec, artifact: pb.Artifact, execution: Execution | None = None
    ) -> None:
        super().__init__(transport, spec, Remote("artifact", artifact.id, 0, artifact.count), execution)
        self.id = artifact.id
