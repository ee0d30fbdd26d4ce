"""What a worker's servicers share."""

import secrets
from typing import Any, Self

from google.protobuf.duration_pb2 import Duration

from proofmill import NotFound
from proofmill.v1.common_pb2 import Execution, Placement
from proofmill_kernels.devices import DeviceInfo, discover
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.errors import BackendUnavailable
from proofmill_kernels.runtime import Engine
from proofmill_server.config import Settings
from proofmill_server.worker.artifacts import Artifacts
from proofmill_server.worker.call import Call
from proofmill_server.worker.handles import Handles
from proofmill_server.worker.totals import Totals


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.id = secrets.token_hex(6)
        self.info = _choose_device(settings)
        cache = CompileCache(settings.kernel_cache)
        self.engine = Engine(
            self.info,
            cache,
            memory_limit=settings.memory_limit,
            host_memory_limit=settings.host_memory_limit,
        )
        self.host_engine = self.engine if self.info.backend == "cpu" else Engine(discover("cpu")[0], cache)
        """For short serial work, at which a core beats a GPU."""
        self.handles = Handles(self.id)
        self.artifacts = Artifacts(self.engine, settings.store, settings.table_share)
        self.totals = Totals()

    def require_placement(self, placement: Placement) -> None:
        """Any affinity holds on a single worker."""
        if placement.device not in ("", self.info.label, self.info.uuid):
            message = f"there is no device {placement.device[:60]!r}; this service has {self.info.label}"
            raise NotFound(message, "DEVICE_NOT_FOUND")

    def engine_for_pairs(self, count: int) -> Engine:
        """A GPU's thread takes ten times as long over a pairing as a core does."""
        return self.host_engine if count <= 8 * self.host_engine.device.info.multiprocessors else self.engine

    def execution(self, call: Call) -> Execution:
        job = call.job
        return Execution(
            device=self.info.label, queue_time=duration(job.queue_seconds), compute_time=duration(job.compute_seconds)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.artifacts.close()
        self.handles.expire(everything=True)
        for engine in {self.engine, self.host_engine}:
            engine.close()


def duration(seconds: float) -> Duration:
    return Duration(seconds=int(seconds), nanos=int(seconds % 1 * 1e9))


def _choose_device(settings: Settings) -> DeviceInfo:
    devices = discover(settings.backend)
    for info in devices:
        if settings.device_index in (None, info.index):
            return info
    found = ", ".join(info.label for info in devices)
    raise BackendUnavailable(f"there is no device with index {settings.device_index}; this machine has {found}")
