"""Exceptions as they cross the wire: as the status of a call, or of one item in a batch."""

from datetime import timedelta
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from proofmill._errors import Error, HandleLost, Internal, UnsatisfiedWitness
from proofmill.v1.common_pb2 import ItemError

DEVICE_FAULTS_KEY = "proofmill-device-faults"
REQUEST_ID_KEY = "x-request-id"
"""See common.proto."""

_DETAILS_KEY = "grpc-status-details-bin"
_DOMAIN = "proofmill"
_BY_CODE = {kind.code.value[0]: kind for kind in Error.__subclasses__()}
_BY_REASON = {"HANDLE_LOST": HandleLost, "UNSATISFIED_WITNESS": UnsatisfiedWitness}


def _error(code: int, message: str, reason: str | None, index: int | None) -> Error:
    return (_BY_REASON.get(reason or "") or _BY_CODE.get(code, Internal))(message, reason, index)


def to_item(error: Error) -> ItemError:
    return ItemError(code=error.code.value[0], reason=error.reason, message=str(error), index=error.index)


def from_item(item: ItemError) -> Error:
    return _error(item.code, item.message, item.reason, item.index if item.HasField("index") else None)


def to_bytes(error: Error) -> bytes:
    """A google.rpc.Status."""
    metadata = error.metadata | ({} if error.index is None else {"index": str(error.index)})
    status = status_pb2.Status(code=error.code.value[0], message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=_DOMAIN, metadata=metadata))
    if error.retry_after is not None:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=error.retry_after)))
    return bytes(status.SerializeToString())


def from_bytes(details: bytes) -> Error | None:
    """None for a status that is not the service's."""
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    try:
        status = status_pb2.Status.FromString(details)
        has_info, has_retry = (any(detail.Unpack(wanted) for detail in status.details) for wanted in (info, retry))
    except DecodeError:
        return None
    if not has_info:
        return None
    metadata = dict(info.metadata)
    index = metadata.pop("index", None)
    error = _error(status.code, status.message, info.reason, None if index is None else int(index))
    error.metadata, error.retry_after = metadata, retry.retry_delay.ToTimedelta().total_seconds() if has_retry else None
    return error


def to_trailers(error: Error) -> tuple[tuple[str, bytes], ...]:
    return ((_DETAILS_KEY, to_bytes(error)),)


def from_trailers(trailers: Any) -> Error | None:
    return from_bytes(dict(trailers or ()).get(_DETAILS_KEY, b""))


def from_call(call: Any, address: str) -> Error:
    """`call` is a failed grpc.Call. Where the service itself gave no reason, that is the status code's name."""
    if error := from_trailers(call.trailing_metadata()):
        return error
    code, message = call.code(), call.details() or call.code().name
    if code == grpc.StatusCode.UNAVAILABLE:
        advice = "is `proofmill serve` running there, and do both sides agree on TLS?"
        message = f"cannot reach a Proofmill service at {address}; {advice} ({message})"
    return _error(code.value[0], message, code.name, None)
