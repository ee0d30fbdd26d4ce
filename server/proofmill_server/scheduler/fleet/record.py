"""The scheduler's record of one worker process."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from google.protobuf.message import Message

from proofmill import Error
from proofmill.v1.cluster_pb2 import Forwarding, ReportResponse
from proofmill.v1.devices_pb2 import WORKER_STATE_DOWN, WORKER_STATE_DRAINING, WORKER_STATE_EXCLUDED, WORKER_STATE_READY
from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.core.caller import Caller
from proofmill_server.core.residency import ArtifactKey
from proofmill_server.process.board import Board
from proofmill_server.rpc.api import METHODS, Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.links import Link
from proofmill_server.scheduler.placement import Candidate, Load


class WorkerRecord(Candidate):
    """A worker's last report and current load, with the link by which calls reach it."""

    def __init__(self, endpoint: WorkerEndpoint, link: Link, report: ReportResponse, board: Board) -> None:
        super().__init__(report.worker_id)
        self.endpoint = endpoint
        self.report = report
        self.state = WORKER_STATE_DOWN
        self.gone = CancellationToken()
        self.places = board.holdings(f"places {self.id}")
        """How many of this scheduler's operations each tenant has on the worker."""
        self.is_excluded = False
        self._link = link
        self._board = board
        self._load_topic = f"load {self.id}"

    @property
    def is_ready(self) -> bool:
        return self.state == WORKER_STATE_READY

    @property
    def is_up(self) -> bool:
        return self.state in (WORKER_STATE_READY, WORKER_STATE_DRAINING, WORKER_STATE_EXCLUDED)

    @property
    def memory_limit(self) -> int:
        return self.report.status.device.memory_limit_bytes

    @property
    def free_places(self) -> int:
        """How many more operations the worker takes. It is negative if two frontends took the last place at once."""
        return self.report.max_calls - self.other_calls - self.places.total

    def is_within_share(self, caller: Caller) -> bool:
        """Returns whether the tenant's share lets it take one more place."""
        return self.places.is_within_share(caller.tenant, caller.share, self.report.max_calls - self.other_calls)

    def loads(self) -> list[Load]:
        return super().loads() + [Load(*load) for load in self._board.read(self._load_topic)]

    def load_changed(self) -> None:
        if self._board.is_shared:
            (own,) = super().loads()
            self._board.post(self._load_topic, tuple(own) if own.calls or own.buffers else None)

    def withdraw_load(self) -> None:
        """Stops expecting calls, since the worker has left."""
        self._expected.clear()
        self.load_changed()

    def exclude(self, is_excluded: bool) -> None:
        self.is_excluded = is_excluded
        if self.state in (WORKER_STATE_READY, WORKER_STATE_EXCLUDED):
            self.state = WORKER_STATE_EXCLUDED if is_excluded else WORKER_STATE_READY

    def learn(self, report: ReportResponse, now: float) -> None:
        """Updates the record from a new report."""
        status, self.report = report.status, report
        is_left_out = self.is_excluded and status.state == WORKER_STATE_READY
        self.state = WORKER_STATE_EXCLUDED if is_left_out else status.state
        self.nominal_speed, self.speeds = report.nominal_speed, dict(report.speeds)
        self.resident = {
            ArtifactKey(tenant, a.id, a.offset, a.length if a.HasField("length") else None)
            for tenant, a in zip(report.tenants, status.artifacts, strict=True)
        }
        self.free_bytes = self.memory_limit - status.device.memory_reserved_bytes
        self.learn_load(status.calls, status.queued_time.ToTimedelta().total_seconds(), now)

    def exchange(
        self, method: Method, requests: Iterator[Bytes], call: Call, **forwarded: Any
    ) -> Generator[Bytes, None, None]:
        """Forwards a call with its caller's identity, and yields the serialised responses."""
        endpoint = self.endpoint
        forwarding = Forwarding(
            tenant=call.tenant,
            device=endpoint.device,
            fallback=endpoint.is_standby,
            request_id=call.request_id,
            max_stored_bytes=call.caller.max_stored_bytes,
            max_calls=call.caller.max_calls and min(call.caller.max_calls, self.report.max_calls),
            share=call.caller.share,
            **forwarded,
        )
        with call.branch() as part, self.gone.on_cancel(part.token.cancel):
            try:
                yield from self._link.exchange(method, requests, forwarding, part)
            except Error as error:
                if error.reason in ("WORKER_LOST", "DEVICE_FAULT", "SELF_TEST_FAILED") and not call.token.error:
                    self.state = WORKER_STATE_DOWN  # until its next report says otherwise
                    endpoint.wake()
                raise

    def call(self, method: Method, requests: Iterator[Bytes], call: Call, **forwarded: Any) -> Bytes:
        """Forwards a call that has one response, and returns that."""
        with closing(self.exchange(method, requests, call, **forwarded)) as responses:
            (response,) = responses
        return response

    def ask(self, name: str, request: Message, call: Call) -> Any:
        """Makes a unary call by the method's name, and returns the parsed response."""
        method = METHODS[name]
        return method.response.FromString(self.call(method, iter([request.SerializeToString()]), call))
