import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ArtifactKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ARTIFACT_KIND_UNSPECIFIED: _ClassVar[ArtifactKind]
    ARTIFACT_KIND_BASES: _ClassVar[ArtifactKind]
    ARTIFACT_KIND_GROTH16_KEY: _ClassVar[ArtifactKind]
    ARTIFACT_KIND_KZG_SETUP: _ClassVar[ArtifactKind]
    ARTIFACT_KIND_OTHER: _ClassVar[ArtifactKind]
ARTIFACT_KIND_UNSPECIFIED: ArtifactKind
ARTIFACT_KIND_BASES: ArtifactKind
ARTIFACT_KIND_GROTH16_KEY: ArtifactKind
ARTIFACT_KIND_KZG_SETUP: ArtifactKind
ARTIFACT_KIND_OTHER: ArtifactKind

class AllocateRequest(_message.Message):
    __slots__ = ("size_bytes", "lease", "single_use", "placement", "used_with", "unpinned")
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    SINGLE_USE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    USED_WITH_FIELD_NUMBER: _ClassVar[int]
    UNPINNED_FIELD_NUMBER: _ClassVar[int]
    size_bytes: int
    lease: _duration_pb2.Duration
    single_use: bool
    placement: _common_pb2.Placement
    used_with: _containers.RepeatedScalarFieldContainer[str]
    unpinned: bool
    def __init__(self, size_bytes: _Optional[int] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., single_use: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ..., used_with: _Optional[_Iterable[str]] = ..., unpinned: _Optional[bool] = ...) -> None: ...

class AllocateResponse(_message.Message):
    __slots__ = ("handle", "ticket")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    handle: str
    ticket: _common_pb2.Ticket
    def __init__(self, handle: _Optional[str] = ..., ticket: _Optional[_Union[_common_pb2.Ticket, _Mapping]] = ...) -> None: ...

class WriteRequest(_message.Message):
    __slots__ = ("handle", "offset", "last", "data")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    handle: str
    offset: int
    last: bool
    data: bytes
    def __init__(self, handle: _Optional[str] = ..., offset: _Optional[int] = ..., last: _Optional[bool] = ..., data: _Optional[bytes] = ...) -> None: ...

