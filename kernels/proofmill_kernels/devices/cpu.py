"""The CPU backend: kernels built by the system's compiler, run with one thread a block on every core."""

import ctypes
import functools
import mmap
import platform
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import numpy as np

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import host
from proofmill_kernels.devices.command_list import CommandList
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.host_compiler import HostCompiler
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
    array_at,
)
from proofmill_kernels.errors import OutOfMemory, ScratchUnusable

# More blocks than cores, so that a core that is interrupted does not hold a launch up.
_BLOCKS_PER_CORE = 8

_Launch = ctypes.Array[ctypes.c_uint64]
"""The next block to run, the number of blocks, and then a kernel's arguments."""


def discover() -> list[DeviceInfo]:
    HostCompiler()
    return [describe()]


def describe() -> DeviceInfo:
    return DeviceInfo("cpu", 0, _processor_name(), False, host.cores(), host.memory_bytes())


def open_device(info: DeviceInfo, cache: CompileCache) -> "CpuDevice":
    return CpuDevice(info, cache)


def wrap(array: HostArray) -> Buffer:
    """Presents host memory as this backend's device memory. The caller keeps the array alive."""
    return Buffer(array.ctypes.data, 0, array.nbytes)


class CpuStream:
    """A synchronous stream. Work is done by the time each method returns, so the stream is also its own event."""

    def __init__(self, helpers: ThreadPoolExecutor, cores: int) -> None:
        self._helpers = helpers
        self._cores = cores

    def launch(self, kernel: Kernel, blocks: int, arguments: Sequence[Argument], shared_bytes: int = 0) -> None:
        values = [a.memory + a.offset if isinstance(a, Buffer) else a or 0 for a in arguments]
        launch = _words(2 + len(values))(0, blocks, *values)
        self._take_blocks(kernel, launch, shared_bytes, min(blocks, self._cores))

    def _take_blocks(self, kernel: Kernel, launch: _Launch, shared_bytes: int, threads: int) -> None:
        """Runs blocks, and wakes up to two more threads, so that a short kernel ends before many have woken."""
        shares = (threads // 2, (threads - 1) // 2) if threads > 1 and launch[0] < launch[1] else ()
        helping = [self._helpers.submit(self._take_blocks, kernel, launch, shared_bytes, n) for n in shares if n]
        try:
            kernel.handle(launch, ctypes.create_string_buffer(shared_bytes) if shared_bytes else None)
        finally:
            for helper in helping:
                if not helper.cancel():
                    helper.result()

    def upload(self, target: Buffer, source: HostArray) -> None:
        self.copy(target, wrap(source))

    def download(self, target: HostArray, source: Buffer) -> None:
        self.copy(wrap(target), source)

    def copy(self, target: Buffer, source: Buffer) -> None:
        ctypes.memmove(_address(target.view(0, source.nbytes)), _address(source), source.nbytes)

    def fill(self, target: Buffer, word: int) -> None:
        array_at(_address(target), target.nbytes).view(np.uint32).fill(word)

    def capture(self, commands: Sequence[Command]) -> CommandList:
        return CommandList(commands)

    def record(self) -> "CpuStream":
        return self

    def follow(self, event: object) -> None:
        pass

    def synchronize(self) -> None:
        pass

    wait = synchronize


class CpuDevice:
    """The host's cores and memory, presented as a device."""

    def __init__(self, info: DeviceInfo, cache: CompileCache) -> None:
        cores = info.multiprocessors
        self.info = info
        self.traits = Traits(
            products_per_second=cores * CORE_PRODUCTS_PER_SECOND,
            bytes_per_second=cores * CORE_BYTES_PER_SECOND,
            launch_seconds=0.25,
            multiprocessors=cores,
            threads=cores * _BLOCKS_PER_CORE,
            shared_bytes=256 << 10,  # stays in a core's second-level cache
            usable_bytes=info.memory_bytes // 2,
            largest_allocation=info.memory_bytes,
        )
        self._cache = cache
        self._compiler = HostCompiler()
        self._helpers = ThreadPoolExecutor(cores, thread_name_prefix="kernel")
        self._allocations: dict[int, HostArray] = {}

    def activated(self) -> AbstractContextManager[None]:
        return nullcontext()

    def load(self, unit: Unit) -> dict[str, Kernel]:
        try:
            with tempfile.NamedTemporaryFile(prefix="proofmill-", suffix=".so") as file:
                file.write(self._compiler.build(unit, self._cache))
                file.flush()
                library = ctypes.CDLL(file.name)
        except OSError as error:
            message = f"cannot build {unit} in the temporary directory ({error}); make room, or set TMPDIR to another"
            raise ScratchUnusable(message) from error
        return {s.name: Kernel(s.name, library[s.entry_name], 1, self.traits.threads) for s in unit.signatures()}

    def create_stream(self) -> CpuStream:
        return CpuStream(self._helpers, self.info.multiprocessors)

    def allocate(self, nbytes: int) -> int:
        array = self.allocate_pinned(nbytes)
        self._allocations[array.ctypes.data] = array
        return array.ctypes.data

    def free(self, memory: int) -> None:
        del self._allocations[memory]

    def allocate_pinned(self, nbytes: int) -> HostArray:
        if nbytes < 1 << 16:
            padded = np.empty(nbytes + 64, np.uint8)
            return padded[-padded.ctypes.data % 64 :][:nbytes]
        try:
            pages = mmap.mmap(-1, nbytes, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        except OSError as error:
            raise OutOfMemory(f"the host refused {nbytes:,} bytes: {error.strerror}") from error
        if sys.platform == "linux":
            with suppress(AttributeError, OSError):
                pages.madvise(mmap.MADV_HUGEPAGE)  # an MSM reads its table at random
        return np.frombuffer(pages, np.uint8)

    def free_pinned(self, array: HostArray) -> None:
        """The memory goes with the last reference to it."""

    def pinning(self, array: HostArray) -> AbstractContextManager[None]:
        return nullcontext()

    def close(self) -> None:
        self._helpers.shutdown()


@functools.cache
def _words(count: int) -> type[_Launch]:
    """Returns an array type. ctypes holds those only weakly, and so would build it again after each collection."""
    return ctypes.c_uint64 * count


def _address(buffer: Buffer) -> int:
    return int(buffer.memory + buffer.offset)


def _processor_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
