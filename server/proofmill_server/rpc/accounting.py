"""The access log and the metrics of each call."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from proofmill import Error
from proofmill.v1.devices_pb2 import CallStatus
from proofmill_server.rpc.api import duration
from proofmill_server.rpc.call import Call
from proofmill_server.telemetry import logs, metrics

logger = logging.getLogger(__name__)

_LOG_INTERVAL_SECONDS = 1

# Finding a series by its labels takes longer than updating it.
_calls, _call_time = cache(metrics.CALLS.labels), cache(metrics.CALL_TIME.labels)


@contextmanager
def accounted(method: str, call: Call, *, is_operation: bool) -> Iterator[None]:
    """Counts and logs a call when it ends. One that another process relayed is counted and logged there."""
    started, code, reason = time.perf_counter(), "CANCELLED", ""
    logs.request_id.set(call.request_id)
    try:
        yield
        code = "OK"
    except Error as error:
        code, reason = error.code.name, error.reason
        raise
    finally:
        seconds = time.perf_counter() - started
        if code == "CANCELLED" and call.ended_near_deadline:
            code = reason = "DEADLINE_EXCEEDED"
        if not call.is_relayed:
            _calls(method, code).inc()
            _call_time(method).observe(seconds)
        # A flood of refusals must not become a flood of lines.
        is_notable = is_operation and not call.is_relayed and reason not in ("OVERLOADED", "TENANT_BUSY")
        level = logging.INFO if is_notable else logging.DEBUG
        if logger.isEnabledFor(level):
            fields = {"method": method, "tenant": call.tenant, "code": code, "seconds": round(seconds, 6)}
            details = {"artifact": ",".join(sorted(call.artifact_ids)), "reason": reason}
            logger.log(level, "call", extra={"fields": fields | {name: text for name, text in details.items() if text}})
        logs.request_id.set("")


def describe_call(method: str, call: Call) -> CallStatus:
    """Returns the entry for a call in progress in the service's status."""
    return CallStatus(
        method=method,
        tenant=call.tenant,
        artifact_ids=sorted(call.artifact_ids.copy()),
        request_id=call.request_id,
        elapsed_time=duration(time.monotonic() - call.began),
    )


class UnauthenticatedLog:
    """A rate-limited log of calls without a valid token.

    Anyone can send those, so it writes one line a second at most.
    """

    def __init__(self) -> None:
        self._last_logged = -math.inf

    def account(self, method: str, call: Call, error: Error) -> None:
        _calls(method, error.code.name).inc()
        if (now := time.monotonic()) - self._last_logged > _LOG_INTERVAL_SECONDS:
            self._last_logged = now
            fields = {"request_id": call.request_id, "method": method, "code": error.code.name, "reason": error.reason}
            logger.info("call", extra={"fields": fields | {"peer": call.peer()}})
