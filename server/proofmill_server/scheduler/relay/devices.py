"""The Devices service, on a scheduler."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from proofmill import Error
from proofmill.v1 import devices_pb2 as pb
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.scheduler.routing.assignment import Assigner

_REFRESH_SECONDS = 1


class FleetDevices:
    """Describes every worker's device and status, from fresh reports."""

    def __init__(
        self, fleet: Fleet, assigner: Assigner, queued_bytes: Callable[[], int], siblings: Sequence[ConduitLink]
    ) -> None:
        self._siblings = siblings
        self._fleet = fleet
        self._assigner = assigner
        self._queued_bytes = queued_bytes

    def list_devices(self, request: pb.ListDevicesRequest, call: Call) -> pb.ListDevicesResponse:
        workers = self._workers(call)
        return pb.ListDevicesResponse(devices=[w.device for w in workers if w.state != pb.WORKER_STATE_DOWN])

    def get_status(self, request: pb.GetStatusRequest, call: Call) -> pb.GetStatusResponse:
        workers, queues = self._workers(call), [self.own_queue(request, call)]
        for link in self._siblings:
            with suppress(Error):  # it is being replaced, and so has no queue
                (answer,) = link.exchange(METHODS["Devices/GetStatus"], iter([b""]), None, call.aside(_REFRESH_SECONDS))
                queues.append(pb.GetStatusResponse.FromString(bytes(answer)))
        waiting = [each for queue in queues for each in queue.waiting]
        return pb.GetStatusResponse(
            workers=workers,
            waiting_calls=sum(queue.waiting_calls for queue in queues),
            queued_bytes=sum(queue.queued_bytes for queue in queues),
            waiting=sorted(waiting, key=lambda each: -each.elapsed_time.ToNanoseconds()) if self._siblings else waiting,
        )

    def own_queue(self, request: pb.GetStatusRequest, call: Call) -> pb.GetStatusResponse:
        """Describes the calls that wait in this process."""
        return pb.GetStatusResponse(
            waiting_calls=self._assigner.waiting_calls,
            queued_bytes=self._queued_bytes(),
            waiting=self._assigner.waiting(call.tenant),
        )

    def _workers(self, call: Call) -> list[pb.WorkerStatus]:
        self._fleet.refresh(_REFRESH_SECONDS)
        workers = {worker.endpoint: worker for worker in list(self._fleet.workers.values())}
        endpoints = sorted(
            self._fleet.endpoints(),
            key=lambda endpoint: (endpoint.is_standby, not endpoint.is_local, endpoint.address or ""),
        )
        return [_status(endpoint, workers.get(endpoint), call.tenant) for endpoint in endpoints]


def state_of(worker: WorkerRecord | None) -> pb.WorkerState:
    if worker is None:
        return pb.WORKER_STATE_DOWN
    return pb.WORKER_STATE_STANDBY if worker.is_ready and worker.endpoint.is_standby else worker.state


def _status(endpoint: WorkerEndpoint, worker: WorkerRecord | None, tenant: str) -> pb.WorkerStatus:
    status = pb.WorkerStatus()
    if worker and worker.is_up:
        report = worker.report
        status.CopyFrom(report.status)
        del status.artifacts[:]
        status.artifacts.extend(
            a for a, of in zip(report.status.artifacts, report.tenants, strict=True) if of == tenant
        )
        del status.running[:]
        status.running.extend(each for each in report.status.running if each.tenant == tenant)
    status.device.id, status.state, status.restarts = endpoint.device, state_of(worker), endpoint.restarts
    return status
