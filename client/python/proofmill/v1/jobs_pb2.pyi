import datetime

from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from proofmill.v1 import circom_pb2 as _circom_pb2
from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import eip4844_pb2 as _eip4844_pb2
from proofmill.v1 import eip7594_pb2 as _eip7594_pb2
from proofmill.v1 import groth16_pb2 as _groth16_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class JobState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JOB_STATE_UNSPECIFIED: _ClassVar[JobState]
    JOB_STATE_QUEUED: _ClassVar[JobState]
    JOB_STATE_RUNNING: _ClassVar[JobState]
    JOB_STATE_SUCCEEDED: _ClassVar[JobState]
    JOB_STATE_FAILED: _ClassVar[JobState]
    JOB_STATE_CANCELLED: _ClassVar[JobState]
JOB_STATE_UNSPECIFIED: JobState
JOB_STATE_QUEUED: JobState
JOB_STATE_RUNNING: JobState
JOB_STATE_SUCCEEDED: JobState
JOB_STATE_FAILED: JobState
JOB_STATE_CANCELLED: JobState

class Job(_message.Message):
    __slots__ = ("name", "metadata", "done", "error", "response")
    NAME_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    name: str
    metadata: _any_pb2.Any
    done: bool
    error: JobError
    response: _any_pb2.Any
    def __init__(self, name: _Optional[str] = ..., metadata: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., done: _Optional[bool] = ..., error: _Optional[_Union[JobError, _Mapping]] = ..., response: _Optional[_Union[_any_pb2.Any, _Mapping]] = ...) -> None: ...

class JobError(_message.Message):
    __slots__ = ("code", "message", "details")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    details: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., details: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...

class JobProgress(_message.Message):
    __slots__ = ("item_count", "witness_count", "done_count")
    ITEM_COUNT_FIELD_NUMBER: _ClassVar[int]
    WITNESS_COUNT_FIELD_NUMBER: _ClassVar[int]
    DONE_COUNT_FIELD_NUMBER: _ClassVar[int]
    item_count: int
    witness_count: int
    done_count: int
    def __init__(self, item_count: _Optional[int] = ..., witness_count: _Optional[int] = ..., done_count: _Optional[int] = ...) -> None: ...

class JobMetadata(_message.Message):
    __slots__ = ("method", "state", "progress", "create_time", "end_time", "expire_time", "single_item", "worker")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    SINGLE_ITEM_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    method: str
    state: JobState
    progress: JobProgress
    create_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    expire_time: _timestamp_pb2.Timestamp
    single_item: bool
    worker: str
    def __init__(self, method: _Optional[str] = ..., state: _Optional[_Union[JobState, str]] = ..., progress: _Optional[_Union[JobProgress, _Mapping]] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expire_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., single_item: _Optional[bool] = ..., worker: _Optional[str] = ...) -> None: ...

