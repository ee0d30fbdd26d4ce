import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListDevicesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDevicesResponse(_message.Message):
    __slots__ = ("devices",)
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    devices: _containers.RepeatedCompositeFieldContainer[Device]
    def __init__(self, devices: _Optional[_Iterable[_Union[Device, _Mapping]]] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ("id", "backend", "name", "uuid", "compute_capability", "multiprocessors", "memory_bytes", "memory_limit_bytes", "memory_reserved_bytes", "host_memory_limit_bytes", "host_memory_reserved_bytes", "memory_used_bytes", "utilization_percent", "temperature_celsius", "power_watts", "operations", "is_gpu", "memory_cached_bytes")
    class OperationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: OperationTotals
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[OperationTotals, _Mapping]] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    UUID_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_CAPABILITY_FIELD_NUMBER: _ClassVar[int]
    MULTIPROCESSORS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_LIMIT_BYTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_RESERVED_BYTES_FIELD_NUMBER: _ClassVar[int]
    HOST_MEMORY_LIMIT_BYTES_FIELD_NUMBER: _ClassVar[int]
    HOST_MEMORY_RESERVED_BYTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_USED_BYTES_FIELD_NUMBER: _ClassVar[int]
    UTILIZATION_PERCENT_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_CELSIUS_FIELD_NUMBER: _ClassVar[int]
    POWER_WATTS_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    IS_GPU_FIELD_NUMBER: _ClassVar[int]
    MEMORY_CACHED_BYTES_FIELD_NUMBER: _ClassVar[int]
    id: str
    backend: str
    name: str
    uuid: str
    compute_capability: str
    multiprocessors: int
    memory_bytes: int
    memory_limit_bytes: int
    memory_reserved_bytes: int
    host_memory_limit_bytes: int
    host_memory_reserved_bytes: int
    memory_used_bytes: int
    utilization_percent: int
    temperature_celsius: int
    power_watts: float
    operations: _containers.MessageMap[str, OperationTotals]
    is_gpu: bool
    memory_cached_bytes: int
    def __init__(self, id: _Optional[str] = ..., backend: _Optional[str] = ..., name: _Optional[str] = ..., uuid: _Optional[str] = ..., compute_capability: _Optional[str] = ..., multiprocessors: _Optional[int] = ..., memory_bytes: _Optional[int] = ..., memory_limit_bytes: _Optional[int] = ..., memory_reserved_bytes: _Optional[int] = ..., host_memory_limit_bytes: _Optional[int] = ..., host_memory_reserved_bytes: _Optional[int] = ..., memory_used_bytes: _Optional[int] = ..., utilization_percent: _Optional[int] = ..., temperature_celsius: _Optional[int] = ..., power_watts: _Optional[float] = ..., operations: _Optional[_Mapping[str, OperationTotals]] = ..., is_gpu: _Optional[bool] = ..., memory_cached_bytes: _Optional[int] = ...) -> None: ...

class OperationTotals(_message.Message):
    __slots__ = ("count", "error_count", "compute_time")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_TIME_FIELD_NUMBER: _ClassVar[int]
    count: int
    error_count: int
    compute_time: _duration_pb2.Duration
    def __init__(self, count: _Optional[int] = ..., error_count: _Optional[int] = ..., compute_time: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...
