"""A worker's device, with its engines and all that it holds there."""

import logging
from collections import Counter
from typing import Any, NamedTuple, Self

from proofmill import NotFound
from proofmill.v1.common_pb2 import Placement
from proofmill.wire.generators import GENERATORS
from proofmill_kernels.devices import DeviceInfo, HostArray, discover, host
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.errors import BackendUnavailable, DeviceFault
from proofmill_kernels.runtime import Engine
from proofmill_kernels.selftest import SelfTests
from proofmill_server.core.config import Settings
from proofmill_server.core.handles import new_worker_id
from proofmill_server.core.uuids import spellings
from proofmill_server.process.systems import system
from proofmill_server.resources.artifacts import Artifacts
from proofmill_server.resources.handles import Handles
from proofmill_server.resources.kinds import Kinds
from proofmill_server.resources.quotas import MemoryQuota
from proofmill_server.resources.roster import Roster
from proofmill_server.resources.tickets import Tickets
from proofmill_server.rpc.call import Call
from proofmill_server.store import Stores
from proofmill_server.witness.messages import ProcessSettings
from proofmill_server.witness.pool import WitnessPool

logger = logging.getLogger(__name__)

_GPU_HANG_SECONDS = 60
_CPU_HANG_SECONDS = 300


class WorkerIndex(NamedTuple):
    """A worker's number among the `workers` that one scheduler starts. None means one for each device."""

    number: int = 0
    workers: int | None = 1


class Device:
    """The resources that a worker's calls share: the engines, the witness processes, the handles and the artifacts."""

    def __init__(self, settings: Settings, index: WorkerIndex, kinds: Kinds) -> None:
        self.settings = settings
        self.worker_id = new_worker_id()

        devices = _devices(settings)
        self.device_count, workers = len(devices), index.workers or len(devices)
        self.info = info = devices[index.number % len(devices)]
        sharers = len(range(index.number % len(devices), workers, len(devices)))
        self.id = f"{info.label}.{index.number // len(devices)}" if sharers > 1 else info.label

        cache, self_tests = CompileCache(settings.kernel_cache), SelfTests(GENERATORS)
        self.engine = Engine(
            info,
            cache,
            memory_limit=settings.memory_limit,
            host_memory_limit=settings.host_memory_limit or host.memory_bytes() // 4 // workers,
            engines_per_device=sharers,
            self_tests=self_tests,
        )
        self.host_engine = self.engine
        """A CPU engine for short serial work, at which a core beats a GPU."""
        if info.backend != "cpu":
            self.host_engine = Engine(discover("cpu")[0], cache, self_tests=self_tests)
        self.roster = Roster(self._free_holdings)
        host_quota = MemoryQuota("host memory", self.engine.host_memory.limit)
        device_quota = MemoryQuota("device memory", self.engine.memory.limit, self._pinned_bytes)
        self.handles = Handles(self.worker_id, settings.stall_seconds, host_quota, device_quota, self.roster.note)
        self.tickets = Tickets(self.handles, settings.stall_seconds)
        stores = Stores(settings.store, settings.store_cache, settings.store_cache_limit, kinds)
        self.witnesses = WitnessPool(
            settings.witness_processes or max(1, host.cores() // workers),
            host.memory_bytes() // 2 // workers,
            settings.witness_seconds,
            ProcessSettings(settings.witness_memory_limit, str(settings.kernel_cache), sorted(system.own_cores())),
        )
        self.artifacts = Artifacts(self.engine, self.host_engine, self.witnesses, kinds, stores, settings.table_share)

    @property
    def fault(self) -> DeviceFault | None:
        return self.engine.fault or self.host_engine.fault

    def find_hang(self) -> None:
        self.engine.find_hang(
            self.settings.hang_seconds or (_GPU_HANG_SECONDS if self.info.is_gpu else _CPU_HANG_SECONDS)
        )

    def allocate_host(self, call: Call, nbytes: int, *, is_pinned: bool = True) -> Allocation[HostArray]:
        """Allocates host memory for a buffer, if the tenant's share has room for it."""
        self.handles.host_quota.require_room(call.caller, footprint(nbytes))
        return self.engine.allocate_host(nbytes) if is_pinned else self.engine.allocate_pageable(nbytes)

    def require_placement(self, placement: Placement, call: Call) -> None:
        """Refuses a call that names another device. Any affinity holds here, and a scheduler has checked its calls."""
        if call.forwarding is None and placement.device not in ("", self.id, *spellings(self.info.uuid)):
            message = f"there is no device {placement.device[:60]!r}; this service has {self.id}"
            raise NotFound(message, "DEVICE_NOT_FOUND")

    def _pinned_bytes(self) -> Counter[str]:
        residents, totals = self.artifacts.residents, Counter[str]()
        for artifact_key in filter(residents.is_pinned, residents.all()):
            totals[artifact_key.tenant] += sum(residents.device_bytes(artifact_key))
        return totals

    def _free_holdings(self, tenant: str) -> None:
        """Takes back all memory of a tenant that was removed from the tokens. What it stored stays in the store."""
        logger.info("the tenant %s was removed, so its vectors, buffers and pins are released", tenant)
        self.handles.release_all_of(tenant)
        for artifact_key in self.artifacts.residents.everywhere():
            if artifact_key.tenant == tenant:
                self.artifacts.residents.evict(artifact_key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.artifacts.close()
        self.witnesses.close()
        self.handles.expire(everything=True)
        for engine in {self.engine, self.host_engine}:
            engine.close()


def _devices(settings: Settings) -> list[DeviceInfo]:
    devices = discover(settings.backend)
    if chosen := [info for info in devices if settings.device_index in (None, info.index)]:
        return chosen
    found = ", ".join(info.label for info in devices)
    raise BackendUnavailable(f"there is no device with index {settings.device_index}; this machine has {found}")
