"""The Jobs service, on a worker. It runs the jobs that it is given, and answers for all through the store."""

import os
import time
from contextlib import ExitStack, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

from proofmill import Cancelled, Internal, InvalidInput
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire import status
from proofmill.wire.jobs import MAX_IDEMPOTENCY_KEY_BYTES, MAX_WAIT_SECONDS
from proofmill_kernels.runtime import CallBudget
from proofmill_kernels.runtime.wakeup import Wakeup
from proofmill_server.operations.common import Operation
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.rpc.call import Call
from proofmill_server.worker.jobs.detaching import Submission
from proofmill_server.worker.jobs.ledger import Entry, is_job_name, name_for, report_progress
from proofmill_server.worker.jobs.runner import Job
from proofmill_server.worker.serving import serve_operation
from proofmill_server.worker.state import Worker

_PAGE_SIZE = 100
_FILTERS = {"": (True, False), "done=true": (True,), "done=false": (False,)}
_POLL_SECONDS = 0.05, 1.0


class JobsServicer:
    """Starts, describes and ends jobs."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._runner = worker.jobs

    def submit_job(self, request: pb.SubmitJobRequest, call: Call) -> pb.SubmitJobResponse:
        device, ledger, key = self._worker.device, self._runner.ledger(call.tenant), request.idempotency_key
        if len(key.encode()) > MAX_IDEMPOTENCY_KEY_BYTES:
            raise InvalidInput(f"has more than {MAX_IDEMPOTENCY_KEY_BYTES} bytes", "LIMIT_EXCEEDED", label="the key")
        operation, inner = REGISTRY.submitted(request)
        device.require_placement(request.placement, call)
        with ExitStack() as holds:
            holds.enter_context(self._runner.place(call.caller))
            submission = Submission(device, operation, inner, call)
            run = partial(self._run, operation, submission.detached(holds), request.single_item)
            fingerprint = submission.fingerprint(key) if key else b""
            metadata = pb.JobMetadata(
                method=operation.rpc,
                state=pb.JOB_STATE_QUEUED,
                create_time=datetime.now(UTC),
                single_item=request.single_item,
                worker=device.worker_id,
            )
            entry, is_new = ledger.create(name_for(key.encode() or os.urandom(32)), metadata, fingerprint)
            response = pb.SubmitJobResponse(job=entry.job)
            if is_new:
                self._runner.add(Job(entry, operation.rpc, run, _outliving(call), holds.pop_all()))
            elif entry.record.fingerprint != fingerprint:
                message = f"this idempotency key belongs to {entry.job.name}, which is another call; use a new key"
                raise InvalidInput(message, "IDEMPOTENCY_KEY_REUSED")
        return response

    def get_job(self, request: pb.GetJobRequest, call: Call) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=self._current(self._runner.ledger(call.tenant).get(request.name), call))

    def wait_job(self, request: pb.WaitJobRequest, call: Call) -> pb.WaitJobResponse:
        asked = request.timeout.seconds + request.timeout.nanos / 1e9 if request.HasField("timeout") else float("inf")
        until, (pause, longest) = time.monotonic() + min(asked, MAX_WAIT_SECONDS), _POLL_SECONDS
        ledger, woken, own = self._runner.ledger(call.tenant), Wakeup(), self._runner.own(call.tenant, request.name)
        with own.ended.on_cancel(lambda error: woken.set()) if own else nullcontext():
            while not (entry := ledger.get(request.name)).job.done and (remaining := until - time.monotonic()) > 0:
                woken.wait(call.budget, min(remaining, longest if own else pause))
                pause = min(2 * pause, longest)
        return pb.WaitJobResponse(job=self._current(entry, call))

    def list_jobs(self, request: pb.ListJobsRequest, call: Call) -> pb.ListJobsResponse:
        if (wanted := _FILTERS.get("".join(request.filter.split()))) is None:
            raise InvalidInput("must be empty, `done = true` or `done = false`", "MALFORMED_REQUEST", label="filter")
        if request.page_size < 0 or (request.page_token and not is_job_name(request.page_token)):
            raise InvalidInput("page_size is negative, or page_token is not from an earlier page", "MALFORMED_REQUEST")
        ledger, size = self._runner.ledger(call.tenant), min(request.page_size or _PAGE_SIZE, _PAGE_SIZE)
        names = list(islice(filter(is_job_name, ledger.names(request.page_token)), size + 1))
        response = pb.ListJobsResponse(next_page_token=names[size - 1] if len(names) > size else "")
        for name in names[:size]:
            call.check()
            with suppress(Internal):  # GetJob says what is wrong with it
                if (entry := ledger.find(name)) and entry.job.done in wanted:
                    entry.job.ClearField("response")
                    response.jobs.append(self._current(entry, call))
        return response

    def cancel_job(self, request: pb.CancelJobRequest, call: Call) -> pb.CancelJobResponse:
        ledger = self._runner.ledger(call.tenant)
        while not (entry := ledger.get(request.name)).job.done:
            ledger.finish(entry, Cancelled("the job was cancelled", "JOB_CANCELLED"))
        self._stop(request.name, call)
        return pb.CancelJobResponse(job=entry.job)

    def delete_job(self, request: pb.DeleteJobRequest, call: Call) -> pb.DeleteJobResponse:
        self._runner.ledger(call.tenant).delete(request.name)
        self._stop(request.name, call)
        return pb.DeleteJobResponse()

    def _run(self, operation: Operation, request: Any, is_single: bool, call: Call) -> Any:
        response = serve_operation(self._worker, operation, request, call)
        outcomes: Any = getattr(response, "outcomes", ())
        if is_single and len(outcomes) == 1 and outcomes[0].HasField("error"):
            raise status.from_item(outcomes[0].error)
        return response

    def _stop(self, name: str, call: Call) -> None:
        """Stops a job at once if it is here. Another worker finds out when it next renews its lease."""
        if own := self._runner.own(call.tenant, name):
            self._runner.stop(own)

    def _current(self, entry: Entry, call: Call) -> pb.Job:
        """Returns a job with its progress as of now, if it is here, and otherwise as of its worker's last lease."""
        if not entry.job.done and (own := self._runner.own(call.tenant, entry.job.name)):
            report_progress(entry.job, own.progress)
        return entry.job


def _outliving(call: Call) -> Call:
    """Returns the context of a job. A scheduler applies the tenant's limit to calls, but cannot to these."""
    caller, forwarding = call.caller, call.forwarding
    if forwarding and forwarding.HasField("max_calls"):
        caller = caller._replace(max_calls=forwarding.max_calls)
    return Call(CallBudget(owner=call.tenant), caller=caller, request_id=call.request_id, forwarding=forwarding)
