"""Jobs over HTTP: how any whole-job route becomes one, and the routes that follow them."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import Field, SerializeAsAny

from proofmill import Error, InvalidInput
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire.jobs import MAX_WAIT_SECONDS, SUBMITTED_FIELDS, error_of, metadata_of, state_name
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.json_api.endpoint import Empty, Endpoint, Failure, Model, Parameters
from proofmill_server.rpc.json_api.exchange import Exchange

_RESPOND_ASYNC = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE)


class JobMetadata(Model):
    """How far a job has got."""

    method: str
    """The RPC, such as Circom/FullProve."""
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    item_count: int
    """The number of its proofs or blobs, which is zero until it runs."""
    witness_count: int
    done_count: int
    create_time: datetime
    end_time: datetime | None
    expire_time: datetime | None
    """When the service forgets it."""


class Job(Model):
    """A long-running operation, as AIP-151 has it. One that is done has an `error` or a `response`."""

    name: str
    """Its path below /v1/."""
    done: bool
    metadata: JobMetadata
    error: Failure | None = None
    """With the reason JOB_LOST, its worker died: submit it again."""
    response: SerializeAsAny[Model] | None = None
    """What its route would have answered. A list leaves it out."""


class JobPage(Model):
    """Some of the tenant's jobs."""

    jobs: list[Job]
    next_page_token: str


class _Named(Parameters):
    job: str

    @property
    def name(self) -> str:
        return f"jobs/{self.job}"


class _Wait(_Named):
    timeout: float = Field(MAX_WAIT_SECONDS, ge=0, le=1e6)
    """In seconds, of which more than 20 count as 20."""


class _List(Parameters):
    filter: str = ""
    """`done=true` or `done=false`."""
    page_size: int = Field(0, ge=0, le=1 << 30)
    page_token: str = ""


def can_be_job(endpoint: Endpoint) -> bool:
    return METHODS[endpoint.rpc].descriptor.input_type in SUBMITTED_FIELDS


def wants_job(endpoint: Endpoint, headers: Mapping[str, str]) -> bool:
    """Returns whether a request asks to become a job, as RFC 7240 has it. Other routes ignore that."""
    is_wanted = can_be_job(endpoint) and bool(_RESPOND_ASYNC.search(headers.get("prefer", "")))
    if can_be_job(endpoint) and not is_wanted and "idempotency-key" in headers:
        raise InvalidInput("only a job keeps its Idempotency-Key; add `Prefer: respond-async`", "MALFORMED_REQUEST")
    return is_wanted


def submission(endpoint: Endpoint, request: Any, headers: Mapping[str, str]) -> pb.SubmitJobRequest:
    call: dict[str, Any] = {SUBMITTED_FIELDS[request.DESCRIPTOR].name: request}
    key = headers.get("idempotency-key", "")
    return pb.SubmitJobRequest(idempotency_key=key, single_item=endpoint.is_single, **call)


class JobRoutes:
    """The routes of jobs, which render each response as the route of its RPC does."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self._endpoints = [endpoint for endpoint in endpoints if can_be_job(endpoint)]

    def render(self, response: Any, exchange: Exchange) -> Job:
        return self._job(response.job, exchange)

    def endpoints(self) -> list[Endpoint]:
        def of_one(verb: str, route: str, summary: str, **changes: Any) -> Endpoint:
            usual: dict[str, Any] = {
                "parameters": _Named,
                "request": lambda given, exchange: METHODS[f"Jobs/{verb}Job"].request(name=given.name),
                "answer": Job,
                "render": self.render,
            }
            name = f"{verb.lower()}Job"
            return Endpoint(name=name, route=route, summary=summary, rpc=f"Jobs/{verb}Job", **usual | changes)

        return [
            of_one("Get", "GET /v1/jobs/{job}", "Describes a job, with its outcome if it is done."),
            of_one(
                "Wait",
                "POST /v1/jobs/{job}:wait",
                "Describes a job once it is done or the timeout has passed, or sooner. Ask again until it is done.",
                parameters=_Wait,
                request=lambda given, _: pb.WaitJobRequest(name=given.name, timeout=timedelta(seconds=given.timeout)),
            ),
            of_one("Cancel", "POST /v1/jobs/{job}:cancel", "Cancels a job, unless it is done."),
            of_one(
                "Delete",
                "DELETE /v1/jobs/{job}",
                "Cancels a job and forgets it.",
                answer=Empty,
                render=lambda response, exchange: Empty(),
            ),
            Endpoint(
                name="listJobs",
                route="GET /v1/jobs",
                summary="Lists the tenant's jobs, without their responses.",
                rpc="Jobs/ListJobs",
                parameters=_List,
                request=lambda given, exchange: pb.ListJobsRequest(**given.model_dump()),
                answer=JobPage,
                render=lambda page, exchange: JobPage(
                    jobs=[self._job(job, exchange) for job in page.jobs], next_page_token=page.next_page_token
                ),
            ),
        ]

    def _job(self, message: pb.Job, exchange: Exchange) -> Job:
        metadata, error = metadata_of(message), error_of(message)
        facts = {name: getattr(metadata.progress, name) for name in pb.JobProgress.DESCRIPTOR.fields_by_name}
        for name in "create_time", "end_time", "expire_time":
            facts[name] = getattr(metadata, name).ToDatetime(UTC) if metadata.HasField(name) else None
        described = JobMetadata(method=metadata.method, state=state_name(metadata), **facts)
        job = Job(name=message.name, done=message.done, metadata=described, error=Failure.of(error) if error else None)
        # A job from gRPC may be a batch where HTTP has only a route for one item, and then has a batch's response.
        routes = [each for each in self._endpoints if each.rpc == metadata.method]
        if message.HasField("response") and routes:
            route = max(routes, key=lambda each: each.is_single == metadata.single_item)
            try:
                answer = route.render(METHODS[route.rpc].response.FromString(message.response.value), exchange)
                job.response = answer if isinstance(answer, Model) else None
            except Error as failure:
                job.error = Failure.of(failure)
        return job