class SubmitJobRequest(_message.Message):
    __slots__ = ("idempotency_key", "single_item", "placement", "prove", "full_prove", "verify", "blob_to_commitment", "compute_proof", "compute_blob_proof", "verify_proof", "verify_blob_proof", "prove_blobs", "compute_cells", "compute_cells_and_proofs", "recover_cells_and_proofs", "verify_cell_proofs")
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    SINGLE_ITEM_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    PROVE_FIELD_NUMBER: _ClassVar[int]
    FULL_PROVE_FIELD_NUMBER: _ClassVar[int]
    VERIFY_FIELD_NUMBER: _ClassVar[int]
    BLOB_TO_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_PROOF_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_BLOB_PROOF_FIELD_NUMBER: _ClassVar[int]
    VERIFY_PROOF_FIELD_NUMBER: _ClassVar[int]
    VERIFY_BLOB_PROOF_FIELD_NUMBER: _ClassVar[int]
    PROVE_BLOBS_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_CELLS_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_CELLS_AND_PROOFS_FIELD_NUMBER: _ClassVar[int]
    RECOVER_CELLS_AND_PROOFS_FIELD_NUMBER: _ClassVar[int]
    VERIFY_CELL_PROOFS_FIELD_NUMBER: _ClassVar[int]
    idempotency_key: str
    single_item: bool
    placement: _common_pb2.Placement
    prove: _groth16_pb2.ProveRequest
    full_prove: _circom_pb2.FullProveRequest
    verify: _groth16_pb2.VerifyRequest
    blob_to_commitment: _eip4844_pb2.BlobToCommitmentRequest
    compute_proof: _eip4844_pb2.ComputeProofRequest
    compute_blob_proof: _eip4844_pb2.ComputeBlobProofRequest
    verify_proof: _eip4844_pb2.VerifyProofRequest
    verify_blob_proof: _eip4844_pb2.VerifyBlobProofRequest
    prove_blobs: _eip7594_pb2.ProveBlobsRequest
    compute_cells: _eip7594_pb2.ComputeCellsRequest
    compute_cells_and_proofs: _eip7594_pb2.ComputeCellsAndProofsRequest
    recover_cells_and_proofs: _eip7594_pb2.RecoverCellsAndProofsRequest
    verify_cell_proofs: _eip7594_pb2.VerifyCellProofsRequest
    def __init__(self, idempotency_key: _Optional[str] = ..., single_item: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ..., prove: _Optional[_Union[_groth16_pb2.ProveRequest, _Mapping]] = ..., full_prove: _Optional[_Union[_circom_pb2.FullProveRequest, _Mapping]] = ..., verify: _Optional[_Union[_groth16_pb2.VerifyRequest, _Mapping]] = ..., blob_to_commitment: _Optional[_Union[_eip4844_pb2.BlobToCommitmentRequest, _Mapping]] = ..., compute_proof: _Optional[_Union[_eip4844_pb2.ComputeProofRequest, _Mapping]] = ..., compute_blob_proof: _Optional[_Union[_eip4844_pb2.ComputeBlobProofRequest, _Mapping]] = ..., verify_proof: _Optional[_Union[_eip4844_pb2.VerifyProofRequest, _Mapping]] = ..., verify_blob_proof: _Optional[_Union[_eip4844_pb2.VerifyBlobProofRequest, _Mapping]] = ..., prove_blobs: _Optional[_Union[_eip7594_pb2.ProveBlobsRequest, _Mapping]] = ..., compute_cells: _Optional[_Union[_eip7594_pb2.ComputeCellsRequest, _Mapping]] = ..., compute_cells_and_proofs: _Optional[_Union[_eip7594_pb2.ComputeCellsAndProofsRequest, _Mapping]] = ..., recover_cells_and_proofs: _Optional[_Union[_eip7594_pb2.RecoverCellsAndProofsRequest, _Mapping]] = ..., verify_cell_proofs: _Optional[_Union[_eip7594_pb2.VerifyCellProofsRequest, _Mapping]] = ...) -> None: ...

class SubmitJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class GetJobRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class WaitJobRequest(_message.Message):
    __slots__ = ("name", "timeout")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    name: str
    timeout: _duration_pb2.Duration
    def __init__(self, name: _Optional[str] = ..., timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class WaitJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("filter", "page_size", "page_token")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    filter: str
    page_size: int
    page_token: str
    def __init__(self, filter: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListJobsResponse(_message.Message):
    __slots__ = ("jobs", "next_page_token")
    JOBS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    next_page_token: str
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CancelJobRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CancelJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class DeleteJobRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteJobResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class JobRecord(_message.Message):
    __slots__ = ("job", "fingerprint", "lease_end")
    JOB_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    LEASE_END_FIELD_NUMBER: _ClassVar[int]
    job: Job
    fingerprint: bytes
    lease_end: _timestamp_pb2.Timestamp
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ..., fingerprint: _Optional[bytes] = ..., lease_end: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class JobLease(_message.Message):
    __slots__ = ("expire_time", "progress")
    class ProgressEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: JobProgress
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[JobProgress, _Mapping]] = ...) -> None: ...
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    expire_time: _timestamp_pb2.Timestamp
    progress: _containers.MessageMap[str, JobProgress]
    def __init__(self, expire_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., progress: _Optional[_Mapping[str, JobProgress]] = ...) -> None: ...
