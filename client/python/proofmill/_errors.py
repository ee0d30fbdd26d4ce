"""The exceptions."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import grpc

T = TypeVar("T")


class Error(Exception):
    """`reason` is stable and meant for programs. `index` is the first offending element, where there is one.

    Where some items of a batch failed, the first failure is raised, and its `outcomes` has each item's result or error.
    """

    code: ClassVar[grpc.StatusCode] = grpc.StatusCode.UNKNOWN

    def __init__(self, message: str, reason: str | None = None, index: int | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.code.name
        self.index = index
        self.outcomes: Sequence[Any] = ()


class InvalidInput(Error):
    code = grpc.StatusCode.INVALID_ARGUMENT


class UnsatisfiedWitness(InvalidInput):
    """The witness does not satisfy the key's circuit."""


class NotFound(Error):
    code = grpc.StatusCode.NOT_FOUND


class HandleLost(NotFound):
    """The worker that held a vector or buffer is gone. Send the data again."""


class Unauthenticated(Error):
    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDenied(Error):
    code = grpc.StatusCode.PERMISSION_DENIED


class ResourceExhausted(Error):
    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class DeadlineExceeded(Error):
    code = grpc.StatusCode.DEADLINE_EXCEEDED


class Cancelled(Error):
    code = grpc.StatusCode.CANCELLED


class Unavailable(Error):
    code = grpc.StatusCode.UNAVAILABLE


class Internal(Error):
    code = grpc.StatusCode.INTERNAL


def require_success(outcomes: Sequence[T | Error], others: Sequence[Error] = ()) -> list[T]:
    """`others` are failures that are not among the outcomes, and come first."""
    for outcome in (*others, *outcomes):
        if isinstance(outcome, Error):
            outcome.outcomes = outcomes
            raise outcome
    return [outcome for outcome in outcomes if not isinstance(outcome, Error)]
