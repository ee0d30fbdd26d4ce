"""The one interface of every operation."""

from typing import Protocol, TypeVar

from proofmill_kernels.runtime.task import Task

T_co = TypeVar("T_co", covariant=True)


class Plan(Protocol[T_co]):
    """Making a plan checks its arguments and touches no device."""

    def peak_bytes(self) -> int:
        """The device memory that `run` allocates. It is reserved before the plan starts."""

    def cost(self) -> float:
        """The work, roughly, in 256-bit field products."""

    def run(self, task: Task) -> T_co: ...
