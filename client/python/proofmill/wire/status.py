"""Exceptions as they cross the wire: as the status of a call, or of one item in a batch."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from proofmill._errors import (
    DeadlineExceeded,
    Error,
    HandleLost,
    Internal,
    Unavailable,
    UnsatisfiedWitness,
    place_of,
    require_success,
)
from proofmill.v1.common_pb2 import ItemError

T = TypeVar("T")

DEVICE_FAULTS_KEY = "proofmill-device-faults"
CALL_PORT_KEY = "proofmill-call-port"
REQUEST_ID_KEY = "x-request-id"
"""See common.proto."""
MADE_BY_REQUEST = "request:"
"""Followed by a request's id, it stands in Data.Release for every handle that the request made."""

_DETAILS_KEY = "grpc-status-details-bin"
_DOMAIN = "proofmill"
_BY_CODE = {kind.code.value[0]: kind for kind in Error.__subclasses__()}
_BY_REASON = {"HANDLE_LOST": HandleLost, "UNSATISFIED_WITNESS": UnsatisfiedWitness}
# By what gRPC says of a failed connection.
_ADVICE = {
    "connection refused": "nothing listens there; start `proofmill serve`, or check the address",
    "certificate_verify_failed": "its certificate is not trusted; name its authority in tls= or PROOFMILL_TLS_CA",
    "hostname verification": "its certificate has another name; give that in tls_server_name= or its setting",
    "wrong_version_number": "it does not use TLS; leave out tls= or PROOFMILL_TLS_CA",
    "resolv": "the name does not resolve; check the address",
    "no such file": "nothing listens there; start `proofmill serve`, or check the address",
    "timed out": "it did not answer in time; check that it runs, and the network",
    "timeout": "it did not answer in time; check that it runs, and the network",
    "unreachable": "the network has no route to it; check the address",
    "no route": "the network has no route to it; check the address",
    # A service with TLS hangs up on a client without, before the connection is made.
    "failed to connect": "check that it runs and, if it uses TLS, name its authority in tls= or PROOFMILL_TLS_CA",
    "": "the connection broke; check that it still runs, and the network",
}


def _error(code: int, message: str, reason: str | None, index: int | None) -> Error:
    return (_BY_REASON.get(reason or "") or _BY_CODE.get(code, Internal))(message, reason, index)


def to_item(error: Error) -> ItemError:
    """Converts an error to the message for one failed item of a batch."""
    place: dict[str, Any] = {"field": error.field, "item": error.item, "index": error.index}
    return ItemError(code=error.code.value[0], reason=error.reason, message=str(error), **place)


def from_item(item: ItemError) -> Error:
    """Converts the message for one failed item of a batch to an error."""
    error = _error(item.code, item.message, item.reason, item.index if item.HasField("index") else None)
    error.field, error.item = item.field or None, item.item if item.HasField("item") else None
    return error


def renumbered(error: Error, *, items: int = 0, elements: int = 0) -> Error:
    """The error that the whole request would have had, where a piece of it began so many items or elements in."""
    item = None if error.item is None else error.item + items
    index = None if error.index is None else error.index + elements
    if error.field is None:
        return type(error)(str(error), error.reason, index)
    problem = str(error).removeprefix(f"{place_of(error.field, error.item, error.index)} ")
    return type(error)(problem, error.reason, index, label=place_of(error.field, item, None))


def results_of(outcomes: Iterable[Any], result: Callable[[Any], T]) -> list[T]:
    """Returns `result` of each outcome of a batch, or raises the first outcome that is an `error`."""
    return require_success([from_item(o.error) if o.HasField("error") else result(o) for o in outcomes])


def to_bytes(error: Error) -> bytes:
    """Serialises an error as a google.rpc.Status."""
    place = {"field": error.field, "item": error.item, "index": error.index}
    metadata = error.metadata | {key: str(value) for key, value in place.items() if value is not None}
    status = status_pb2.Status(code=error.code.value[0], message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=_DOMAIN, metadata=metadata))
    if error.retry_after is not None:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=error.retry_after)))
    return bytes(status.SerializeToString())


def from_bytes(details: bytes) -> Error | None:
    """Parses a google.rpc.Status, or returns None if it did not come from the service."""
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    try:
        status = status_pb2.Status.FromString(details)
        has_info, has_retry = (any(detail.Unpack(wanted) for detail in status.details) for wanted in (info, retry))
    except DecodeError:
        return None
    if not has_info:
        return None
    metadata = dict(info.metadata)
    item, index = (int(metadata.pop(key)) if key in metadata else None for key in ("item", "index"))
    error = _error(status.code, status.message, info.reason, index)
    error.field, error.item = metadata.pop("field", None), item
    error.metadata, error.retry_after = metadata, retry.retry_delay.ToTimedelta().total_seconds() if has_retry else None
    return error


def to_trailers(error: Error) -> tuple[tuple[str, bytes], ...]:
    """Returns the gRPC trailing metadata that carries an error."""
    return ((_DETAILS_KEY, to_bytes(error)),)


def from_trailers(trailers: Any) -> Error | None:
    """Returns the error in gRPC trailing metadata, or None if there is none."""
    return from_bytes(dict(trailers or ()).get(_DETAILS_KEY, b""))


def from_call(call: Any, address: str) -> Error:
    """Converts a failed grpc.Call to an error.

    If the service itself gave no reason, the reason is the status code's name.
    """
    if error := from_trailers(call.trailing_metadata()):
        return error
    code, message = call.code(), call.details() or call.code().name
    if code == grpc.StatusCode.UNAVAILABLE:
        return unreachable(address, message)
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return timed_out(address)
    return _error(code.value[0], message, code.name, None)


def unreachable(address: str, cause: str) -> Error:
    """Returns the error for a connection that failed or broke."""
    advice = next(advice for sign, advice in _ADVICE.items() if sign in cause.lower())
    return Unavailable(f"cannot reach a Proofmill service at {address}: {advice} ({cause})")


def timed_out(address: str) -> Error:
    return DeadlineExceeded(f"the service at {address} did not answer within the timeout; allow more time")
