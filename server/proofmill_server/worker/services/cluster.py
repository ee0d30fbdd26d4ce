"""The Cluster service, by which schedulers watch and steer a worker."""

import time

from proofmill import InvalidInput
from proofmill.v1 import cluster_pb2 as pb
from proofmill.wire.names import CHECKS
from proofmill_kernels.ops.vectors import Resident, Vector
from proofmill_kernels.params import Group
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.handles import noun_of
from proofmill_server.rpc.call import Call
from proofmill_server.telemetry.metrics import as_text
from proofmill_server.worker.metrics import collect
from proofmill_server.worker.services.devices import DevicesServicer
from proofmill_server.worker.state import Worker


class ClusterServicer:
    """Answers what only schedulers ask: reports, metrics, and the handles and artifacts on this worker."""

    def __init__(self, worker: Worker, devices: DevicesServicer) -> None:
        self._worker = worker
        self._devices = devices

    def report(self, request: pb.ReportRequest, call: Call) -> pb.ReportResponse:
        worker = self._worker
        worker.last_report = time.monotonic()
        worker.device.roster.record_list(request.tenants)
        artifact_keys = worker.device.artifacts.residents.all()
        return pb.ReportResponse(
            worker_id=worker.device.worker_id,
            status=self._devices.status(artifact_keys, worker.workload.running()),
            tenants=[artifact_key.tenant for artifact_key in artifact_keys],
            max_calls=worker.device.settings.max_calls,
            nominal_speed=worker.device.engine.traits.products_per_second,
            speeds={method: speed.value for method, speed in list(worker.workload.speeds.items())},
            fault=worker.announced_fault,
            store=worker.device.artifacts.stores.identity,
            is_transferring=bool(worker.transfer_port and worker.transfer_port.is_busy()),
            job_count=sum(worker.jobs.counts.values()),
        )

    def describe(self, request: pb.DescribeRequest, call: Call) -> pb.DescribeResponse:
        held = self._worker.device.handles.look_up(call.tenant, request.handle)
        if isinstance(held, HostBuffer):
            return pb.DescribeResponse(length=held.array.nbytes)
        if not isinstance(held, Vector):
            raise InvalidInput(f"{request.handle} is a {noun_of(type(held))}, which is no operand", "TYPE_MISMATCH")
        if isinstance(held.subject, Group):
            passed = CHECKS.number(Resident(held).passed().name.lower())
            return pb.DescribeResponse(group=held.subject.name, length=held.count, passed=passed)
        return pb.DescribeResponse(field=held.subject.name, length=held.count)

    def consume(self, request: pb.ConsumeRequest, call: Call) -> pb.ConsumeResponse:
        self._worker.device.handles.release(call.tenant, request.handles, only_single_use=True)
        return pb.ConsumeResponse()

    def forget(self, request: pb.ForgetRequest, call: Call) -> pb.ForgetResponse:
        self._worker.device.artifacts.evict(call.tenant, request.artifact_id)
        return pb.ForgetResponse()

    def collect(self, request: pb.CollectRequest, call: Call) -> pb.CollectResponse:
        return pb.CollectResponse(text=as_text(lambda: collect(self._worker)))
