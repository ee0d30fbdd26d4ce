"""Exceptions as they cross the wire: as the status of a call, or of one item in a batch."""

from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from proofmill._errors import Error, HandleLost, Internal, UnsatisfiedWitness
from proofmill.v1.common_pb2 import ItemError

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


def to_trailers(error: Error) -> tuple[tuple[str, bytes], ...]:
    metadata = {} if error.index is None else {"index": str(error.index)}
    status = status_pb2.Status(code=error.code.value[0], message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=_DOMAIN, metadata=metadata))
    return ((_DETAILS_KEY, status.SerializeToString()),)


def from_call(call: Any, address: str) -> Error:
    """`call` is a failed grpc.Call."""
    code, message = call.code(), call.details() or call.code().name
    if info := _error_info(dict(call.trailing_metadata() or ()).get(_DETAILS_KEY, b"")):
        index = info.metadata.get("index")
        return _error(code.value[0], message, info.reason, None if index is None else int(index))
    if code == grpc.StatusCode.UNAVAILABLE:
        message = f"cannot reach a Proofmill service at {address}; is `proofmill serve` running there? ({message})"
    return _error(code.value[0], message, code.name, None)


def _error_info(details: bytes) -> Any:
    info = error_details_pb2.ErrorInfo()
    try:
        found = any(detail.Unpack(info) for detail in status_pb2.Status.FromString(details).details)
    except DecodeError:
        return None
    return info if found else None
