"""The OpenCL backend, through pyopencl."""

import functools
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

# pyopencl reads this as it is imported. Its caches raise if they cannot be written, so ours keeps the binaries instead.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")

import numpy as np
import pyopencl as cl
from pyopencl.characterize import has_src_build_cache

from proofmill_kernels.codegen import Signature, Unit
from proofmill_kernels.devices import nvml, pocl
from proofmill_kernels.devices.command_list import CommandList
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.protocol import (
    CORE_BYTES_PER_SECOND,
    CORE_PRODUCTS_PER_SECOND,
    Argument,
    Buffer,
    Command,
    DeviceInfo,
    HostArray,
    Kernel,
    Traits,
    gpu_products_per_second,
)
from proofmill_kernels.errors import BackendUnavailable, CompileError, DeviceFault, OutOfMemory

_BUILD_OPTIONS = ["-cl-std=CL1.2", "-w"]


def discover() -> list[DeviceInfo]:
    found = [_describe(index, device) for index, device in enumerate(_devices())]
    if not found:
        raise BackendUnavailable(
            "OpenCL finds no device; install your card's driver or PoCL, or point OCL_ICD_VENDORS at its .icd file"
        )
    return found


def open_device(info: DeviceInfo, cache: CompileCache) -> "OpenClDevice":
    return OpenClDevice(info, cache)


def _devices() -> list[Any]:
    """Lists the little-endian devices of every platform, GPUs first."""
    pocl.ensure_cache_directory()
    devices = []
    with suppress(cl.Error):
        for platform in cl.get_platforms():
            with suppress(cl.Error):
                devices += [device for device in platform.get_devices() if device.endian_little]
    return sorted(devices, key=lambda device: not device.type & cl.device_type.GPU)


def _is_nvidia(device: Any) -> bool:
    return "cl_nv_device_attribute_query" in device.extensions


def _describe(index: int, device: Any) -> DeviceInfo:
    pci_address = capability = None
    if _is_nvidia(device):
        capability = device.compute_capability_major_nv, device.compute_capability_minor_nv
        with suppress(cl.Error, AttributeError):
            slot = device.pci_slot_id_nv
            pci_address = f"{device.pci_domain_id_nv:04x}:{device.pci_bus_id_nv:02x}:{slot:02x}.0"
    return DeviceInfo(
        backend="opencl",
        index=index,
        name=device.name.strip(),
        is_gpu=bool(device.type & cl.device_type.GPU),
        multiprocessors=device.max_compute_units,
        memory_bytes=device.global_mem_size,
        uuid=nvml.uuid_at(pci_address) if pci_address else None,
        pci_address=pci_address,
        compute_capability=capability,
    )


class OpenClStream:
    """A stream made of an in-order OpenCL command queue."""

    def __init__(self, context: Any, launch_lock: threading.Lock) -> None:
        self._queue = cl.CommandQueue(context)
        self._launch_lock = launch_lock
        # pyopencl waits for a host copy when its event is dropped.
        self._copies: list[Any] = []

    def launch(self, kernel: Kernel, blocks: int, arguments: Sequence[Argument], shared_bytes: int = 0) -> None:
        values: list[Any] = []
        for argument in arguments:
            if isinstance(argument, Buffer):
                values += argument.memory, np.uint64(argument.offset)
            else:
                values += (None, np.uint64(0)) if argument is None else (np.uint32(argument),)
        if shared_bytes:
            values.append(cl.LocalMemory(shared_bytes))
        with self._launch_lock:  # arguments are state of the kernel, which streams share
            for index, value in enumerate(values):
                kernel.handle.set_arg(index, value)
            cl.enqueue_nd_range_kernel(self._queue, kernel.handle, (blocks * kernel.block_size,), (kernel.block_size,))

    def upload(self, target: Buffer, source: HostArray) -> None:
        copy = cl.enqueue_copy(self._queue, target.memory, source, dst_offset=target.offset, is_blocking=False)
        self._copies.append(copy)

    def download(self, target: HostArray, source: Buffer) -> None:
        copy = cl.enqueue_copy(self._queue, target, source.memory, src_offset=source.offset, is_blocking=False)
        self._copies.append(copy)

    def copy(self, target: Buffer, source: Buffer) -> None:
        offsets = {"src_offset": source.offset, "dst_offset": target.offset}
        cl.enqueue_copy(self._queue, target.memory, source.memory, byte_count=source.nbytes, **offsets)

    def fill(self, target: Buffer, word: int) -> None:
        cl.enqueue_fill_buffer(self._queue, target.memory, np.uint32(word), target.offset, target.nbytes)

    def capture(self, commands: Sequence[Command]) -> CommandList:
        return CommandList(commands)

    def record(self) -> Any:
        marker = cl.enqueue_marker(self._queue)
        self._queue.flush()
        return marker

    def follow(self, event: Any) -> None:
        cl.enqueue_barrier(self._queue, wait_for=[event])

    def synchronize(self) -> None:
        self._queue.finish()
        self._copies.clear()


