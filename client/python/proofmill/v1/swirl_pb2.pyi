from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import stark_pb2 as _stark_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeSwirlKeyRequest(_message.Message):
    __slots__ = ("key", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class DescribeSwirlKeyResponse(_message.Message):
    __slots__ = ("stacking",)
    STACKING_FIELD_NUMBER: _ClassVar[int]
    stacking: _stark_pb2.CommitScheme.OpenVm
    def __init__(self, stacking: _Optional[_Union[_stark_pb2.CommitScheme.OpenVm, _Mapping]] = ...) -> None: ...

class DescribeCachedTraceRequest(_message.Message):
    __slots__ = ("trace", "placement")
    TRACE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    trace: str
    placement: _common_pb2.Placement
    def __init__(self, trace: _Optional[str] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class DescribeCachedTraceResponse(_message.Message):
    __slots__ = ("root",)
    ROOT_FIELD_NUMBER: _ClassVar[int]
    root: bytes
    def __init__(self, root: _Optional[bytes] = ...) -> None: ...

class AirTrace(_message.Message):
    __slots__ = ("air", "common", "cached", "public_values")
    AIR_FIELD_NUMBER: _ClassVar[int]
    COMMON_FIELD_NUMBER: _ClassVar[int]
    CACHED_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_VALUES_FIELD_NUMBER: _ClassVar[int]
    air: int
    common: _stark_pb2.Matrix
    cached: _containers.RepeatedCompositeFieldContainer[_common_pb2.Operand]
    public_values: bytes
    def __init__(self, air: _Optional[int] = ..., common: _Optional[_Union[_stark_pb2.Matrix, _Mapping]] = ..., cached: _Optional[_Iterable[_Union[_common_pb2.Operand, _Mapping]]] = ..., public_values: _Optional[bytes] = ...) -> None: ...

class ProveSegmentRequest(_message.Message):
    __slots__ = ("key", "traces", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TRACES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    traces: _containers.RepeatedCompositeFieldContainer[AirTrace]
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., traces: _Optional[_Iterable[_Union[AirTrace, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ProveSegmentResponse(_message.Message):
    __slots__ = ("proof", "execution")
    PROOF_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    proof: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, proof: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
