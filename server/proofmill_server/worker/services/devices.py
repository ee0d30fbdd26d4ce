"""The Devices service."""

from proofmill.v1 import devices_pb2 as pb
from proofmill_kernels.devices import nvml
from proofmill_server.worker.call import Call
from proofmill_server.worker.rpc import Traffic, admitted_as
from proofmill_server.worker.state import Worker, duration


class DevicesServicer:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    @admitted_as(Traffic.BOOKKEEPING)
    def list_devices(self, request: pb.ListDevicesRequest, call: Call) -> pb.ListDevicesResponse:
        info, engine = self._worker.info, self._worker.engine
        readings = nvml.telemetry(info.uuid)
        device = pb.Device(
            id=info.label,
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
        return pb.ListDevicesResponse(devices=[device])