class OpenClDevice:
    """An OpenCL device, with a context of its own."""

    def __init__(self, info: DeviceInfo, cache: CompileCache) -> None:
        self.info = info
        self._cache = cache
        self._device = device = _devices()[info.index]
        try:
            self._context = cl.Context([device])
            self._mapping_queue = cl.CommandQueue(self._context)
        except cl.Error as error:
            raise BackendUnavailable(f"{info.label} cannot be opened: {error}") from error
        self._launch_lock = threading.Lock()
        units = info.multiprocessors
        gpu_speed = gpu_products_per_second(units, device.max_clock_frequency)
        self.traits = Traits(
            products_per_second=gpu_speed if info.is_gpu else units * CORE_PRODUCTS_PER_SECOND / 3,
            # OpenCL does not tell. Cards for games have about 12 bytes for each product, and others more.
            bytes_per_second=12 * gpu_speed if info.is_gpu else units * CORE_BYTES_PER_SECOND,
            launch_seconds=0.02 if info.is_gpu else 0.25,
            multiprocessors=units,
            threads=units * (512 if info.is_gpu else 256),
            # Drivers keep a little of what they report for themselves.
            shared_bytes=min(device.local_mem_size, 128 << 10) - 1024,
            usable_bytes=int(info.memory_bytes * (0.85 if info.is_gpu else 0.5)),
            # NVIDIA reports a quarter of the card, the least that the standard allows, and grants more.
            largest_allocation=info.memory_bytes if _is_nvidia(device) else device.max_mem_alloc_size,
        )

    @contextmanager
    def activated(self) -> Iterator[None]:
        try:
            yield
        except cl.MemoryError as error:
            raise OutOfMemory(f"{self.info.label} is out of memory; another process may be using it") from error
        except cl.Error as error:
            if getattr(error, "code", None) == cl.status_code.INVALID_BUFFER_SIZE:
                raise OutOfMemory(f"{self.info.label} allows no buffer of that size; send less at once") from error
            raise DeviceFault(f"{self.info.label} failed: {error}") from error

    def load(self, unit: Unit) -> dict[str, Kernel]:
        # While NVIDIA's driver builds a program, which may take minutes, it keeps other calls waiting. pyopencl holds
        # the GIL through most of those, so they must wait here instead, or the whole worker would stop answering.
        with self._launch_lock if _is_nvidia(self._device) else nullcontext():
            return self._load(unit)

    def _load(self, unit: Unit) -> dict[str, Kernel]:
        source = program_text(unit, use_ptx=_is_nvidia(self._device))
        try:
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                program = self._build(unit, source)
        except cl.Error as error:
            raise CompileError(f"OpenCL could not compile {unit}:\n{error}") from error
        with self.activated():
            return {signature.name: self._kernel(program, signature) for signature in unit.signatures()}

    def _build(self, unit: Unit, source: str) -> Any:
        """Builds a program. Its binary is cached here, unless the driver is known to have a cache of its own."""
        device = self._device

        @functools.cache
        def from_source() -> Any:
            return cl.Program(self._context, source).build(_BUILD_OPTIONS)

        if not has_src_build_cache(device):
            key = [source, *_BUILD_OPTIONS, device.platform.version, device.name, device.driver_version]
            binary = self._cache.get(f"{unit} (OpenCL)", key, lambda: bytes(from_source().binaries[0]))
            with suppress(cl.Error):  # a driver may refuse its own binary
                return cl.Program(self._context, [device], [binary]).build(_BUILD_OPTIONS)
        return from_source()

    def _kernel(self, program: Any, signature: Signature) -> Kernel:
        kernel = cl.Kernel(program, signature.entry_name)
        largest = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self._device)
        block_size = min(signature.threads, largest)
        return Kernel(signature.name, kernel, block_size, max(1, self.traits.threads // block_size))

    def create_stream(self) -> OpenClStream:
        with self.activated():
            return OpenClStream(self._context, self._launch_lock)

    def allocate(self, nbytes: int) -> Any:
        # The driver would call the size invalid, which is no fault of the device.
        if nbytes > (largest := self.traits.largest_allocation):
            raise OutOfMemory(
                f"this needs a buffer of {nbytes:,} bytes and {self.info.label} allows {largest:,} in one;"
                " send less at once"
            )
        with self.activated():
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, nbytes)

    def free(self, memory: Any) -> None:
        with suppress(cl.Error):
            memory.release()

    def allocate_pinned(self, nbytes: int) -> HostArray:
        """Maps a host buffer, which is OpenCL's form of pinned memory. A request too large for that stays pageable."""
        if nbytes > self.traits.largest_allocation:
            return np.empty(nbytes, np.uint8)
        with self.activated():
            buffer = cl.Buffer(self._context, cl.mem_flags.ALLOC_HOST_PTR, nbytes)
            access = cl.map_flags.READ | cl.map_flags.WRITE
            array: HostArray = cl.enqueue_map_buffer(self._mapping_queue, buffer, access, 0, nbytes, np.uint8)[0]
        return array

    def free_pinned(self, array: HostArray) -> None:
        mapping: Any = array.base
        if mapping is not None:
            with suppress(cl.Error):
                mapping.release().wait()

    def pinning(self, array: HostArray) -> AbstractContextManager[None]:
        return nullcontext()

    def close(self) -> None:
        with suppress(cl.Error):
            self._mapping_queue.finish()


def program_text(unit: Unit, *, use_ptx: bool) -> str:
    return unit.text(use_ptx=use_ptx) + "".join(map(_entry_point, unit.signatures()))


def _entry_point(kernel: Signature) -> str:
    """Writes the `__kernel` wrapper of a kernel.

    A pointer travels as a buffer and an offset, because sub-buffers must be aligned far more coarsely.
    """
    parameters, arguments = [], []
    for p in kernel.parameters:
        if p.kind == "buffer":
            parameters.append(f"GLOBAL u8 *{p.name}, u64 {p.name}_offset")
            arguments.append(f"({p.c_type})({p.name} + {p.name}_offset)")
        else:
            parameters.append(f"{p.c_type} {p.name}")
            arguments.append(p.name)
    return (
        f"\n__kernel void {kernel.entry_name}({', '.join(parameters)}) {{ {kernel.name}({', '.join(arguments)}); }}\n"
    )
