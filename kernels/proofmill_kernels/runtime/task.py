"""The Task, through which a running plan allocates memory, launches kernels and copies data."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.codegen import Unit
from proofmill_kernels.codegen.constants import FLAW_BITS, Flaw
from proofmill_kernels.devices import Buffer, Event, HostArray, Kernel, Stream, Traits, cpu
from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.runtime.arguments import CheckedKernel
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.programs import Programs
from proofmill_kernels.runtime.reservation import Reservation
from proofmill_kernels.runtime.slots import DeviceSlots, Slot
from proofmill_kernels.runtime.stream_pair import NO_ERROR, StreamPair

# Beyond a few waves of blocks, a longer loop in each thread is cheaper than more blocks.
_WAVES = 8
# On a busy device, background work pauses this many times as long as its last step took.
_BACKGROUND_PAUSE = 3
# A step that seems longer than this many launches has spent the time on something else, such as compiling.
_LONGEST_STEP_LAUNCHES = 3


@dataclass(frozen=True)
class SharedResources:
    """The parts of an engine that all its tasks use."""

    traits: Traits
    programs: Programs
    host_stream: Stream
    slots: DeviceSlots


@dataclass
class ErrorFlag:
    """A word of device memory in which kernels report the first bad element of one input, and the error it means."""

    buffer: Buffer
    describe: Callable[[int, Flaw], InvalidInput]
    error: InvalidInput | None = None


def note_errors(error_flags: Sequence[ErrorFlag], words: NDArray[np.uint32]) -> None:
    """Sets the `error` of each flag whose word a kernel has written."""
    for error_flag, word in zip(error_flags, words.tolist(), strict=True):
        if word != NO_ERROR:
            error_flag.error = error_flag.describe(word >> FLAW_BITS, Flaw(word & ((1 << FLAW_BITS) - 1)))


def raise_first_error(error_flags: Sequence[ErrorFlag]) -> None:
    for error_flag in error_flags:
        if error_flag.error:
            raise error_flag.error


class Task:
    """The execution context of one run of a plan. What it allocates is freed when it ends, unless it is kept."""

    def __init__(
        self, shared: SharedResources, streams: StreamPair, reservation: Reservation, cost: Callable[[], float]
    ) -> None:
        self.traits = shared.traits
        self.stream = streams.stream
        self.upload_stream = streams.upload_stream
        self._shared = shared
        self._streams = streams
        self._reservation = reservation
        self._budget = reservation.budget
        self._cost = cost
        self._slot: Slot | None = None
        self._step_started = time.monotonic()
        self._constants: list[HostArray] = []  # kept alive until their copies are done
        self.error_flags: list[ErrorFlag] = []
        self._error_flags_read = 0
        self._previous_step: Event | None = None

    def allocate(self, nbytes: int) -> Buffer:
        return Buffer(self._reservation.allocate(nbytes).memory, 0, nbytes)

    def keep(self, buffer: Buffer) -> Allocation[Any]:
        """Retains a buffer beyond the task's end. Nothing that can fail may follow, or the buffer would leak.

        A buffer of a recording stays with that, and is copied into the shape's `kept_bytes`.
        """
        for allocation in self._reservation.allocations:
            if allocation.memory is buffer.memory:
                return allocation.retain()
        self.stream.copy(copy := self.allocate(buffer.nbytes), buffer)
        self.stream.synchronize()
        return self.keep(copy)

    def kernels(self, unit: Unit) -> Mapping[str, CheckedKernel]:
        if unit not in self._shared.programs.passed:
            self.prepare([], [unit])
        return self._shared.programs.device[unit]

    def prepare(self, host_units: Sequence[Unit], units: Sequence[Unit]) -> None:
        """Compiles in parallel what the plan would otherwise compile one after another."""
        if self._shared.programs.prepare(host_units, units):
            self._budget.is_cold = True

    def launch(self, kernel: CheckedKernel, items: int, /, **arguments: Argument) -> None:
        """Queues a kernel whose threads share out `items` items. Arguments have the names that its source gives."""
        if items:
            self.stream.launch(kernel, _blocks(kernel, items), kernel.bind(arguments))

    def launch_blocks(
        self, kernel: CheckedKernel, blocks: int, shared_bytes: int = 0, /, **arguments: Argument
    ) -> None:
        """Queues a kernel on exactly `blocks` blocks, each with `shared_bytes` of shared memory."""
        self.stream.launch(kernel, blocks, kernel.bind(arguments), shared_bytes)

    def run_on_host(self, unit: Unit, name: str, items: int, /, **arguments: HostArray | int) -> None:
        """Runs a kernel on the host's cores, whatever the device is, and returns when it is done."""
        self.bind_on_host(unit, name, items, **arguments)()

    def bind_on_host(self, unit: Unit, name: str, items: int, /, **arguments: HostArray | int) -> Callable[[], None]:
        """Returns a function that does `run_on_host` each time it is called. The caller keeps the arrays alive."""
        self.prepare([unit], [])
        kernel = self._shared.programs.host[unit][name]
        wrapped = {key: cpu.wrap(value) if isinstance(value, np.ndarray) else value for key, value in arguments.items()}
        return partial(self._shared.host_stream.launch, kernel, _blocks(kernel, items), kernel.bind(wrapped))

    def receive(self, target: Buffer, data: HostBytes, start: int = 0, *, ahead: bool = False) -> None:
        """Queues a copy that fills `target` with an input's bytes from `start` on, once they have arrived.

        With `ahead` it goes on the upload stream, and so may overlap kernels that were queued before it.
        """
        if target.nbytes:
            self.await_bytes(data, stop := start + target.nbytes)
            (self.upload_stream if ahead else self.stream).upload(target, data.array[start:stop])

    def is_arriving(self, data: HostBytes) -> bool:
        """Returns whether to cut the work on an input into the steps that suit bytes from a network."""
        return not data.is_complete()

    def upload_constant(self, target: Buffer, array: HostArray) -> None:
        """Queues a copy of data that the plan's parameters decide. A recording keeps it for every replay."""
        self._constants.append(array)
        self.stream.upload(target, array)

    def fetch(self, source: Buffer) -> HostArray:
        """Returns an array that has a buffer's present contents by the time of a replayable plan's `finish`."""
        return self.read(source)

    def download(self, target: HostArray, source: Buffer) -> None:
        """Queues a copy. The stream is drained first, because a copy to pageable memory waits inside the driver."""
        if source.nbytes:
            self.stream.synchronize()
            self.stream.download(target, source)

    def read(self, source: Buffer) -> HostArray:
        target = np.empty(source.nbytes, np.uint8)
        self.download(target, source)
        self.stream.synchronize()
        return target

    def steps(self, count: int, cost_each: float, most: int | None = None) -> Iterator[tuple[int, int]]:
        """Cuts `count` items into (start, length) steps of one launch each, with a checkpoint between two."""
        length = max(self.traits.threads, int(self.traits.products_per_second * self.traits.launch_seconds / cost_each))
        length = min(length, most or length)
        for start in range(0, count, length):
            if start:
                self.checkpoint()
            yield start, min(length, count - start)

    def check(self) -> None:
        """Raises if the call is cancelled or past its deadline."""
        self._budget.check()

    def checkpoint(self) -> None:
        """Does `check` after waiting for the step before last, so that little is queued when a call is cancelled."""
        previous, self._previous_step = self._previous_step, self.stream.record()
        if self._budget.background:
            self._previous_step.wait()
            step = min(time.monotonic() - self._step_started, _LONGEST_STEP_LAUNCHES * self.traits.launch_seconds)
            self._shared.slots.wait_until_idle(_BACKGROUND_PAUSE * step)
            self._step_started = time.monotonic()
        elif previous is not None:
            previous.wait()
        self._budget.check()

    def await_bytes(self, data: HostBytes, nbytes: int) -> None:
        """Waits for the first `nbytes` of an input. The device slot is released meanwhile."""
        self._budget.check()
        if not data.has_arrived(nbytes):
            self._reservation.mark_receiving()
            self._release_slot()
            data.require(nbytes, self._budget)
            self.acquire_slot()

    def error_flag(self, describe: Callable[[int, Flaw], InvalidInput]) -> ErrorFlag:
        """Returns a new flag. `describe` makes the error from the index and the flaw that a kernel reports."""
        self.error_flags.append(ErrorFlag(self._streams.error_flag(), describe))
        return self.error_flags[-1]

    def read_error_flags(self) -> None:
        """Waits for all queued work and sets each error flag's `error`."""
        note_errors(self.error_flags, self._streams.read_error_flags())
        self._error_flags_read = len(self.error_flags)

    def require_valid_input(self) -> None:
        """Waits for all queued work, and raises if a kernel found fault with any input."""
        self.read_error_flags()
        raise_first_error(self.error_flags)

    def acquire_slot(self) -> None:
        """Waits for a device slot. Background work takes none, and pauses at its checkpoints instead."""
        if not self._budget.background:
            self._slot = self._shared.slots.acquire(self._budget, self._is_short)

    def drain(self) -> None:
        """Waits for all queued work."""
        self._streams.drain()

    def close(self) -> None:
        """Waits for all queued work, so that none can touch the memory once the reservation has ended."""
        self._previous_step = None
        try:
            all_read = self._error_flags_read == len(self.error_flags)
            self._streams.finish(clean=all_read and not any(error_flag.error for error_flag in self.error_flags))
        finally:
            self._release_slot()

    def _is_short(self) -> bool:
        return self._cost() < self.traits.short_cost

    def _release_slot(self) -> None:
        slot, self._slot = self._slot, None
        if slot:
            self._shared.slots.release(slot)


def _blocks(kernel: Kernel, count: int) -> int:
    return min(-(-count // kernel.block_size), _WAVES * kernel.resident_blocks)
