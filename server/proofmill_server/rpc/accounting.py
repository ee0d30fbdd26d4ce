"""What is counted and logged of each call."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from proofmill import Error
from proofmill_server import logs, metrics
from proofmill_server.rpc.call import Call

logger = logging.getLogger(__name__)

_STRANGER_SECONDS = 1


@contextmanager
def accounted(method: str, call: Call, *, is_operation: bool) -> Iterator[None]:
    """A scheduler has counted what it forwards."""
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
        if call.forwarding is None:
            metrics.CALLS.labels(method, code).inc()
            metrics.CALL_TIME.labels(method).observe(seconds)
        # A flood of refusals must not become a flood of lines.
        level = logging.INFO if is_operation and reason not in ("OVERLOADED", "TENANT_BUSY") else logging.DEBUG
        if logger.isEnabledFor(level):
            fields = {"method": method, "tenant": call.tenant, "code": code, "seconds": round(seconds, 6)}
            logger.log(level, "call", extra={"fields": fields | ({"reason": reason} if reason else {})})
        logs.request_id.set("")


class Strangers:
    """Calls without a valid token. Anyone can send those, so one a second is logged at most."""

    def __init__(self) -> None:
        self._last_logged = -math.inf

    def account(self, method: str, call: Call, error: Error) -> None:
        metrics.CALLS.labels(method, error.code.name).inc()
        if (now := time.monotonic()) - self._last_logged > _STRANGER_SECONDS:
            self._last_logged = now
            fields = {"request_id": call.request_id, "method": method, "code": error.code.name, "reason": error.reason}
            logger.info("call", extra={"fields": fields | {"peer": call.peer()}})
