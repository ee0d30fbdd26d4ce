"""The Recorder, a task that writes down what a plan queues instead of running it."""

from collections.abc import Callable, Sequence
from itertools import accumulate, combinations
from operator import methodcaller
from typing import Any, NoReturn

import numpy as np

from proofmill_kernels.codegen.constants import Flaw
from proofmill_kernels.devices import Buffer, Event, HostArray, Kernel
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.devices.protocol import Argument, Command
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.plan import Shape
from proofmill_kernels.runtime.stream_pair import MAX_ERROR_FLAGS
from proofmill_kernels.runtime.task import ErrorFlag, Task

STAGED_BYTES = 256 << 10
"""An input of up to this size is copied into the recording, whose graph uploads it. Larger ones go up directly."""

_ALIGNMENT = 256

Inputs = Sequence[Any]
"""The inputs of the shape that is being replayed."""
Step = Callable[[Task, Inputs], None]
"""A part of a replay that the host does, such as a wait, or the upload of a large input."""
Log = list[list[Command] | Step]
"""The steps of a replay, and between them the commands of each graph."""


def own_bytes(shape: Shape) -> int:
    """Returns the device memory that a replay needs beyond its plan's, for error flags and for copies."""
    sizes = [4 * MAX_ERROR_FLAGS, *(data.nbytes for data in shape.inputs if isinstance(data, Buffer))]
    return footprint(_layout(sizes)[-1]) + footprint(shape.kept_bytes)


def has_distinct_inputs(shape: Shape) -> bool:
    """Returns whether the inputs can be told from each other and from resident data, as recording needs."""
    on_host = [data for data in shape.inputs if isinstance(data, HostBytes)]
    on_device = [data for data in shape.inputs if isinstance(data, Buffer)]
    pairs = [*combinations(on_device, 2), *((a, b) for a in on_device for b in shape.resident)]
    return len(set(on_host)) == len(on_host) and not any(a.overlaps(b) for a, b in pairs)


class Recorder(Task):
    """A task that turns a plan's `queue` into commands and steps, which name no memory of the call that is recorded.

    It raises an AssertionError for whatever a replay could get wrong: memory that the shape does not name, an upload
    of data that is neither an input nor a constant, or a wait for a result.
    """

    def __init__(
        self,
        task: Task,
        shape: Shape,
        arriving: Sequence[bool],
        allocate: Callable[[int], Buffer],
        allocate_pinned: Callable[[int], HostArray],
    ) -> None:
        self.traits, self._shared, self._budget = task.traits, task._shared, task._budget
        self.stream, self.upload_stream = _Transcript(self, "stream"), _Transcript(self, "upload_stream")
        self.error_flags = []
        self.log: Log = []
        self._allocate, self._allocate_pinned = allocate, allocate_pinned
        self._named = list(shape.resident)
        self._positions = {data: i for i, data in enumerate(shape.inputs) if isinstance(data, HostBytes)}
        self._arriving = arriving

        on_device = {i: data for i, data in enumerate(shape.inputs) if isinstance(data, Buffer)}
        offsets = _layout([4 * MAX_ERROR_FLAGS, *(data.nbytes for data in on_device.values())])
        own = self.allocate(offsets[-1])
        self._flag_words = own.view(0, 4 * MAX_ERROR_FLAGS)
        self._copies: dict[Buffer, Buffer] = {}
        for (position, data), offset in zip(on_device.items(), offsets[1:], strict=False):
            self._copies[data] = own.view(offset, data.nbytes)
            if data.nbytes:
                self.log.append(_copy_in(self._copies[data], position))

        small = [data for data in self._positions if 0 < data.array.nbytes <= STAGED_BYTES]
        offsets = _layout([data.array.nbytes for data in small])
        staging = allocate_pinned(offsets[-1])
        self._staged = {data: staging[at : at + data.array.nbytes] for data, at in zip(small, offsets, strict=False)}
        self.log += [_stage(self._staged[data].data, self._positions[data]) for data in small]

    @property
    def flag_words(self) -> Buffer:
        """The words of all the error flags."""
        return self._flag_words.view(0, 4 * len(self.error_flags))

    def note(self, method: str, *arguments: object) -> None:
        """Adds a call of the compute stream to the present graph."""
        if not (self.log and isinstance(commands := self.log[-1], list)):
            self.log.append(commands := [])
        commands.append(methodcaller(method, *arguments))

    def lasting(self, buffer: Buffer) -> Buffer:
        """Returns where a replay finds the contents of a buffer."""
        for original, copy in self._copies.items():
            if original.contains(buffer):
                return copy.view(buffer.offset - original.offset, buffer.nbytes)
        if not any(named.contains(buffer) for named in self._named):
            raise AssertionError("a recorded plan used device memory that its shape does not name")
        return buffer

    def allocate(self, nbytes: int) -> Buffer:
        self._named.append(buffer := self._allocate(nbytes))
        return buffer

    def receive(self, target: Buffer, data: HostBytes, start: int = 0, *, ahead: bool = False) -> None:
        if data not in self._positions:
            raise AssertionError("a recorded plan received data that is no input of its shape")
        if not target.nbytes:
            return
        target, position = self.lasting(target), self._positions[data]
        if data in self._staged:
            self.note("upload", target, self._staged[data][start : start + target.nbytes])
        else:
            self.log.append(lambda task, inputs: task.receive(target, inputs[position], start, ahead=ahead))

    def is_arriving(self, data: HostBytes) -> bool:
        return self._arriving[self._positions[data]]

    def upload_constant(self, target: Buffer, array: HostArray) -> None:
        if array.nbytes:
            np.copyto(pinned := self._allocate_pinned(array.nbytes), array)
            self.note("upload", self.lasting(target), pinned)

    def fetch(self, source: Buffer) -> HostArray:
        target = self._allocate_pinned(source.nbytes)
        if source.nbytes:
            self.note("download", target, self.lasting(source))
        return target

    def error_flag(self, describe: Callable[[int, Flaw], InvalidInput]) -> ErrorFlag:
        self.error_flags.append(ErrorFlag(self._flag_words.view(4 * len(self.error_flags), 4), describe))
        return self.error_flags[-1]

    def checkpoint(self) -> None:
        """Does nothing, since only plans that are short enough to go uninterrupted are recorded."""

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise AssertionError("a recorded plan may only queue work; this belongs in its `finish`")

    await_bytes = read_error_flags = keep = run_on_host = _refuse


