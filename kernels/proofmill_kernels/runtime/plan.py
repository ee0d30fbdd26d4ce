"""The Plan protocol, which every computation on a device implements, and the base of plans that can be replayed."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from proofmill_kernels.devices import Buffer
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.task import Task

Q = TypeVar("Q")
T_co = TypeVar("T_co", covariant=True)


class Plan(Protocol[T_co]):
    """A computation whose memory and cost are known before it runs, so that it can be queued and never fails halfway.

    Making a plan checks its arguments and touches no device.
    """

    def peak_bytes(self) -> int:
        """Returns the device memory that `run` allocates. It is reserved before the plan starts."""

    def cost(self) -> float:
        """Estimates the work, in 256-bit field products."""

    def run(self, task: Task) -> T_co: ...


class Shape(NamedTuple):
    """All that decides which commands a plan queues. Plans of one class and one shape share their recordings."""

    key: Hashable = ()
    """The plan's parameters, among them the labels by which its error flags describe bad input."""
    inputs: Sequence[HostBytes | Buffer] = ()
    """The data that differs from call to call, which is only read. Only its sizes are part of the shape."""
    resident: Sequence[Buffer] = ()
    """The device memory that is read where it lies. A recording ends when any of it is freed."""
    kept_bytes: int = 0
    """The size of the buffer that `finish` passes to `task.keep`, if it does."""


class Replayable(ABC, Generic[Q, T_co]):
    """A plan that queues all its work and then waits once, so that the engine can record and replay it.

    The first plan of a shape runs like any other, and the second is recorded. Of later ones the engine calls only
    `shape` and `finish`, so the constructor should leave all sizing to the other methods.
    """

    @abstractmethod
    def shape(self) -> Shape | None:
        """Returns the plan's shape, or None if it must not be recorded."""

    @abstractmethod
    def peak_bytes(self) -> int: ...

    @abstractmethod
    def cost(self) -> float: ...

    @abstractmethod
    def queue(self, task: Task) -> Q:
        """Queues the work, and returns what `finish` needs: fetched arrays, error flags, buffers and sizes.

        Host data goes up by `task.receive` if it is an input, or by `task.upload_constant` if the shape decides it.
        Results come down by `task.fetch`. Nothing here may wait for the device or look at an input's contents. What is
        returned serves every later plan of the shape, so it must not refer to this plan or to its inputs.
        """

    @abstractmethod
    def finish(self, task: Task, queued: Q) -> T_co:
        """Makes the result once the work is done and the error flags are read. It copies whatever it returns."""

    def run(self, task: Task) -> T_co:
        queued = self.queue(task)
        task.read_error_flags()
        return self.finish(task, queued)
