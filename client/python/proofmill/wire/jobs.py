"""What the client and the service share about jobs."""

from typing import Any

from proofmill._errors import Error
from proofmill.v1.jobs_pb2 import Job, JobMetadata, JobState, SubmitJobRequest
from proofmill.wire import status

JOB_LOST = "JOB_LOST"
"""The reason of a job that must be submitted again."""
MAX_IDEMPOTENCY_KEY_BYTES = 256
MAX_WAIT_SECONDS = 20
SUBMITTED_FIELDS = {field.message_type: field for field in SubmitJobRequest.DESCRIPTOR.oneofs_by_name["call"].fields}
"""The field of SubmitJobRequest for each kind of request that can be a job."""


def metadata_of(job: Job) -> JobMetadata:
    """Returns a copy of a job's metadata."""
    return JobMetadata.FromString(job.metadata.value)


def error_of(job: Job) -> Error | None:
    """Returns the error with which a job ended, if it has one."""
    return status.from_bytes(job.error.SerializeToString())


def state_name(metadata: JobMetadata) -> Any:
    """Returns a job's state as a word, such as "running"."""
    return JobState.Name(metadata.state).rpartition("_")[2].lower()
