"""Graceful shutdown: which calls a service still accepts once it has been told to stop."""

import math
import threading
import time
from enum import Enum, auto

from proofmill import Cancelled, Error, Unavailable
from proofmill_server.rpc.api import Traffic
from proofmill_server.rpc.call import Call

_RETRY_SECONDS = 0.1
# These are small requests, but each begins something new.
_OPENING_METHODS = ("Data/Allocate", "Data/Share")
_WORK = frozenset([Traffic.OPERATION, Traffic.TRANSFER])


class _Stage(Enum):
    OPEN = auto()
    DRAINING = auto()
    CLOSED = auto()
    INTERRUPTED = auto()


class Gate:
    """A tracker of accepted calls, which holds each until its answer has been sent.

    While it drains it refuses new work, but accepts the calls that earlier work may need: the writes of its operands,
    the reads of its results, and small requests.
    """

    def __init__(self) -> None:
        self._stage = _Stage.OPEN
        self._calls: dict[Call, Traffic] = {}
        self._last_work = -math.inf
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)

    def enter(self, method: str, traffic: Traffic, call: Call) -> None:
        """Accepts the call, or raises an error that tells its caller to try again."""
        is_new_work = traffic is Traffic.OPERATION or method in _OPENING_METHODS
        with self._lock:
            if self._stage is not _Stage.OPEN and (is_new_work or self._stage is not _Stage.DRAINING):
                raise _try_again(call, "the service is stopping", "SERVICE_STOPPING")
            self._calls[call] = traffic

    def leave(self, call: Call) -> None:
        with self._lock:
            if self._calls.pop(call, None) in _WORK:
                self._last_work = time.monotonic()
            if self._stage is not _Stage.OPEN:
                self._changed.notify_all()

    def drain(self) -> None:
        self._stage = _Stage.DRAINING

    def quiet_seconds(self) -> float:
        """Returns how long ago the last work ended, or zero if some is running."""
        with self._lock:
            return 0 if _WORK.intersection(self._calls.values()) else time.monotonic() - self._last_work

    def close(self, grace_seconds: float, answer_seconds: float) -> None:
        """Refuses every call from now on. Those that outlast the grace are interrupted, and get time to say so."""
        with self._lock:
            self._stage = _Stage.CLOSED
            waits = [call for call, traffic in self._calls.items() if traffic is Traffic.WAIT]
        for call in waits:
            call.token.cancel(_interrupted(call))
        with self._lock:
            self._changed.wait_for(lambda: not self._calls, grace_seconds)
            self._stage, late = _Stage.INTERRUPTED, list(self._calls)
        for call in late:
            call.token.cancel(_interrupted(call))
        with self._lock:
            self._changed.wait_for(lambda: not self._calls, answer_seconds)

    def explain(self, error: Error, call: Call) -> Error:
        """Returns the error for the caller, who did not ask for a cancellation that the gate caused."""
        return _interrupted(call) if self._stage is _Stage.INTERRUPTED and isinstance(error, Cancelled) else error


def _interrupted(call: Call) -> Unavailable:
    return _try_again(call, "the service stopped before the work was done", "INTERRUPTED")


def _try_again(call: Call, cause: str, reason: str) -> Unavailable:
    """Returns a retryable error.

    A scheduler gets WORKER_LOST, the reason on which every version of it moves a call to another worker.
    """
    return Unavailable(f"{cause}; try again", "WORKER_LOST" if call.forwarding else reason, retry_after=_RETRY_SECONDS)