class _Mark:
    """An event of a recorded plan, which stands for a new event in each replay."""

    event: Event

    def __init__(self, log: Log) -> None:
        self._log = log

    def wait(self) -> None:
        def wait(task: Task, inputs: Inputs) -> None:
            self.event.wait()
            task.check()

        self._log.append(wait)


class _Transcript:
    """A stream of a recorder. It stands for the stream of the replaying task that has the same name."""

    def __init__(self, recorder: Recorder, name: str) -> None:
        self._recorder = recorder
        self._name = name

    def launch(self, kernel: Kernel, blocks: int, arguments: Sequence[Argument], shared_bytes: int = 0) -> None:
        self._note("launch", kernel, blocks, [*map(self._lasting, arguments)], shared_bytes)

    def copy(self, target: Buffer, source: Buffer) -> None:
        if source.nbytes:
            self._note("copy", self._lasting(target), self._lasting(source))

    def fill(self, target: Buffer, word: int) -> None:
        if target.nbytes:
            self._note("fill", self._lasting(target), word)

    def record(self) -> _Mark:
        mark, name = _Mark(self._recorder.log), self._name

        def record(task: Task, inputs: Inputs) -> None:
            mark.event = getattr(task, name).record()

        self._recorder.log.append(record)
        return mark

    def follow(self, event: _Mark) -> None:
        name = self._name
        self._recorder.log.append(lambda task, inputs: getattr(task, name).follow(event.event))

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise AssertionError("a recorded plan moves data by `receive`, `upload_constant` and `fetch`, and never waits")

    upload = download = synchronize = capture = _refuse

    def _lasting(self, argument: Argument) -> Argument:
        return self._recorder.lasting(argument) if isinstance(argument, Buffer) else argument

    def _note(self, method: str, *arguments: object) -> None:
        assert self._name == "stream", "only the compute stream's commands go into graphs"
        self._recorder.note(method, *arguments)


def _layout(sizes: Sequence[int]) -> list[int]:
    """Returns the offsets of blocks that lie end to end, each aligned, and then their total size."""
    return list(accumulate((-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes), initial=0))


def _copy_in(target: Buffer, position: int) -> Step:
    return lambda task, inputs: task.stream.copy(target, inputs[position])


def _stage(target: memoryview, position: int) -> Step:
    def stage(task: Task, inputs: Inputs) -> None:
        task.await_bytes(inputs[position], target.nbytes)
        target[:] = inputs[position].array  # NumPy would let go of the GIL, which costs more than so short a copy

    return stage
