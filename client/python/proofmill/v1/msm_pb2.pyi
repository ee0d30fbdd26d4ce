from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Scalars(_message.Message):
    __slots__ = ("values", "width_bytes")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_BYTES_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Operand
    width_bytes: int
    def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., width_bytes: _Optional[int] = ...) -> None: ...

class MultiplyRequest(_message.Message):
    __slots__ = ("group", "bases", "check", "scalars", "result_encoding", "placement")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    BASES_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    SCALARS_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    group: str
    bases: _common_pb2.Operand
    check: _common_pb2.PointCheck
    scalars: Scalars
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, group: _Optional[str] = ..., bases: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., scalars: _Optional[_Union[Scalars, _Mapping]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class MultiplyResponse(_message.Message):
    __slots__ = ("point", "execution")
    POINT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    point: bytes
    execution: _common_pb2.Execution
    def __init__(self, point: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class BatchMultiplyRequest(_message.Message):
    __slots__ = ("group", "bases", "check", "items", "result_encoding", "placement")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    BASES_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    group: str
    bases: _common_pb2.Operand
    check: _common_pb2.PointCheck
    items: _containers.RepeatedCompositeFieldContainer[Scalars]
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, group: _Optional[str] = ..., bases: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., items: _Optional[_Iterable[_Union[Scalars, _Mapping]]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class BatchMultiplyResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[_common_pb2.PointOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[_common_pb2.PointOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class SumPointsRequest(_message.Message):
    __slots__ = ("group", "points", "check", "result_encoding", "placement")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    group: str
    points: _common_pb2.Operand
    check: _common_pb2.PointCheck
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, group: _Optional[str] = ..., points: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class SumPointsResponse(_message.Message):
    __slots__ = ("point", "execution")
    POINT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    point: bytes
    execution: _common_pb2.Execution
    def __init__(self, point: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class MultiplyFixedBaseRequest(_message.Message):
    __slots__ = ("group", "base", "check", "scalars", "output", "placement")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    SCALARS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    group: str
    base: _common_pb2.Operand
    check: _common_pb2.PointCheck
    scalars: Scalars
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, group: _Optional[str] = ..., base: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., scalars: _Optional[_Union[Scalars, _Mapping]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class MultiplyFixedBaseResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
