from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Pairs(_message.Message):
    __slots__ = ("curve", "g1", "g2", "check")
    CURVE_FIELD_NUMBER: _ClassVar[int]
    G1_FIELD_NUMBER: _ClassVar[int]
    G2_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    curve: str
    g1: _common_pb2.Operand
    g2: _common_pb2.Operand
    check: _common_pb2.PointCheck
    def __init__(self, curve: _Optional[str] = ..., g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., g2: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ...) -> None: ...

class MultiplyPairingsRequest(_message.Message):
    __slots__ = ("pairs", "result_encoding", "placement")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    pairs: Pairs
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, pairs: _Optional[_Union[Pairs, _Mapping]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class MultiplyPairingsResponse(_message.Message):
    __slots__ = ("product", "execution")
    PRODUCT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    product: bytes
    execution: _common_pb2.Execution
    def __init__(self, product: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class CheckPairingsRequest(_message.Message):
    __slots__ = ("pairs", "item_sizes", "placement")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    ITEM_SIZES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    pairs: Pairs
    item_sizes: _containers.RepeatedScalarFieldContainer[int]
    placement: _common_pb2.Placement
    def __init__(self, pairs: _Optional[_Union[Pairs, _Mapping]] = ..., item_sizes: _Optional[_Iterable[int]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CheckPairingsResponse(_message.Message):
    __slots__ = ("verdicts", "errors", "execution")
    class ErrorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: _common_pb2.ItemError
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[_common_pb2.ItemError, _Mapping]] = ...) -> None: ...
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    verdicts: bytes
    errors: _containers.MessageMap[int, _common_pb2.ItemError]
    execution: _common_pb2.Execution
    def __init__(self, verdicts: _Optional[bytes] = ..., errors: _Optional[_Mapping[int, _common_pb2.ItemError]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
