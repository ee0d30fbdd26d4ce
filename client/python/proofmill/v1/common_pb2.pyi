import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENCODING_UNSPECIFIED: _ClassVar[Encoding]
    ENCODING_LE: _ClassVar[Encoding]
    ENCODING_BE: _ClassVar[Encoding]
    ENCODING_MONTGOMERY: _ClassVar[Encoding]
    ENCODING_ETHEREUM: _ClassVar[Encoding]
    ENCODING_ZCASH: _ClassVar[Encoding]

class PointCheck(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    POINT_CHECK_UNSPECIFIED: _ClassVar[PointCheck]
    POINT_CHECK_SUBGROUP: _ClassVar[PointCheck]
    POINT_CHECK_CURVE: _ClassVar[PointCheck]
    POINT_CHECK_NONE: _ClassVar[PointCheck]
ENCODING_UNSPECIFIED: Encoding
ENCODING_LE: Encoding
ENCODING_BE: Encoding
ENCODING_MONTGOMERY: Encoding
ENCODING_ETHEREUM: Encoding
ENCODING_ZCASH: Encoding
POINT_CHECK_UNSPECIFIED: PointCheck
POINT_CHECK_SUBGROUP: PointCheck
POINT_CHECK_CURVE: PointCheck
POINT_CHECK_NONE: PointCheck

class Range(_message.Message):
    __slots__ = ("handle", "offset", "length")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    handle: str
    offset: int
    length: int
    def __init__(self, handle: _Optional[str] = ..., offset: _Optional[int] = ..., length: _Optional[int] = ...) -> None: ...

class Operand(_message.Message):
    __slots__ = ("data", "buffer", "vector", "artifact", "result_of", "encoding")
    DATA_FIELD_NUMBER: _ClassVar[int]
    BUFFER_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    RESULT_OF_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    buffer: Range
    vector: Range
    artifact: Range
    result_of: int
    encoding: Encoding
    def __init__(self, data: _Optional[bytes] = ..., buffer: _Optional[_Union[Range, _Mapping]] = ..., vector: _Optional[_Union[Range, _Mapping]] = ..., artifact: _Optional[_Union[Range, _Mapping]] = ..., result_of: _Optional[int] = ..., encoding: _Optional[_Union[Encoding, str]] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("keep", "shared", "discard", "encoding")
    class Keep(_message.Message):
        __slots__ = ("lease",)
        LEASE_FIELD_NUMBER: _ClassVar[int]
        lease: _duration_pb2.Duration
        def __init__(self, lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...
    class Discard(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    KEEP_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    keep: Output.Keep
    shared: Range
    discard: Output.Discard
    encoding: Encoding
    def __init__(self, keep: _Optional[_Union[Output.Keep, _Mapping]] = ..., shared: _Optional[_Union[Range, _Mapping]] = ..., discard: _Optional[_Union[Output.Discard, _Mapping]] = ..., encoding: _Optional[_Union[Encoding, str]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("count", "data", "buffer", "vector", "ticket")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    BUFFER_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    count: int
    data: bytes
    buffer: str
    vector: str
    ticket: Ticket
    def __init__(self, count: _Optional[int] = ..., data: _Optional[bytes] = ..., buffer: _Optional[str] = ..., vector: _Optional[str] = ..., ticket: _Optional[_Union[Ticket, _Mapping]] = ...) -> None: ...

class Ticket(_message.Message):
    __slots__ = ("host", "port", "tls", "server_name", "token", "lease")
    HOST_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    TLS_FIELD_NUMBER: _ClassVar[int]
    SERVER_NAME_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    host: str
    port: int
    tls: bool
    server_name: str
    token: str
    lease: _duration_pb2.Duration
    def __init__(self, host: _Optional[str] = ..., port: _Optional[int] = ..., tls: _Optional[bool] = ..., server_name: _Optional[str] = ..., token: _Optional[str] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class ItemError(_message.Message):
    __slots__ = ("code", "reason", "message", "index", "field", "item")
    CODE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    ITEM_FIELD_NUMBER: _ClassVar[int]
    code: int
    reason: str
    message: str
    index: int
    field: str
    item: int
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., index: _Optional[int] = ..., field: _Optional[str] = ..., item: _Optional[int] = ...) -> None: ...

class PointOutcome(_message.Message):
    __slots__ = ("point", "error")
    POINT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    point: bytes
    error: ItemError
    def __init__(self, point: _Optional[bytes] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ...) -> None: ...

class VerdictOutcome(_message.Message):
    __slots__ = ("valid", "error", "objection")
    VALID_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    OBJECTION_FIELD_NUMBER: _ClassVar[int]
    valid: bool
    error: ItemError
    objection: str
    def __init__(self, valid: _Optional[bool] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ..., objection: _Optional[str] = ...) -> None: ...

class Placement(_message.Message):
    __slots__ = ("affinity", "device")
    AFFINITY_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    affinity: str
    device: str
    def __init__(self, affinity: _Optional[str] = ..., device: _Optional[str] = ...) -> None: ...

class Execution(_message.Message):
    __slots__ = ("device", "queue_time", "compute_time", "other_devices", "fallback")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    QUEUE_TIME_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_TIME_FIELD_NUMBER: _ClassVar[int]
    OTHER_DEVICES_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_FIELD_NUMBER: _ClassVar[int]
    device: str
    queue_time: _duration_pb2.Duration
    compute_time: _duration_pb2.Duration
    other_devices: _containers.RepeatedScalarFieldContainer[str]
    fallback: bool
    def __init__(self, device: _Optional[str] = ..., queue_time: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., compute_time: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., other_devices: _Optional[_Iterable[str]] = ..., fallback: _Optional[bool] = ...) -> None: ...
