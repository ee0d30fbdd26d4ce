"""An engine's recordings: which shapes get one, and how long it is kept."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from proofmill_kernels.devices import Buffer, Device, HostArray
from proofmill_kernels.devices.memory import Pool
from proofmill_kernels.errors import OutOfMemory
from proofmill_kernels.runtime.admission import Admission
from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.plan import Plan, Replayable, Shape
from proofmill_kernels.runtime.recorder import STAGED_BYTES, has_distinct_inputs, own_bytes
from proofmill_kernels.runtime.recording import Recording
from proofmill_kernels.runtime.task import Task

T = TypeVar("T")

_MOST_SHAPES = 1024
_MOST_IDLE = 512
# Telling a plan's inputs apart takes time that grows with the square of their number.
_MOST_INPUTS = 256
# The idle recordings together, and any one recording, take at most this part of the device memory limit.
_IDLE_SHARE, _SINGLE_SHARE = 8, 32
# A graph cannot be cancelled, so a plan that takes longer than this many launches should is not recorded.
_LONGEST_LAUNCHES = 4


@dataclass(eq=False)
class _Known:
    """What is known of a shape that has been seen."""

    key: Hashable
    memories: set[Any]
    """The blocks of device memory in which its resident data lies."""
    arriving: Sequence[bool]
    """For each input, whether it is a large one that was incomplete when the plan began."""
    sizes: tuple[int, float] | None = None
    """A recording's device memory and the plan's cost, once the shape has been seen again."""
    idle: list[Recording] = field(default_factory=list)


class Recordings:
    """The cache of an engine's recordings, by shape. A shape has one for each call that has run it at the same time.

    The least recently used goes when there are too many, or when a pool needs its memory. All of a shape's go when its
    resident data is freed.
    """

    def __init__(self, device: Device, memory: Pool[Any], host_memory: Pool[HostArray], admission: Admission) -> None:
        self._device, self._memory, self._host_memory, self._admission = device, memory, host_memory, admission
        self._most_cost = _LONGEST_LAUNCHES * device.traits.launch_seconds * device.traits.products_per_second
        self._known: OrderedDict[Hashable, _Known] = OrderedDict()  # least recently used first
        self._by_memory: dict[Any, set[_Known]] = {}
        self._idle: dict[Recording, _Known] = {}  # least recently used first
        self._idle_bytes = 0
        self._lock = threading.RLock()  # the garbage collector may release an allocation at any point
        memory.on_free = self._forget_users_of
        memory.reclaim = host_memory.reclaim = self._evict_one

    def __len__(self) -> int:
        return len(self._idle)

    def substitute(self, plan: Replayable[Any, T], budget: CallBudget) -> Plan[T]:
        """Returns a plan that replays the given one, or the given one if its shape is new or is better run directly."""
        if budget.background or (shape := plan.shape()) is None or len(shape.inputs) > _MOST_INPUTS:
            return plan
        key = type(plan), shape.key, tuple(shape.resident), (forms := tuple(map(_form, shape.inputs)))
        with self._lock:
            if known := self._known.get(key):
                self._known.move_to_end(key)
        if not known:
            arriving = [place == "arriving" for place, _ in forms]
            self._note(_Known(key, {buffer.memory for buffer in shape.resident}, arriving))
            return plan
        nbytes, cost = known.sizes = known.sizes or (plan.peak_bytes() + own_bytes(shape), plan.cost())
        is_short = nbytes <= self._memory.limit // _SINGLE_SHARE and cost <= self._most_cost
        if is_short and self._admission.has_room(nbytes):
            return _Replay(self, known, plan, shape, nbytes, cost)
        return plan

    def replay(self, task: Task, known: _Known, plan: Replayable[Any, T], shape: Shape, nbytes: int) -> T:
        """Runs a plan by an idle recording or a new one, whose device memory the task has reserved."""
        recording = self._take(known) or self._record(task, known, plan, shape, nbytes)
        if recording is None:
            return plan.run(task)
        try:
            return recording.replay(task, plan, shape.inputs)
        finally:
            self._put_back(known, recording)

    def _note(self, known: _Known) -> None:
        with self._lock:
            if self._known.setdefault(known.key, known) is known:
                for memory in known.memories:
                    self._by_memory.setdefault(memory, set()).add(known)
            oldest = next(iter(self._known.values()))
        if len(self._known) > _MOST_SHAPES:
            self._forget(oldest)

    def _take(self, known: _Known) -> Recording | None:
        with self._lock:
            if known.idle and self._host_memory.try_reserve(known.idle[-1].host_bytes):
                return self._remove(known.idle[-1])
        return None

    def _record(
        self, task: Task, known: _Known, plan: Replayable[Any, Any], shape: Shape, nbytes: int
    ) -> Recording | None:
        if not has_distinct_inputs(shape):
            return None
        recording = Recording(self._device, self._memory, self._host_memory, nbytes)
        with suppress(OutOfMemory):
            try:
                recording.record(task, plan, shape, known.arriving)
            except BaseException:
                recording.close()
                self._host_memory.unreserve(recording.host_bytes)
                raise
            return recording
        return None

    def _put_back(self, known: _Known, recording: Recording) -> None:
        with self._lock:
            if is_wanted := self._known.get(known.key) is known:
                known.idle.append(recording)
                self._idle[recording] = known
                self._idle_bytes += recording.nbytes
        if not is_wanted:
            recording.close()
        self._host_memory.unreserve(recording.host_bytes)
        while len(self._idle) > _MOST_IDLE or self._idle_bytes > self._memory.limit // _IDLE_SHARE:
            self._evict_one()

    def _remove(self, recording: Recording) -> Recording:
        self._idle.pop(recording).idle.remove(recording)
        self._idle_bytes -= recording.nbytes
        return recording

    def _evict_one(self) -> bool:
        with self._lock:
            if not self._idle:
                return False
            recording = self._remove(next(iter(self._idle)))
        recording.close()
        return True

    def _forget(self, known: _Known) -> None:
        with self._lock:
            if self._known.get(known.key) is not known:
                return
            del self._known[known.key]
            for memory in known.memories:
                self._by_memory[memory].remove(known)
                if not self._by_memory[memory]:
                    del self._by_memory[memory]
            recordings = [self._remove(recording) for recording in list(known.idle)]
        for recording in recordings:
            recording.close()

    def _forget_users_of(self, memory: Any) -> None:
        if memory in self._by_memory:
            with self._lock:
                users = list(self._by_memory.get(memory, ()))
            for known in users:
                self._forget(known)


def _form(data: HostBytes | Buffer) -> tuple[str, int]:
    """Returns what a recording depends on of an input: where it is, and its size. A small one is always awaited."""
    if isinstance(data, Buffer):
        return "device", data.nbytes
    nbytes = data.array.nbytes
    return "host" if nbytes <= STAGED_BYTES or data.is_complete() else "arriving", nbytes


@dataclass(slots=True)
class _Replay(Generic[T]):
    """The plan that stands in for one whose shape has been seen. It knows its size and cost without asking that one."""

    recordings: Recordings
    known: _Known
    plan: Replayable[Any, T]
    shape: Shape
    nbytes: int
    products: float

    def peak_bytes(self) -> int:
        return self.nbytes

    def cost(self) -> float:
        return self.products

    def run(self, task: Task) -> T:
        return self.recordings.replay(task, self.known, self.plan, self.shape, self.nbytes)
