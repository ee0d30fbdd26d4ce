"""The operations that are running on a worker, and its measured speed at each kind."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from proofmill import ResourceExhausted, Unavailable
from proofmill.v1.devices_pb2 import CallStatus
from proofmill_kernels.errors import DeviceFault, OutOfMemory
from proofmill_server.process.confinement import Confinement
from proofmill_server.rpc.accounting import describe_call
from proofmill_server.rpc.call import Call

RETRY_SECONDS = 0.1

# A shorter call measures the host's overhead and not the device.
_SHORTEST_SAMPLE_SECONDS = 1e-3
_PRIOR_SECONDS = 0.02
_DECAY = 0.85
# A device that hangs ends no call, so those that wait for their turn to run alone look for its fault.
_FAULT_POLL_SECONDS = 0.1
# A call with less work for the device than this is bound by the interpreter.
_SMALL_SECONDS = 1.5e-3
# Calls count as concurrent for this long after two have overlapped.
_CONCURRENT_SECONDS = 0.02


class Speed:
    """A moving average of field products a second, weighted toward long and recent calls."""

    def __init__(self, nominal: float) -> None:
        self._products, self._seconds = nominal * _PRIOR_SECONDS, _PRIOR_SECONDS
        self._nominal = nominal

    @property
    def value(self) -> float:
        return self._products / self._seconds

    def observe(self, products: float, seconds: float) -> None:
        if seconds and products > self._nominal * _SHORTEST_SAMPLE_SECONDS:
            self._products, self._seconds = _DECAY * self._products + products, _DECAY * self._seconds + seconds


class Workload:
    """Tracks a worker's running operations for its reports, and isolates those whose input has met a device fault."""

    def __init__(
        self, nominal_speed: float, fault: Callable[[], DeviceFault | None], confinement: Confinement | None = None
    ) -> None:
        """With a `confinement`, concurrent small calls run on its core."""
        self.confinement = confinement
        self._was_small: dict[str, bool] = {}
        """Whether each method's last call was small, which is the best guess at its next."""
        self._last_overlap = 0.0
        self.speeds: dict[str, Speed] = {}
        self._nominal_speed = nominal_speed
        self._fault = fault
        self._running: dict[Call, str] = {}
        self._suspects: list[Call] = []
        self._last_ended = 0.0
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)

    def estimated_seconds(self) -> float:
        return sum(call.forwarding.seconds for call in list(self._running) if call.forwarding)

    def running(self) -> list[CallStatus]:
        """Returns the running operations, oldest first."""
        return [describe_call(method, call) for call, method in list(self._running.items())]

    @contextmanager
    def running_call(self, method: str, call: Call) -> Iterator[None]:
        """Counts an operation as running for the block, and learns the method's speed from it."""
        try:
            self._admit(method, call)
            self._choose_cores(method, call.began)
            yield
        except OutOfMemory as error:
            raise self._retryable(error, call.began, len(self._running) > 1) or error from None
        finally:
            self._leave(call)
        self._was_small[method] = (
            not call.budget.is_cold and call.budget.products < self._nominal_speed * _SMALL_SECONDS
        )
        if call.forwarding and not call.budget.is_cold:
            speed = self.speeds.get(method) or self.speeds.setdefault(method, Speed(self._nominal_speed))
            speed.observe(call.forwarding.products, call.budget.device_seconds)

    @contextmanager
    def awaiting_memory(self, is_contended: Callable[[], bool]) -> Iterator[None]:
        """Gives OUT_OF_MEMORY a retry delay, where other calls may have been holding the memory."""
        started = time.monotonic()
        try:
            yield
        except OutOfMemory as error:
            raise self._retryable(error, started, is_contended()) or error from None

    def _retryable(self, error: OutOfMemory, started: float, is_contended: bool) -> ResourceExhausted | None:
        if error.might_fit_later and (is_contended or self._last_ended > started):
            return ResourceExhausted(str(error), error.reason, retry_after=RETRY_SECONDS)
        return None

    def _choose_cores(self, method: str, now: float) -> None:
        if self.confinement:
            if len(self._running) > 1:
                self._last_overlap = now
            if self._was_small.get(method) and now - self._last_overlap < _CONCURRENT_SECONDS:
                self.confinement.confine()
            else:
                self.confinement.release()

    def _admit(self, method: str, call: Call) -> None:
        """Runs a call alone once it has met a fault. A fault fails every call, so only then is the next its own."""
        with self._lock:
            if call.device_faults:
                self._suspects.append(call)
            while self._suspects and (self._suspects[0] is not call or self._running) and not self._fault():
                call.budget.wait(self._changed, _FAULT_POLL_SECONDS)
            if fault := self._fault():
                raise Unavailable(f"the worker is ending: {fault}", "WORKER_LOST")
            self._running[call] = method

    def _leave(self, call: Call) -> None:
        with self._lock:
            self._running.pop(call, None)
            self._last_ended = time.monotonic()
            if self._suspects:
                self._suspects = [suspect for suspect in self._suspects if suspect is not call]
                self._changed.notify_all()
