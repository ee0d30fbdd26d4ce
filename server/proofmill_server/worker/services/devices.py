"""The Devices service, on a worker."""

from collections.abc import Callable, Sequence

from proofmill.v1 import devices_pb2 as pb
from proofmill_kernels.devices import nvml
from proofmill_server.core.residency import ArtifactKey
from proofmill_server.rpc.api import duration
from proofmill_server.rpc.call import Call
from proofmill_server.worker.state import Worker


class DevicesServicer:
    """Describes the worker's one device, and what it is doing."""

    def __init__(self, worker: Worker, calls: Callable[[], int]) -> None:
        self._worker = worker
        self._calls = calls

    def list_devices(self, request: pb.ListDevicesRequest, call: Call) -> pb.ListDevicesResponse:
        return pb.ListDevicesResponse(devices=[self._device()])

    def get_status(self, request: pb.GetStatusRequest, call: Call) -> pb.GetStatusResponse:
        own = [
            artifact_key
            for artifact_key in self._worker.device.artifacts.residents.all()
            if artifact_key.tenant == call.tenant
        ]
        running = [each for each in self._worker.workload.running() if each.tenant == call.tenant]
        return pb.GetStatusResponse(workers=[self.status(own, running)])

    def status(self, artifact_keys: Sequence[ArtifactKey], running: Sequence[pb.CallStatus]) -> pb.WorkerStatus:
        worker = self._worker
        state = pb.WORKER_STATE_DRAINING if worker.is_draining else pb.WORKER_STATE_READY
        return pb.WorkerStatus(
            device=self._device(),
            state=pb.WORKER_STATE_DOWN if worker.device.fault else state,
            calls=self._calls() + worker.jobs.counts["running"],
            queued_time=duration(worker.estimated_seconds()),
            operations_per_second=worker.totals.rates(),
            artifacts=map(self._artifact, artifact_keys),
            running=running,
        )

    def _artifact(self, artifact_key: ArtifactKey) -> pb.ResidentArtifact:
        residents = self._worker.device.artifacts.residents
        device_bytes, table_bytes = residents.device_bytes(artifact_key)
        return pb.ResidentArtifact(
            id=artifact_key.id,
            offset=artifact_key.offset if artifact_key.is_part else None,
            length=artifact_key.length,
            device_bytes=device_bytes,
            table_bytes=table_bytes,
            pinned=residents.is_pinned(artifact_key),
        )

    def _device(self) -> pb.Device:
        info, engine = self._worker.device.info, self._worker.device.engine
        readings = nvml.telemetry(info.uuid)
        return pb.Device(
            id=self._worker.device.id,
            backend=info.backend,
            name=info.name,
            is_gpu=info.is_gpu,
            uuid=info.uuid,
            compute_capability="{}.{}".format(*info.compute_capability) if info.compute_capability else None,
            multiprocessors=info.multiprocessors,
            memory_bytes=info.memory_bytes,
            memory_limit_bytes=engine.memory.limit,
            memory_reserved_bytes=engine.memory.reserved,
            memory_cached_bytes=engine.cache.total_bytes(),
            host_memory_limit_bytes=engine.host_memory.limit,
            host_memory_reserved_bytes=engine.host_memory.reserved,
            memory_used_bytes=readings.memory_used_bytes,
            utilization_percent=readings.utilization_percent,
            temperature_celsius=readings.temperature_celsius,
            power_watts=readings.power_watts,
            operations={
                name: pb.OperationTotals(count=t.count, error_count=t.errors, compute_time=duration(t.compute_seconds))
                for name, t in self._worker.totals.snapshot().items()
            },
        )
