"""The Jobs service, on a scheduler, which keeps nothing of a job."""

from functools import partial
from typing import Any

from proofmill import Error
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire import chunks
from proofmill.wire.jobs import SUBMITTED_FIELDS, metadata_of
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Call
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.routing.retry import Envelope, Retrier
from proofmill_server.scheduler.routing.router import Router


class JobsRelay:
    """Places a job as its call would be placed. Any worker can then answer for it, and its own soonest."""

    def __init__(self, fleet: Fleet, retrier: Retrier, router: Router) -> None:
        self._fleet = fleet
        self._retrier = retrier
        self._router = router

    def submit_job(self, request: pb.SubmitJobRequest, call: Call) -> Any:
        operation, inner = REGISTRY.submitted(request)
        inner.placement.CopyFrom(request.placement)
        head = pb.SubmitJobRequest(idempotency_key=request.idempotency_key, single_item=request.single_item)
        number = SUBMITTED_FIELDS[inner.DESCRIPTOR].number
        envelope = Envelope(METHODS["Jobs/SubmitJob"], partial(chunks.with_data, head.SerializeToString(), number))
        return self._router.route_enclosed(operation, inner.SerializeToString(), envelope, call)

    def get_job(self, request: pb.GetJobRequest, call: Call) -> Any:
        return self._on_any("Jobs/GetJob", request, call)

    def wait_job(self, request: pb.WaitJobRequest, call: Call) -> Any:
        job = self.get_job(pb.GetJobRequest(name=request.name), call).job
        if job.done:
            return pb.WaitJobResponse(job=job)
        # A wait is no load on its worker, so it is made outside the assignment.
        owner = self._fleet.workers.get(metadata_of(job).worker)
        worker = owner if owner and owner.is_up else self._retrier.on_any(lambda worker: worker, call)
        try:
            return worker.ask("Jobs/WaitJob", request, call)
        except Error as error:
            if error.reason != "WORKER_LOST":
                raise
            return pb.WaitJobResponse(job=job)

    def list_jobs(self, request: pb.ListJobsRequest, call: Call) -> Any:
        return self._on_any("Jobs/ListJobs", request, call)

    def cancel_job(self, request: pb.CancelJobRequest, call: Call) -> Any:
        return self._on_any("Jobs/CancelJob", request, call)

    def delete_job(self, request: pb.DeleteJobRequest, call: Call) -> Any:
        return self._on_any("Jobs/DeleteJob", request, call)

    def _on_any(self, name: str, request: Any, call: Call) -> Any:
        return self._retrier.on_any(lambda worker: worker.ask(name, request, call), call)
