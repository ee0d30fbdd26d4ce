"""The exceptions, with one class for each gRPC status code that the service uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeVar

import grpc

T = TypeVar("T")

_FIELD_PATH = re.compile(r"([\w.]+)(?:\[(\d+)])?")


def place_of(field: str, item: int | None, index: int | None) -> str:
    """Spells an input as the first word of an error's message does, such as "items[2][17]"."""
    return field + "".join(f"[{number}]" for number in (item, index) if number is not None)


class Error(Exception):
    """The base of all of Proofmill's exceptions. `reason` is stable and meant for programs.

    Where one input is to blame, `field` names it, `item` is its place in a batch and `index` its first bad element.

    Where some items of a batch failed, the first failure is raised, and its `outcomes` has each item's result or error.
    `retry_after` is how many seconds the service asked the caller to wait, if trying again may help.
    """

    code: ClassVar[grpc.StatusCode] = grpc.StatusCode.UNKNOWN

    def __init__(
        self,
        message: str,
        reason: str | None = None,
        index: int | None = None,
        *,
        retry_after: float | None = None,
        metadata: Mapping[str, str] | None = None,
        label: str | None = None,
    ) -> None:
        """Creates an error.

        With a `label`, such as "bases" or "items[2]", `message` is the rest of a sentence about that input.
        """
        super().__init__(message if label is None else f"{place_of(label, None, index)} {message}")
        path = _FIELD_PATH.fullmatch(label or "")
        self.field: str | None = path[1] if path else None
        self.item: int | None = int(path[2]) if path and path[2] else None
        self.reason = reason or self.code.name
        self.index = index
        self.retry_after = retry_after
        self.metadata = dict(metadata or {})
        self.outcomes: Sequence[Any] = ()

    def copy(self) -> Self:
        """Returns a new error with the same data, so that several threads can each raise their own."""
        twin = type(self)(str(self), self.reason, self.index, retry_after=self.retry_after, metadata=self.metadata)
        twin.field, twin.item = self.field, self.item
        return twin

    __copy__ = copy


class InvalidInput(Error):
    """The request is wrong, and would fail in the same way if it were sent again."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class UnsatisfiedWitness(InvalidInput):
    """The witness does not satisfy the key's circuit."""


class NotFound(Error):
    """The handle, artifact or device that the request names does not exist."""

    code = grpc.StatusCode.NOT_FOUND


class HandleLost(NotFound):
    """The worker that held a vector or buffer is gone. Send the data again."""


class Unauthenticated(Error):
    """The token is missing, or the service does not know it."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDenied(Error):
    """The caller is not allowed to make this call."""

    code = grpc.StatusCode.PERMISSION_DENIED


class ResourceExhausted(Error):
    """The service lacks the memory, storage or capacity for the call. `retry_after` is set if waiting may help."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class DeadlineExceeded(Error):
    """The timeout passed before the call finished."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class Cancelled(Error):
    """The call was cancelled, by the caller or by closing the client."""

    code = grpc.StatusCode.CANCELLED


class Unavailable(Error):
    """The service cannot be reached, or cannot serve the call at present."""

    code = grpc.StatusCode.UNAVAILABLE


class Internal(Error):
    """The service failed, through no fault of the request."""

    code = grpc.StatusCode.INTERNAL


def client_closed() -> Unavailable:
    """Returns the error for a call that starts after the client was closed."""
    return Unavailable("this client is closed", "CLIENT_CLOSED")


def closed_during_call() -> Cancelled:
    """Returns the error for a call that was in flight when the client was closed."""
    return Cancelled("the client was closed during the call")


@contextmanager
def with_file_name(label: str, instead_of: str) -> Iterator[None]:
    """Puts a file's name before the message of an InvalidInput.

    The service has only its bytes, and calls it `instead_of`. An empty name changes nothing.
    """
    try:
        yield
    except InvalidInput as error:
        if label:
            error.args = (f"{label}: {str(error).removeprefix(f'{instead_of}: ')}",)
        raise


def require_success(outcomes: Sequence[T | Error], others: Sequence[Error] = ()) -> list[T]:
    """Returns a batch's results, or raises its first failure.

    `others` are failures that are not among the outcomes, and come first.
    """
    for outcome in (*others, *outcomes):
        if isinstance(outcome, Error):
            outcome.outcomes = outcomes
            raise outcome
    return [outcome for outcome in outcomes if not isinstance(outcome, Error)]
