"""The Recording: a plan's work as graphs, together with all the memory that they use."""

from collections.abc import Sequence
from contextlib import suppress
from operator import methodcaller
from typing import Any, TypeVar

import numpy as np

from proofmill_kernels.devices import Buffer, Device, HostArray
from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.devices.protocol import Command, Graph
from proofmill_kernels.errors import DeviceFault, OutOfMemory
from proofmill_kernels.runtime.plan import Replayable, Shape
from proofmill_kernels.runtime.recorder import Inputs, Recorder, Step
from proofmill_kernels.runtime.stream_pair import NO_ERROR
from proofmill_kernels.runtime.task import Task, note_errors

T = TypeVar("T")


class Recording:
    """The recorded work of one shape, which one call at a time replays.

    Its memory is reserved only while a call has it. In between, that counts toward the pools' limits as their idle
    blocks do, so it is never in the way of a reservation.
    """

    def __init__(self, device: Device, memory: Pool[Any], host_memory: Pool[HostArray], nbytes: int) -> None:
        """Makes an empty recording, for which the caller has reserved `nbytes` of device memory."""
        self.nbytes = nbytes
        self.host_bytes = 0
        """The pinned memory that it has. Recording reserves this, and the caller gives it back."""
        self._device, self._memory, self._host_memory = device, memory, host_memory
        self._room = nbytes
        self._allocations: list[Allocation[Any]] = []
        self._graphs: list[Graph] = []
        self._steps: list[Step] = []

    def record(self, task: Task, plan: Replayable[Any, Any], shape: Shape, arriving: Sequence[bool]) -> None:
        """Records a plan without running it. Commands that follow one another become one graph."""
        recorder = Recorder(task, shape, arriving, self._allocate, self._allocate_pinned)
        self._queued = plan.queue(recorder)
        self._error_flags = recorder.error_flags
        self._flag_words = recorder.fetch(recorder.flag_words)
        self._no_errors = np.full(len(self._error_flags), NO_ERROR, np.uint32).tobytes()
        # The flags are cleared by the first graph, where doing so costs no launch of its own.
        clear: list[Command] = [methodcaller("fill", recorder.flag_words, NO_ERROR)] if self._error_flags else []
        for entry in recorder.log:
            if isinstance(entry, list):
                self._graphs.append(graph := task.stream.capture([*clear, *entry]))
                clear = []
            self._steps.append(_launch(graph) if isinstance(entry, list) else entry)

    def replay(self, task: Task, plan: Replayable[Any, T], inputs: Inputs) -> T:
        """Runs the work on a plan's inputs, and has the plan finish it. Nothing is left queued, whatever happens."""
        try:
            for step in self._steps:
                step(task, inputs)
            task.stream.synchronize()
            if self._flag_words.tobytes() != self._no_errors:
                note_errors(self._error_flags, self._flag_words.view(np.uint32))
            return plan.finish(task, self._queued)
        finally:
            for error_flag in self._error_flags:
                error_flag.error = None
            task.drain()

    def close(self) -> None:
        with suppress(DeviceFault), self._device.activated():
            while self._graphs:
                self._graphs.pop().close()
        while self._allocations:
            self._allocations.pop().release()

    def _allocate(self, nbytes: int) -> Buffer:
        self._room -= footprint(nbytes)
        if self._room < 0:
            raise AssertionError("a plan allocated more than it declared")
        self._allocations.append(allocation := self._memory.allocate(nbytes, _no_refund))
        return Buffer(allocation.memory, 0, nbytes)

    def _allocate_pinned(self, nbytes: int) -> HostArray:
        if not nbytes:
            return np.empty(0, np.uint8)
        if not self._host_memory.try_reserve(footprint(nbytes)):
            raise OutOfMemory("there is no host memory for a recording")
        self.host_bytes += footprint(nbytes)
        self._allocations.append(allocation := self._host_memory.allocate(nbytes, _no_refund))
        return allocation.memory[:nbytes]


def _launch(graph: Graph) -> Step:
    return lambda task, inputs: graph.launch(task.stream)


def _no_refund(nbytes: int) -> None:
    """Gives no bytes back, since those of a recording are not reserved when it is closed."""
