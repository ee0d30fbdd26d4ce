"""The CUDA backend: cubins from NVRTC, loaded and launched by pycuda."""

import os
import sys
import threading
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from cuda.bindings import driver as bindings
from pycuda import driver

from proofmill_kernels.codegen import Signature, Unit
from proofmill_kernels.devices import nvml, nvrtc
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.protocol import (
    Argument,
    Buffer,
    Command,
    DeviceInfo,
    HostArray,
    Kernel,
    Traits,
    array_at,
    gpu_products_per_second,
)
from proofmill_kernels.errors import BackendUnavailable, DeviceFault, OutOfMemory

_OLDEST_CAPABILITY = (7, 5)  # the oldest that NVRTC 13 compiles for
_STREAM_NON_BLOCKING = 1
_EVENTS_A_STREAM = 8
# A thread that spins learns of its stream's end some 0.2 ms before one that sleeps. With more plans at once than this,
# the card has other work meanwhile, and the cores are worth more.
_SPINNING_THREADS = 2
# This much is left to the driver, for code and for the stacks of resident threads.
_DRIVER_BYTES = 1 << 30


def discover() -> list[DeviceInfo]:
    try:
        needed = int(nvrtc.version().partition(".")[0])
    except RuntimeError as error:
        raise BackendUnavailable("the NVRTC library is missing; run `make cuda` in Proofmill's source") from error
    try:
        driver.init()
        if (offered := driver.get_driver_version() // 1000) < needed:
            raise BackendUnavailable(
                f"the NVIDIA driver has CUDA {offered} and NVRTC is of CUDA {needed}; `make cuda` sets up the NVRTC"
                " that matches a driver of version 525 or later"
            )
        cards = [_describe(index) for index in range(driver.Device.count())]
    except driver.Error as error:
        raise BackendUnavailable(f"CUDA does not start ({error}); check that nvidia-smi lists a card") from error
    usable = [card for card in cards if card.compute_capability and card.compute_capability >= _OLDEST_CAPABILITY]
    if not usable:
        raise BackendUnavailable("CUDA finds no card of compute capability 7.5 or more; try the opencl backend")
    return usable


def open_device(info: DeviceInfo, cache: CompileCache) -> "CudaDevice":
    return CudaDevice(info, cache)


def _describe(index: int) -> DeviceInfo:
    card = driver.Device(index)
    return DeviceInfo(
        backend="cuda",
        index=index,
        name=card.name(),
        is_gpu=True,
        multiprocessors=card.multiprocessor_count,
        memory_bytes=card.total_memory(),
        uuid=nvml.prefixed_uuid(uuid.UUID(bytes=bytes(_checked(bindings.cuDeviceGetUuid(index)).bytes))),
        pci_address=card.pci_bus_id().lower(),
        compute_capability=card.compute_capability(),
    )


def _has_cores_to_spare() -> bool:
    """Returns whether this thread may spin. One that is confined to a core would hold up the others there."""
    return sys.platform != "linux" or len(os.sched_getaffinity(0)) > 1


class CudaEvent:
    """A CUDA event without timing."""

    def __init__(self, *, spins: bool) -> None:
        """`spins` says whether a thread that waits for it spins or sleeps."""
        flags = driver.event_flags
        self.handle = driver.Event(flags.DISABLE_TIMING | (0 if spins else flags.BLOCKING_SYNC))

    def wait(self) -> None:
        self.handle.synchronize()


class CudaGraph:
    """An instantiated CUDA graph."""

    def __init__(self, executable: Any) -> None:
        self._executable = executable

    def launch(self, stream: "CudaStream") -> None:
        stream.launch_graph(self._executable)

    def close(self) -> None:
        _checked(bindings.cuGraphExecDestroy(self._executable))


class CudaStream:
    """A non-blocking CUDA stream."""

    def __init__(self, spinning: Sequence[threading.Lock]) -> None:
        """A thread spins on this stream only if it gets one of the `spinning` locks."""
        self.handle = driver.Stream(_STREAM_NON_BLOCKING)
        self._bare_handle = bindings.CUstream(self.handle.handle)
        # Waiting lets go of the GIL, which is slow to get back, so a stream that is known to be idle skips it.
        self._is_idle = True
        # Events are reused in rotation. Whoever still holds one that is recorded again merely waits a little longer.
        self._events = {
            spins: deque(CudaEvent(spins=spins) for _ in range(_EVENTS_A_STREAM)) for spins in (True, False)
        }
        self._spinning = spinning

    def launch(self, kernel: Kernel, blocks: int, arguments: Sequence[Argument], shared_bytes: int = 0) -> None:
        values = [a.memory + a.offset if isinstance(a, Buffer) else a or 0 for a in arguments]
        block = (kernel.block_size, 1, 1)
        kernel.handle.prepared_async_call((blocks, 1), block, self._busy(), *values, shared_size=shared_bytes)

    def launch_graph(self, executable: Any) -> None:
        self._is_idle = False
        _checked(bindings.cuGraphLaunch(executable, self._bare_handle))

    def upload(self, target: Buffer, source: HostArray) -> None:
        driver.memcpy_htod_async(target.memory + target.offset, source, self._busy())

    def download(self, target: HostArray, source: Buffer) -> None:
        driver.memcpy_dtoh_async(target, source.memory + source.offset, self._busy())

    def copy(self, target: Buffer, source: Buffer) -> None:
        addresses = target.memory + target.offset, source.memory + source.offset
        driver.memcpy_dtod_async(*addresses, source.nbytes, self._busy())

    def fill(self, target: Buffer, word: int) -> None:
        driver.memset_d32_async(target.memory + target.offset, word, target.nbytes // 4, self._busy())

    def capture(self, commands: Sequence[Command]) -> CudaGraph:
        # In any other mode, the capture would forbid some calls, such as allocations, to this thread or to all.
        mode = bindings.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        _checked(bindings.cuStreamBeginCapture(self._bare_handle, mode))
        try:
            for command in commands:
                command(self)
        finally:
            ended = bindings.cuStreamEndCapture(self._bare_handle)
        graph = _checked(ended)
        try:
            return CudaGraph(_checked(bindings.cuGraphInstantiate(graph, 0)))
        finally:
            bindings.cuGraphDestroy(graph)

    def record(self) -> CudaEvent:
        return self._record(spins=_has_cores_to_spare())

    def follow(self, event: CudaEvent) -> None:
        self._busy().wait_for_event(event.handle)

    def synchronize(self) -> None:
        if self._is_idle:
            return
        for lock in self._spinning if _has_cores_to_spare() else ():
            if lock.acquire(blocking=False):
                try:
                    self.handle.synchronize()
                finally:
                    lock.release()
                break
        else:
            self._record(spins=False).wait()
        self._is_idle = True

    def close(self) -> None:
        for event in (*self._events[True], *self._events[False]):
            del event.handle
        del self.handle

    def _record(self, *, spins: bool) -> CudaEvent:
        (events := self._events[spins]).rotate()
        events[0].handle.record(self.handle)
        return events[0]

    def _busy(self) -> Any:
        """Returns the handle, for queueing work."""
        self._is_idle = False
        return self.handle


class CudaDevice:
    """An NVIDIA card or MIG instance, used through its primary context."""

    def __init__(self, info: DeviceInfo, cache: CompileCache) -> None:
        self.info = info
        self._cache = cache
        self._card = card = driver.Device(info.index)
        try:
            self._context = card.retain_primary_context()
        except driver.Error as error:
            raise BackendUnavailable(f"{info.label} cannot be opened: {error}") from error
        # pycuda destroys these only while their context is current, so the device holds them until `close`.
        self._modules: list[Any] = []
        self._streams: list[CudaStream] = []
        self._spinning = [threading.Lock() for _ in range(_SPINNING_THREADS)]
        with self.activated():
            free_bytes, _ = driver.mem_get_info()
        self.traits = Traits(
            products_per_second=gpu_products_per_second(info.multiprocessors, card.clock_rate / 1000),
            bytes_per_second=2e3 * card.memory_clock_rate * card.global_memory_bus_width / 8,
            launch_seconds=0.02,
            multiprocessors=info.multiprocessors,
            threads=info.multiprocessors * 512,
            shared_bytes=card.max_shared_memory_per_block_optin,
            usable_bytes=max(free_bytes - _DRIVER_BYTES, free_bytes // 2),
            largest_allocation=info.memory_bytes,
        )

    @contextmanager
    def activated(self) -> Iterator[None]:
        try:
            self._context.push()
            try:
                yield
            finally:
                driver.Context.pop()  # a context that is still pushed at exit aborts the process
        except driver.MemoryError as error:
            raise OutOfMemory(f"{self.info.label} is out of memory; another process may be using it") from error
        except driver.Error as error:
            raise DeviceFault(f"{self.info.label} failed: {error}") from error

    def load(self, unit: Unit) -> dict[str, Kernel]:
        cubin = nvrtc.build(unit, self._card.compute_capability(), self._cache)
        with self.activated():
            module = driver.module_from_buffer(cubin)
            self._modules.append(module)
            return {signature.name: self._kernel(module, signature) for signature in unit.signatures()}

    def _kernel(self, module: Any, signature: Signature) -> Kernel:
        function = module.get_function(signature.entry_name)
        function.prepare(["P" if parameter.kind == "buffer" else "I" for parameter in signature.arguments])
        if signature.arguments != signature.parameters:
            function.set_attribute(driver.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, self.traits.shared_bytes)
        # Each quarter of a multiprocessor has its own registers, and grants them to a warp eight a thread at a time.
        warps = 4 * (self._card.max_registers_per_multiprocessor // 4 // (32 * -(-function.num_regs // 8) * 8))
        blocks = min(32 * warps, self._card.max_threads_per_multiprocessor) // signature.threads
        return Kernel(signature.name, function, signature.threads, blocks * self.info.multiprocessors)

    def create_stream(self) -> CudaStream:
        with self.activated():
            self._streams.append(stream := CudaStream(self._spinning))
        return stream

    # Memory comes through cuda.bindings, as bare addresses: pycuda's objects free themselves when collected, on
    # whichever thread that happens, and it cannot register a mapped file.

    def allocate(self, nbytes: int) -> int:
        with self.activated():
            return int(_checked(bindings.cuMemAlloc(nbytes)))

    def free(self, memory: int) -> None:
        with suppress(DeviceFault), self.activated():
            _checked(bindings.cuMemFree(memory))

    def allocate_pinned(self, nbytes: int) -> HostArray:
        with self.activated():
            address = int(_checked(bindings.cuMemHostAlloc(nbytes, 0)))
        return array_at(address, nbytes)

    def free_pinned(self, array: HostArray) -> None:
        with suppress(DeviceFault), self.activated():
            _checked(bindings.cuMemFreeHost(array.ctypes.data))

    @contextmanager
    def pinning(self, array: HostArray) -> Iterator[None]:
        with self.activated():
            # Where the system refuses, copies still work, at the speed of pageable memory.
            (status,) = bindings.cuMemHostRegister(array.ctypes.data, array.nbytes, 0)
        try:
            yield
        finally:
            if status == bindings.CUresult.CUDA_SUCCESS:
                with suppress(DeviceFault), self.activated():
                    _checked(bindings.cuMemHostUnregister(array.ctypes.data))

    def close(self) -> None:
        with suppress(DeviceFault), self.activated():
            for stream in self._streams:
                stream.close()
            self._modules.clear()
        self._context.detach()


def _checked(returned: tuple[Any, ...]) -> Any:
    status = returned[0]
    if status == bindings.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise OutOfMemory("the CUDA driver is out of memory; another process may be using the card")
    if status != bindings.CUresult.CUDA_SUCCESS:
        raise DeviceFault(f"the CUDA driver failed with {status.name}")
    return returned[-1]