class WriteResponse(_message.Message):
    __slots__ = ("written_bytes",)
    WRITTEN_BYTES_FIELD_NUMBER: _ClassVar[int]
    written_bytes: int
    def __init__(self, written_bytes: _Optional[int] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("buffer",)
    BUFFER_FIELD_NUMBER: _ClassVar[int]
    buffer: _common_pb2.Range
    def __init__(self, buffer: _Optional[_Union[_common_pb2.Range, _Mapping]] = ...) -> None: ...

class ReadResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class RenewRequest(_message.Message):
    __slots__ = ("handles", "lease")
    HANDLES_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    handles: _containers.RepeatedScalarFieldContainer[str]
    lease: _duration_pb2.Duration
    def __init__(self, handles: _Optional[_Iterable[str]] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class RenewResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("handles",)
    HANDLES_FIELD_NUMBER: _ClassVar[int]
    handles: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, handles: _Optional[_Iterable[str]] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetLocalAddressRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetLocalAddressResponse(_message.Message):
    __slots__ = ("address", "instance")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    address: str
    instance: str
    def __init__(self, address: _Optional[str] = ..., instance: _Optional[str] = ...) -> None: ...

class ShareRequest(_message.Message):
    __slots__ = ("size_bytes", "placement")
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    size_bytes: int
    placement: _common_pb2.Placement
    def __init__(self, size_bytes: _Optional[int] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ShareResponse(_message.Message):
    __slots__ = ("handle", "socket_path", "ticket")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    SOCKET_PATH_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    handle: str
    socket_path: str
    ticket: bytes
    def __init__(self, handle: _Optional[str] = ..., socket_path: _Optional[str] = ..., ticket: _Optional[bytes] = ...) -> None: ...

class ConvertRequest(_message.Message):
    __slots__ = ("field", "group", "values", "check", "output", "placement")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    field: str
    group: str
    values: _common_pb2.Operand
    check: _common_pb2.PointCheck
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, field: _Optional[str] = ..., group: _Optional[str] = ..., values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ConvertResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class Artifact(_message.Message):
    __slots__ = ("id", "names", "kind", "group", "encoding", "check", "count", "size_bytes", "create_time", "device_bytes", "table_bytes", "signal_count", "public_signal_count", "kind_name")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    DEVICE_BYTES_FIELD_NUMBER: _ClassVar[int]
    TABLE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_COUNT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_SIGNAL_COUNT_FIELD_NUMBER: _ClassVar[int]
    KIND_NAME_FIELD_NUMBER: _ClassVar[int]
    id: str
    names: _containers.RepeatedScalarFieldContainer[str]
    kind: ArtifactKind
    group: str
    encoding: _common_pb2.Encoding
    check: _common_pb2.PointCheck
    count: int
    size_bytes: int
    create_time: _timestamp_pb2.Timestamp
    device_bytes: int
    table_bytes: int
    signal_count: int
    public_signal_count: int
    kind_name: str
    def __init__(self, id: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ..., kind: _Optional[_Union[ArtifactKind, str]] = ..., group: _Optional[str] = ..., encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., count: _Optional[int] = ..., size_bytes: _Optional[int] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., device_bytes: _Optional[int] = ..., table_bytes: _Optional[int] = ..., signal_count: _Optional[int] = ..., public_signal_count: _Optional[int] = ..., kind_name: _Optional[str] = ...) -> None: ...

class UploadArtifactRequest(_message.Message):
    __slots__ = ("kind", "params", "name", "replace_name", "placement", "size_bytes", "last", "data")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    kind: str
    params: _containers.ScalarMap[str, str]
    name: str
    replace_name: bool
    placement: _common_pb2.Placement
    size_bytes: int
    last: bool
    data: bytes
    def __init__(self, kind: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., name: _Optional[str] = ..., replace_name: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ..., size_bytes: _Optional[int] = ..., last: _Optional[bool] = ..., data: _Optional[bytes] = ...) -> None: ...

class UploadArtifactResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class StoreArtifactRequest(_message.Message):
    __slots__ = ("kind", "params", "name", "replace_name", "placement", "content")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    kind: str
    params: _containers.ScalarMap[str, str]
    name: str
    replace_name: bool
    placement: _common_pb2.Placement
    content: _common_pb2.Operand
    def __init__(self, kind: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., name: _Optional[str] = ..., replace_name: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ..., content: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...

class StoreArtifactResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class UploadBasesRequest(_message.Message):
    __slots__ = ("group", "points", "check", "name", "replace_name", "placement")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    group: str
    points: _common_pb2.Operand
    check: _common_pb2.PointCheck
    name: str
    replace_name: bool
    placement: _common_pb2.Placement
    def __init__(self, group: _Optional[str] = ..., points: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., check: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., name: _Optional[str] = ..., replace_name: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class UploadBasesResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class GetArtifactRequest(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    def __init__(self, artifact: _Optional[str] = ...) -> None: ...

class GetArtifactResponse(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class ListArtifactsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListArtifactsResponse(_message.Message):
    __slots__ = ("artifacts", "next_page_token")
    ARTIFACTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    artifacts: _containers.RepeatedCompositeFieldContainer[Artifact]
    next_page_token: str
    def __init__(self, artifacts: _Optional[_Iterable[_Union[Artifact, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class NameArtifactRequest(_message.Message):
    __slots__ = ("artifact", "name", "replace_name")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    name: str
    replace_name: bool
    def __init__(self, artifact: _Optional[str] = ..., name: _Optional[str] = ..., replace_name: _Optional[bool] = ...) -> None: ...

class NameArtifactResponse(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class LoadArtifactRequest(_message.Message):
    __slots__ = ("artifact", "placement")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    placement: _common_pb2.Placement
    def __init__(self, artifact: _Optional[str] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class LoadArtifactResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class DeleteArtifactRequest(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    def __init__(self, artifact: _Optional[str] = ...) -> None: ...

class DeleteArtifactResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
