"""One worker process, as the scheduler knows it."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from google.protobuf.message import Message

from proofmill import Error
from proofmill.v1.cluster_pb2 import Forwarding, ReportResponse
from proofmill.v1.devices_pb2 import WORKER_STATE_DOWN, WORKER_STATE_DRAINING, WORKER_STATE_READY
from proofmill_server.residency import Residence
from proofmill_server.rpc.api import METHODS, Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.trigger import Trigger
from proofmill_server.scheduler.links import Link
from proofmill_server.scheduler.placement import Candidate
from proofmill_server.scheduler.post import Post


class Member(Candidate):
    def __init__(self, post: Post, link: Link, report: ReportResponse) -> None:
        super().__init__(report.worker_id)
        self.post = post
        self.report = report
        self.state = WORKER_STATE_DOWN
        self.gone = Trigger()
        self._link = link

    @property
    def is_ready(self) -> bool:
        return self.state == WORKER_STATE_READY

    @property
    def is_up(self) -> bool:
        return self.state in (WORKER_STATE_READY, WORKER_STATE_DRAINING)

    @property
    def has_room(self) -> bool:
        return self.calls + self.other_calls < self.report.max_calls

    @property
    def memory_limit(self) -> int:
        return self.report.status.device.memory_limit_bytes

    def learn(self, report: ReportResponse, now: float) -> None:
        status, self.report = report.status, report
        self.state, self.nominal_speed, self.speeds = status.state, report.nominal_speed, dict(report.speeds)
        self.resident = {
            Residence(tenant, a.id, a.offset, a.length if a.HasField("length") else None)
            for tenant, a in zip(report.tenants, status.artifacts, strict=True)
        }
        self.free_bytes = self.memory_limit - status.device.memory_reserved_bytes
        self.learn_load(status.calls, status.queued_time.ToTimedelta().total_seconds(), now)

    def exchange(
        self, method: Method, requests: Iterator[Bytes], call: Call, **forwarded: Any
    ) -> Generator[Bytes, None, None]:
        post = self.post
        forwarding = Forwarding(
            tenant=call.tenant,
            device=post.device,
            fallback=post.is_standby,
            request_id=call.request_id,
            max_stored_bytes=call.caller.max_stored_bytes,
            **forwarded,
        )
        with call.branch() as part, self.gone.watched(part.ended.fire):
            try:
                yield from self._link.exchange(method, requests, forwarding, part)
            except Error as error:
                if error.reason in ("WORKER_LOST", "DEVICE_FAULT", "SELF_TEST_FAILED") and not call.ended.error:
                    self.state = WORKER_STATE_DOWN  # until its next report says otherwise
                    post.poke()
                raise

    def call(self, method: Method, requests: Iterator[Bytes], call: Call, **forwarded: Any) -> Bytes:
        with closing(self.exchange(method, requests, call, **forwarded)) as responses:
            (response,) = responses
        return response

    def ask(self, name: str, request: Message, call: Call) -> Any:
        method = METHODS[name]
        return method.response.FromString(self.call(method, iter([request.SerializeToString()]), call))
