"""One device and everything that runs on it."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Self, TypeVar

from proofmill_kernels.devices import Device, DeviceInfo, HostArray, cpu, host, open_device
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.errors import DeviceFault, OutOfMemory
from proofmill_kernels.runtime.admission import Admission
from proofmill_kernels.runtime.cache import Cache
from proofmill_kernels.runtime.job import Job
from proofmill_kernels.runtime.lane import Lane
from proofmill_kernels.runtime.plan import Plan
from proofmill_kernels.runtime.programs import Programs
from proofmill_kernels.runtime.task import Task, Workbench
from proofmill_kernels.runtime.turns import Turns

T = TypeVar("T")

_CONCURRENT_PLANS = 4


class Engine:
    """`run` may be called from many threads at once. `close` comes after the last of them has returned."""

    def __init__(
        self,
        info: DeviceInfo,
        compile_cache: CompileCache,
        *,
        memory_limit: int | None = None,
        host_memory_limit: int | None = None,
    ) -> None:
        self._host = cpu.CpuDevice(cpu.describe(), compile_cache)
        self.device: Device = self._host if info.backend == "cpu" else open_device(info, compile_cache)
        self.traits = self.device.traits
        self.fault: DeviceFault | None = None
        """Once set, nothing more runs: only a new process gets a sound context."""

        limit = min(memory_limit or self.traits.usable_bytes, info.memory_bytes)
        self.memory = Pool(self.device.allocate, self.device.free, limit)
        self.host_memory = Pool(
            self.device.allocate_pinned, self.device.free_pinned, host_memory_limit or host.memory_bytes() // 4
        )
        self.cache = Cache()
        self.admission = Admission(self.memory, self.cache)

        programs = Programs(self.device)
        host_programs = programs if self.device is self._host else Programs(self._host)
        self._bench = Workbench(
            self.traits, programs, host_programs, self._host.create_stream(), Turns(_CONCURRENT_PLANS)
        )
        self._idle_lanes: list[Lane] = []

    @property
    def scratch_bytes(self) -> int:
        """What a plan that can choose should take, so that several fit beside what is resident."""
        return min(self.memory.limit // 8, self.traits.largest_allocation)

    def run(self, plan: Plan[T], job: Job | None = None) -> T:
        job = job or Job()
        job.check()
        queued = time.perf_counter()
        with (
            self.admission.reserve(plan.peak_bytes(), job) as reservation,
            self._lane() as lane,
            closing(Task(self._bench, lane, reservation, job)) as task,
        ):
            task.take_turn()
            started = time.perf_counter()
            job.queue_seconds += started - queued
            try:
                return plan.run(task)
            finally:
                job.compute_seconds += time.perf_counter() - started

    def allocate_host(self, nbytes: int) -> Allocation[HostArray]:
        """Pinned memory for data on its way in or out. It may be longer than asked, and holds old contents."""
        size = self.reserve_host(nbytes)
        try:
            return self.host_memory.allocate(nbytes)
        except BaseException:
            self.host_memory.unreserve(size)
            raise

    def reserve_host(self, nbytes: int) -> int:
        """Counts host memory against its limit, and returns how much to unreserve later."""
        pool, size = self.host_memory, footprint(nbytes)
        if not pool.try_reserve(size):
            raise OutOfMemory(
                f"this needs {size:,} bytes of host memory and {pool.limit - pool.reserved:,} of {pool.limit:,} are"
                " free; release buffers, send less at once, or raise the host memory limit"
            )
        return size

    def close(self) -> None:
        while self.cache.evict_one():
            pass
        self.memory.trim()
        self.host_memory.trim()
        while self._idle_lanes:
            self._idle_lanes.pop().close()
        self._bench.programs.clear()
        self.device.close()
        self._host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _lane(self) -> Iterator[Lane]:
        if self.fault:
            raise DeviceFault(str(self.fault))
        try:
            with self.device.activated():
                try:
                    lane = self._idle_lanes.pop()
                except IndexError:
                    lane = Lane(self.device)
                try:
                    yield lane
                finally:
                    self._idle_lanes.append(lane)
        except DeviceFault as fault:
            self.fault = fault
            raise
