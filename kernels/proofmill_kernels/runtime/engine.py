"""The engine, through which all work reaches a device."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

import numpy as np

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Device, DeviceInfo, HostArray, cpu, host, open_device
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.errors import DeviceFault, OutOfMemory
from proofmill_kernels.runtime.admission import Admission
from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.cache import Cache
from proofmill_kernels.runtime.host_bytes import HostBytes, await_whole
from proofmill_kernels.runtime.plan import Plan, Replayable, Shape
from proofmill_kernels.runtime.programs import Compiled, Programs
from proofmill_kernels.runtime.recordings import Recordings
from proofmill_kernels.runtime.slots import DeviceSlots
from proofmill_kernels.runtime.stream_pair import StreamPair
from proofmill_kernels.runtime.task import SharedResources, Task

T = TypeVar("T")

# With so many plans running, the device has work while the next one's input arrives.
_BUSY_PLANS = 2
_SHORT_INPUT_BYTES = range(8 << 20, (64 << 20) + 1)
_NO_TURN = nullcontext()
_CONCURRENT_PLANS = 4
_SELF_TEST_BYTES = 64 << 20
# So few threads, and so fast a memory, that plans take the paths of large inputs for a self-test's small ones.
_SELF_TEST_THREADS = 128
_SELF_TEST_BYTES_PER_SECOND = 1e15


class Engine:
    """The runtime of one device: it owns the memory pools, cache, compiled programs and streams, and runs plans.

    `run` may be called from many threads at once. `close` comes after the last of them has returned.
    """

    def __init__(
        self,
        info: DeviceInfo,
        compile_cache: CompileCache,
        *,
        memory_limit: int | None = None,
        host_memory_limit: int | None = None,
        engines_per_device: int = 1,
        self_tests: Callable[["Engine", Unit], None] | None = None,
    ) -> None:
        """Opens the device.

        The default memory limit is divided by `engines_per_device`. `self_tests` raises if a program computes wrongly.
        """
        self._host = cpu.CpuDevice(cpu.describe(), compile_cache)
        self.device: Device = self._host if info.backend == "cpu" else open_device(info, compile_cache)
        self.traits = self.device.traits
        self.fault: DeviceFault | None = None
        """The device's failure, after which nothing more runs: only a new process gets a sound context."""

        limit = min(memory_limit or self.traits.usable_bytes // engines_per_device, info.memory_bytes)
        self.memory = Pool(self.device.allocate, self.device.free, limit)
        self.host_memory = Pool(
            self.device.allocate_pinned, self.device.free_pinned, host_memory_limit or host.memory_bytes() // 4
        )
        self.cache = Cache()
        self.admission = Admission(self.memory, self.cache)
        self.recordings: Recordings | None = Recordings(self.device, self.memory, self.host_memory, self.admission)

        compiled = Compiled(self.device)
        programs = Programs(compiled, compiled if self.device is self._host else Compiled(self._host), self._self_test)
        self._shared = SharedResources(
            self.traits, programs, self._host.create_stream(), DeviceSlots(_CONCURRENT_PLANS)
        )
        self._turns = DeviceSlots(_BUSY_PLANS, charges=False)
        """The turns of plans that fill the device for some milliseconds with an input from a client.

        If they all shared the device they would all end together, and it would idle while their callers sent more.
        """
        self._self_tests = self_tests
        self._idle_streams: list[StreamPair] = []

    @property
    def scratch_bytes(self) -> int:
        """The scratch memory that a plan should take if it can choose, so that several fit beside what is resident."""
        return min(self.memory.limit // 8, self.traits.largest_allocation)

    @property
    def busy_seconds(self) -> float:
        return self._shared.slots.busy_seconds

    def run(self, plan: Plan[T], budget: CallBudget | None = None) -> T:
        """Reserves the plan's memory, waits for a device slot, runs or replays the plan and returns its result."""
        budget = budget or CallBudget()
        budget.check()
        takes_turn = False
        if isinstance(plan, Replayable) and self.recordings is not None:
            takes_turn = bool(budget.streamed_inputs) and self._has_whole_short_input(plan.shape(), budget)
            plan = self.recordings.substitute(plan, budget)
        queued = time.perf_counter()
        with (
            self.admission.reserve(plan.peak_bytes(), budget) as reservation,
            self._turns.taken(budget) if takes_turn else _NO_TURN,
            self._streams() as streams,
            closing(Task(self._shared, streams, reservation, plan.cost)) as task,
        ):
            task.acquire_slot()
            started = time.perf_counter()
            budget.queue_seconds += started - queued
            try:
                result = plan.run(task)
            finally:
                budget.compute_seconds += time.perf_counter() - started
        budget.products += plan.cost()
        return result

    def find_hang(self, seconds: float) -> None:
        """Sets `fault` if a running plan has made no progress for that long. Time spent compiling does not count."""
        programs = self._shared.programs
        oldest = min((budget.last_checked for budget in self._shared.slots.running()), default=time.monotonic())
        if time.monotonic() - max(oldest, programs.device.last_busy, programs.host.last_busy) > seconds:
            self.fault = DeviceFault(f"{self.device.info.label} has hung: a kernel ran for more than {seconds:g} s")

    def allocate_host(self, nbytes: int) -> Allocation[HostArray]:
        """Allocates pinned memory for transfers. It may be longer than asked, and holds old contents."""
        size = self.reserve_host(nbytes)
        try:
            return self.host_memory.allocate(nbytes)
        except BaseException:
            self.host_memory.unreserve(size)
            raise

    def allocate_pageable(self, nbytes: int) -> Allocation[HostArray]:
        """Allocates ordinary host memory within the same limit. That takes no time, but copies from it are slower."""
        pool, size = self.host_memory, self.reserve_host(nbytes)
        try:
            pool.trim(pool.limit - size)
            return Allocation(np.empty(nbytes, np.uint8), size, partial(pool.unreserve, size), pool.release_listeners)
        except BaseException:
            pool.unreserve(size)
            raise

    def reserve_host(self, nbytes: int) -> int:
        """Counts host memory against its limit, and returns how much to unreserve later."""
        pool, size = self.host_memory, footprint(nbytes)
        if not pool.try_reserve(size):
            raise OutOfMemory(
                f"this needs {size:,} bytes of host memory and {pool.limit - pool.reserved:,} of {pool.limit:,} are"
                " free; release buffers, send less at once, or raise the host memory limit",
                might_fit_later=size <= pool.limit,
            )
        return size

    def close(self) -> None:
        self._free_memory()
        self.host_memory.trim()
        while self._idle_streams:
            self._idle_streams.pop().close()
        self._shared.programs.device.clear()
        self.device.close()
        self._host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _has_whole_short_input(self, shape: Shape | None, budget: CallBudget) -> bool:
        """Returns whether a plan's streamed input is short and has all arrived. On a busy device, it waits for that.

        Taking the input chunk by chunk would hold a slot meanwhile, and cost more launches and turns at the GIL.
        """
        inputs = [data for data in shape.inputs if isinstance(data, HostBytes) and data.is_streamed] if shape else []
        if sum(data.array.nbytes for data in inputs) not in _SHORT_INPUT_BYTES:
            return False
        if len(self._shared.slots.running()) >= _BUSY_PLANS:
            await_whole(inputs, budget)
        return all(data.is_complete() for data in inputs)

    def _self_test(self, unit: Unit) -> set[Unit]:
        """Runs a program's self-test, and returns every program that passed with it.

        The plan that needs the program is waiting with its memory and its slot, so the test gets a pool and a slot
        of its own.
        """
        if self._self_tests is None:
            return {unit}
        tester, own = copy.copy(self), self._shared.programs
        tester.traits = replace(self.traits, threads=_SELF_TEST_THREADS, bytes_per_second=_SELF_TEST_BYTES_PER_SECOND)
        tester.memory, tester.cache = Pool(self.device.allocate, self.device.free, _SELF_TEST_BYTES), Cache()
        tester.admission, tester.recordings = Admission(tester.memory, tester.cache), None
        candidates = Programs(own.device, own.host, lambda candidate: [candidate])
        tester._shared = SharedResources(tester.traits, candidates, self._shared.host_stream, DeviceSlots(1))
        try:
            self._self_tests(tester, unit)
        finally:
            tester._free_memory()
        if unit not in candidates.passed:
            raise AssertionError(f"the self-test of {unit} never ran it")
        return candidates.passed

    def _free_memory(self) -> None:
        while self.cache.evict_one():
            pass
        self.memory.trim()

    @contextmanager
    def _streams(self) -> Iterator[StreamPair]:
        """Activates the device and lends out a pair of streams. A fault inside the block is recorded."""
        if self.fault:
            raise type(self.fault)(str(self.fault))
        try:
            with self.device.activated():
                try:
                    streams = self._idle_streams.pop()
                except IndexError:
                    streams = StreamPair(self.device)
                try:
                    yield streams
                finally:
                    self._idle_streams.append(streams)
        except DeviceFault as fault:
            self.fault = fault
            raise
