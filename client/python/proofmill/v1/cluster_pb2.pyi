from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import devices_pb2 as _devices_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Forwarding(_message.Message):
    __slots__ = ("tenant", "device", "fallback", "queued_seconds", "products", "seconds", "device_faults", "keep_buffers", "passed", "request_id", "max_stored_bytes", "share", "worker_host", "worker_name", "max_calls")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_FIELD_NUMBER: _ClassVar[int]
    QUEUED_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PRODUCTS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FAULTS_FIELD_NUMBER: _ClassVar[int]
    KEEP_BUFFERS_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    WORKER_HOST_FIELD_NUMBER: _ClassVar[int]
    WORKER_NAME_FIELD_NUMBER: _ClassVar[int]
    MAX_CALLS_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    device: str
    fallback: bool
    queued_seconds: float
    products: float
    seconds: float
    device_faults: int
    keep_buffers: bool
    passed: _common_pb2.PointCheck
    request_id: str
    max_stored_bytes: int
    share: float
    worker_host: str
    worker_name: str
    max_calls: int
    def __init__(self, tenant: _Optional[str] = ..., device: _Optional[str] = ..., fallback: _Optional[bool] = ..., queued_seconds: _Optional[float] = ..., products: _Optional[float] = ..., seconds: _Optional[float] = ..., device_faults: _Optional[int] = ..., keep_buffers: _Optional[bool] = ..., passed: _Optional[_Union[_common_pb2.PointCheck, str]] = ..., request_id: _Optional[str] = ..., max_stored_bytes: _Optional[int] = ..., share: _Optional[float] = ..., worker_host: _Optional[str] = ..., worker_name: _Optional[str] = ..., max_calls: _Optional[int] = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("tenants",)
    TENANTS_FIELD_NUMBER: _ClassVar[int]
    tenants: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, tenants: _Optional[_Iterable[str]] = ...) -> None: ...

class ReportResponse(_message.Message):
    __slots__ = ("worker_id", "status", "tenants", "max_calls", "nominal_speed", "speeds", "fault", "store", "is_transferring", "job_count")
    class SpeedsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TENANTS_FIELD_NUMBER: _ClassVar[int]
    MAX_CALLS_FIELD_NUMBER: _ClassVar[int]
    NOMINAL_SPEED_FIELD_NUMBER: _ClassVar[int]
    SPEEDS_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    STORE_FIELD_NUMBER: _ClassVar[int]
    IS_TRANSFERRING_FIELD_NUMBER: _ClassVar[int]
    JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    worker_id: str
    status: _devices_pb2.WorkerStatus
    tenants: _containers.RepeatedScalarFieldContainer[str]
    max_calls: int
    nominal_speed: float
    speeds: _containers.ScalarMap[str, float]
    fault: str
    store: str
    is_transferring: bool
    job_count: int
    def __init__(self, worker_id: _Optional[str] = ..., status: _Optional[_Union[_devices_pb2.WorkerStatus, _Mapping]] = ..., tenants: _Optional[_Iterable[str]] = ..., max_calls: _Optional[int] = ..., nominal_speed: _Optional[float] = ..., speeds: _Optional[_Mapping[str, float]] = ..., fault: _Optional[str] = ..., store: _Optional[str] = ..., is_transferring: _Optional[bool] = ..., job_count: _Optional[int] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("handle",)
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: str
    def __init__(self, handle: _Optional[str] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("field", "group", "length", "passed")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    field: str
    group: str
    length: int
    passed: _common_pb2.PointCheck
    def __init__(self, field: _Optional[str] = ..., group: _Optional[str] = ..., length: _Optional[int] = ..., passed: _Optional[_Union[_common_pb2.PointCheck, str]] = ...) -> None: ...

class ConsumeRequest(_message.Message):
    __slots__ = ("handles",)
    HANDLES_FIELD_NUMBER: _ClassVar[int]
    handles: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, handles: _Optional[_Iterable[str]] = ...) -> None: ...

class ConsumeResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ForgetRequest(_message.Message):
    __slots__ = ("artifact_id",)
    ARTIFACT_ID_FIELD_NUMBER: _ClassVar[int]
    artifact_id: str
    def __init__(self, artifact_id: _Optional[str] = ...) -> None: ...

class ForgetResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CollectRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CollectResponse(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...
