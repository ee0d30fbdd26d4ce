"""Jobs: calls that run on the service while no connection is held."""

import builtins
import secrets
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, TypeVar, cast

from proofmill._api.job_results import result_of
from proofmill._core.arguments import optional_text, text
from proofmill._errors import Error, Internal, InvalidInput
from proofmill._transport.call import Transport, Unsent, unsent
from proofmill._transport.retries import Deadline
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire.jobs import JOB_LOST, MAX_WAIT_SECONDS, SUBMITTED_FIELDS, error_of, metadata_of, state_name

R = TypeVar("R")

# An input that brings its worker down must not bring down every one.
_MOST_RESUBMISSIONS = 2
_GROTH16_METHODS = "prove", "prove_batch", "full_prove", "full_prove_batch", "verify", "verify_batch"

_Submit = Callable[[Deadline], pb.Job]


@dataclass(frozen=True)
class Job(Generic[R]):
    """A job as it was when it was last asked about. Another process finds it by its `name`."""

    name: str
    method: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    done: bool
    item_count: int
    """The number of its proofs or blobs, which is zero until it runs."""
    witness_count: int
    done_count: int
    create_time: datetime
    expire_time: datetime | None
    """When the service forgets it, which is set once it is done."""
    error: Error | None = field(compare=False)
    _message: pb.Job = field(compare=False, repr=False)
    _submit: _Submit | None = field(compare=False, repr=False)

    @classmethod
    def _of(cls, message: pb.Job, submit: _Submit | None = None) -> "Job[Any]":
        metadata = metadata_of(message)
        return cls(
            name=message.name,
            method=metadata.method,
            state=state_name(metadata),
            done=message.done,
            item_count=metadata.progress.item_count,
            witness_count=metadata.progress.witness_count,
            done_count=metadata.progress.done_count,
            create_time=metadata.create_time.ToDatetime(UTC),
            expire_time=metadata.expire_time.ToDatetime(UTC) if message.done else None,
            error=error_of(message),
            _message=message,
            _submit=submit,
        )


class Jobs:
    """Submits jobs, and follows them."""

    def __init__(self, transport: Transport) -> None:
        self._connection = transport.connection

    def submit(
        self,
        method: Callable[..., Coroutine[Any, Any, R]] | Callable[..., R],
        *arguments: Any,
        idempotency_key: str | None = None,
        timeout: float | None = None,
    ) -> Job[R]:
        """Starts `method(*arguments)` as a job. It may be a method of `eip4844` or `eip7594`, or one that proves or
        verifies of `groth16`.

        While the job exists, the same call with the same `idempotency_key` gives that job, and starts nothing. The job
        refers to its arguments, which must not change: `wait` and `result` send them again if its worker dies.
        """
        key = optional_text(idempotency_key, "the idempotency key") or secrets.token_hex(16)
        prepared, name = _prepared(method, arguments)
        is_single = not name.endswith(("_batch", "_blobs"))
        head = pb.SubmitJobRequest(idempotency_key=key, single_item=is_single, placement=prepared.request.placement)
        prepared.call.enclose(head, SUBMITTED_FIELDS[prepared.request.DESCRIPTOR].number)

        def submit(deadline: Deadline) -> pb.Job:
            prepared.call.deadline = deadline
            return prepared.call.send("Jobs/SubmitJob", prepared.request, pb.SubmitJobResponse).job

        return Job._of(submit(self._connection.deadline(timeout)), submit)

    def get(self, job: Job[R] | str, *, timeout: float | None = None) -> Job[R]:
        """Returns a job's present state."""
        request, deadline = pb.GetJobRequest(name=_name_of(job)), self._connection.deadline(timeout)
        return _following(job, self._connection.call("Jobs/GetJob", request, pb.GetJobResponse, deadline).job)

    def wait(self, job: Job[R] | str, *, timeout: float | None = None) -> Job[R]:
        """Returns a job once it is done. If it was submitted here and is lost, it is submitted again, up to twice."""
        deadline, resubmissions = self._connection.deadline(timeout), 0
        request = pb.WaitJobRequest(name=_name_of(job), timeout=timedelta(seconds=MAX_WAIT_SECONDS))
        while True:
            found = _following(job, self._connection.call("Jobs/WaitJob", request, pb.WaitJobResponse, deadline).job)
            if found.error and found.error.reason == JOB_LOST and found._submit and resubmissions < _MOST_RESUBMISSIONS:
                resubmissions += 1
                found._submit(Deadline(deadline.at))
            elif found.done:
                return found

    def result(self, job: Job[R] | str, *, timeout: float | None = None) -> R:
        """Waits for a job, and returns what its method would have returned, or raises what that would have raised."""
        if not (isinstance(job, Job) and job._message.HasField("response")):
            job = self.wait(job, timeout=timeout)
        if not job._message.HasField("response"):
            raise job.error or Internal(f"{job.name} is done, and has no result")
        return cast(R, result_of(job._message))

    def list(self, *, done: bool | None = None, timeout: float | None = None) -> builtins.list[Job[Any]]:
        """Returns this tenant's jobs, or only those that are done or are not, the oldest first."""
        request = pb.ListJobsRequest(filter="" if done is None else f"done = {'true' if done else 'false'}")
        deadline, found = self._connection.deadline(timeout), builtins.list[Job[Any]]()
        while True:
            page = self._connection.call("Jobs/ListJobs", request, pb.ListJobsResponse, deadline)
            found += map(Job._of, page.jobs)
            if not page.next_page_token:
                return sorted(found, key=lambda job: job.create_time)
            request.page_token = page.next_page_token

    def cancel(self, job: Job[R] | str, *, timeout: float | None = None) -> Job[R]:
        """Cancels a job, unless it is done, and returns it."""
        request, deadline = pb.CancelJobRequest(name=_name_of(job)), self._connection.deadline(timeout)
        return Job._of(self._connection.call("Jobs/CancelJob", request, pb.CancelJobResponse, deadline).job)

    def delete(self, job: Job[Any] | str, *, timeout: float | None = None) -> None:
        """Cancels a job and has the service forget it, which frees its idempotency key."""
        request, deadline = pb.DeleteJobRequest(name=_name_of(job)), self._connection.deadline(timeout)
        self._connection.call("Jobs/DeleteJob", request, pb.DeleteJobResponse, deadline)


def _prepared(method: Any, arguments: tuple[Any, ...]) -> tuple[Unsent, str]:
    """Returns the call that a method would make, and the method's name."""
    owner, name = getattr(method, "__self__", None), getattr(method, "__name__", "_")
    owner = getattr(owner, "_blocking", owner)  # of an async twin
    kind = type(owner).__name__
    if not ((kind in ("Eip4844", "Eip7594") and name[0] != "_") or (kind == "Groth16" and name in _GROTH16_METHODS)):
        message = "a job is a method of a client's eip4844 or eip7594, or one of its groth16 that proves or verifies"
        raise InvalidInput(message, "TYPE_MISMATCH")
    return unsent(lambda: getattr(owner, name)(*arguments)), name


def _following(earlier: Job[R] | str, message: pb.Job) -> Job[R]:
    return Job._of(message, earlier._submit if isinstance(earlier, Job) else None)


def _name_of(job: Job[Any] | str) -> str:
    return job.name if isinstance(job, Job) else text(job, "the job", "its name, or the object")
