"""The interface that each backend implements, modelled on CUDA's devices, streams and events."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.codegen import Unit

HostArray = NDArray[np.uint8]
"""Contiguous bytes in host memory."""


def array_at(address: int, nbytes: int) -> HostArray:
    """Returns an array over host memory that something else owns."""
    return np.frombuffer(memoryview((ctypes.c_char * nbytes).from_address(address)), np.uint8)


class Buffer(NamedTuple):
    """A range of device memory. `memory` means something only to the backend that allocated it."""

    memory: Any
    offset: int
    nbytes: int

    def view(self, offset: int, nbytes: int | None = None) -> "Buffer":
        nbytes = self.nbytes - offset if nbytes is None else nbytes
        if not 0 <= offset <= offset + nbytes <= self.nbytes:
            raise IndexError(f"{nbytes} bytes at {offset} lie outside a buffer of {self.nbytes}")
        return Buffer(self.memory, self.offset + offset, nbytes)

    def contains(self, other: "Buffer") -> bool:
        return self.memory == other.memory and 0 <= other.offset - self.offset <= self.nbytes - other.nbytes

    def overlaps(self, other: "Buffer") -> bool:
        return self.memory == other.memory and -other.nbytes < other.offset - self.offset < self.nbytes


Argument = Buffer | int | None
"""A kernel's argument; None is a null pointer."""


@dataclass(frozen=True)
class DeviceInfo:
    """A description of a device, which is available without opening it. None means unknown."""

    backend: str
    index: int
    name: str
    is_gpu: bool
    multiprocessors: int
    memory_bytes: int
    uuid: str | None = None
    pci_address: str | None = None
    compute_capability: tuple[int, int] | None = None

    @property
    def label(self) -> str:
        return f"{self.backend}:{self.index}"


@dataclass(frozen=True)
class Traits:
    """The performance figures and limits of a device, from which plans choose their sizes."""

    products_per_second: float
    """The approximate rate of multiplications in a 256-bit field."""
    bytes_per_second: float
    """The approximate bandwidth of the device's memory."""
    launch_seconds: float
    """How long one launch should take at most: work is cancelled, and shares the device, between launches."""
    multiprocessors: int
    threads: int
    """The number of threads that keeps the device busy."""
    shared_bytes: int
    """The most shared memory that a block may use."""
    usable_bytes: int
    """The default memory limit."""
    largest_allocation: int

    @property
    def short_cost(self) -> float:
        """The work, in 256-bit field products, below which a plan is short, and need not wait behind long ones."""
        return self.products_per_second * self.launch_seconds / 4


def gpu_products_per_second(multiprocessors: int, megahertz: float) -> float:
    """Estimates a GPU's speed: an SM does about 32 wide multiply-adds a cycle, and a 256-bit product takes 136."""
    return multiprocessors * megahertz * 1e6 * 32 / 136


CORE_PRODUCTS_PER_SECOND = 30e6
CORE_BYTES_PER_SECOND = 5e9


@dataclass(frozen=True)
class Kernel:
    """A loaded kernel, with the launch dimensions that suit it."""

    name: str
    handle: Any
    block_size: int
    resident_blocks: int
    """How many of its blocks the device runs at once."""


class Event(Protocol):
    """A point in a stream, for which the host or another stream can wait."""

    def wait(self) -> None:
        """Blocks until the work before the event is done."""


Command = Callable[["Stream"], None]
"""A function that queues one launch, fill or copy. Host memory that it copies from or to is pinned."""


class Graph(Protocol):
    """A sequence of commands that is prepared once and queued as a whole, by one stream at a time."""

    def launch(self, stream: Any) -> None: ...

    def close(self) -> None: ...


class Stream(Protocol):
    """A queue of work that runs in order. Host arrays must stay unchanged until the copy has finished."""

    def launch(self, kernel: Kernel, blocks: int, arguments: Sequence[Argument], shared_bytes: int = 0) -> None: ...

    def upload(self, target: Buffer, source: HostArray) -> None: ...

    def download(self, target: HostArray, source: Buffer) -> None: ...

    def copy(self, target: Buffer, source: Buffer) -> None: ...

    def fill(self, target: Buffer, word: int) -> None:
        """Sets every 32-bit word."""

    def capture(self, commands: Sequence[Command]) -> Graph:
        """Makes a graph of the commands, without running them."""

    def record(self) -> Event: ...

    def follow(self, event: Any) -> None:
        """Holds later work back until an event of another stream has happened."""

    def synchronize(self) -> None: ...


class Device(Protocol):
    """An open device, which loads programs, makes streams and allocates memory.

    Streams, kernels and graphs are used inside `activated()`; the other methods may be called from any thread.
    """

    info: DeviceInfo
    traits: Traits

    def activated(self) -> AbstractContextManager[None]:
        """Binds the device to this thread, and turns the driver's errors into DeviceFault or OutOfMemory."""

    def load(self, unit: Unit) -> Mapping[str, Kernel]: ...

    def create_stream(self) -> Stream: ...

    def allocate(self, nbytes: int) -> Any: ...

    def free(self, memory: Any) -> None: ...

    def allocate_pinned(self, nbytes: int) -> HostArray:
        """Allocates page-locked host memory, which the device can copy from at full speed."""

    def free_pinned(self, array: HostArray) -> None: ...

    def pinning(self, array: HostArray) -> AbstractContextManager[None]:
        """Makes existing host memory pinned for a while, where the backend can."""

    def close(self) -> None: ...
