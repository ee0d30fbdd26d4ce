"""Supervision of the worker processes on this host."""

import logging
import math
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from proofmill import Error, Unavailable
from proofmill_server.core.config import Settings
from proofmill_server.process.orders import WorkerNotice
from proofmill_server.process.supervision import StartupReply, WorkerConfig, receive_line, send_line
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.rpc.frontends import Frontends
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.polling import watch

logger = logging.getLogger(__name__)

_FIRST_DELAY_SECONDS = 0.1
_LONGEST_DELAY_SECONDS = 30
_SETTLED_SECONDS = 10
_STOP_SECONDS = 15
_POLL_SECONDS = 0.1


class Supervisor:
    """Starts a worker process for each device, and restarts any that ends."""

    def __init__(self, fleet: Fleet, settings: Settings, socket_path: Path, frontends: Frontends | None) -> None:
        self._frontends = frontends
        self._fleet = fleet
        self._settings = settings
        self._socket = socket_path
        self._monitors: list[_ProcessMonitor] = []

    def start_devices(self, stop: threading.Event) -> None:
        """Starts the workers, and returns once all are ready.

        The first one reports how many devices there are, so that this process loads no driver.
        """
        settings = self._settings
        try:
            devices = self._start_monitor(settings, 0, settings.workers).first_start(stop).devices
            for monitor in [
                self._start_monitor(settings, n, settings.workers) for n in range(1, settings.workers or devices)
            ]:
                monitor.first_start(stop)
        except Error as error:
            if settings.fallback == "none" or error.reason not in ("BACKEND_UNAVAILABLE", "SERVICE_DID_NOT_START"):
                raise

    def start_standby(self, stop: threading.Event) -> None:
        """Starts the CPU worker that takes calls while no other is ready."""
        changes: dict[str, object] = {"backend": "cpu", "device_index": None, "memory_limit": None, "pin": []}
        self._start_monitor(self._settings.model_copy(update=changes), 0, 1, is_standby=True).first_start(stop)

    def await_idle(self, deadline: float) -> None:
        """Waits for what these workers do without a scheduler: their jobs, and the downloads of their results."""
        while time.monotonic() < deadline:
            local = [worker for worker in list(self._fleet.workers.values()) if worker.endpoint.is_local]
            if not any(each.is_up and (each.report.is_transferring or each.report.job_count) for each in local):
                return
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        for monitor in self._monitors:
            monitor.endpoint.close()
        for monitor in self._monitors:
            monitor.join()

    def _start_monitor(
        self, settings: Settings, number: int, workers: int | None, *, is_standby: bool = False
    ) -> "_ProcessMonitor":
        config = WorkerConfig(
            given=settings.for_worker(len(self._monitors)),
            socket=Path(f"{self._socket}.{len(self._monitors)}"),
            scratch=None if settings.socket else self._socket.parent,
            number=number,
            workers=workers,
        )
        endpoint = WorkerEndpoint(None, is_standby=is_standby)
        endpoint.device, endpoint.checked = f"{settings.backend}:{number}", math.inf
        self._fleet.add(endpoint)
        announce = partial(self._announce, len(self._monitors), endpoint)
        announce(None, "")
        self._monitors.append(_ProcessMonitor(self._fleet, endpoint, config, settings.worker_timeout_seconds, announce))
        self._monitors[-1].start()
        return self._monitors[-1]

    def _announce(self, slot: int, endpoint: WorkerEndpoint, control: socket.socket | None, fault: str) -> None:
        """Tells the frontends how to reach a worker, or that it is gone."""
        if self._frontends:
            notice = WorkerNotice(
                slot=slot,
                device=endpoint.device,
                is_standby=endpoint.is_standby,
                last_worker=endpoint.last_worker,
                restarts=endpoint.restarts,
                fault=fault,
            )
            self._frontends.order(slot, notice, control)


class _ProcessMonitor(threading.Thread):
    """A thread that runs one worker process, and restarts it with exponential backoff."""

    def __init__(
        self,
        fleet: Fleet,
        endpoint: WorkerEndpoint,
        config: WorkerConfig,
        timeout: float,
        announce: Callable[[socket.socket | None, str], None],
    ) -> None:
        super().__init__(name="monitor", daemon=True)
        self._announce = announce
        self.endpoint = endpoint
        self._fleet = fleet
        self._config = config
        self._timeout = timeout
        self._first: SimpleQueue[StartupReply] = SimpleQueue()
        self._has_reported = False

    def first_start(self, stop: threading.Event) -> StartupReply:
        """Waits for the first process to be ready, or raises the error that stopped it."""
        while not stop.is_set():
            with suppress(Empty):
                if (reply := self._first.get(timeout=_POLL_SECONDS)).error:
                    raise Unavailable(reply.error, reply.reason)
                return reply
        return StartupReply()

    def run(self) -> None:
        delay = _FIRST_DELAY_SECONDS
        while not self.endpoint.is_closed:
            try:
                if self._run_once() > _SETTLED_SECONDS:
                    delay = _FIRST_DELAY_SECONDS
            except Exception as error:  # whatever it is, `first_start` is waiting for the outcome
                self._report_start(
                    StartupReply(error=f"cannot start a worker: {error}", reason="SERVICE_DID_NOT_START")
                )
            self._fleet.end_round(self.endpoint, math.inf)
            until, delay = time.monotonic() + delay, min(2 * delay, _LONGEST_DELAY_SECONDS)
            while not self.endpoint.is_closed and time.monotonic() < until:
                self.endpoint.pause(until - time.monotonic())

    def _run_once(self) -> float:
        """Runs one process to its end, and returns for how many seconds it served."""
        control, far = socket.socketpair()
        command = [sys.executable, "-P", "-m", "proofmill_server.launch.supervised"]
        with control:
            with far:  # in a session of its own, since Ctrl-C is for the scheduler to handle
                process = subprocess.Popen(command, stdin=far.fileno(), start_new_session=True)
            reply = StartupReply()
            try:
                send_line(control, self._config)
                reply, started = self._await_reply(control, process), time.monotonic()
                if not reply.device:
                    self._report_start(reply)
                    return 0
                self.endpoint.device = "fallback" if self.endpoint.is_standby else reply.device
                self._announce(control, "")
                with closing(ConduitLink(control)) as link:
                    cause = watch(self._fleet, self.endpoint, link, self._timeout, lambda: self._report_start(reply))
                self._announce(None, str(cause) if cause.reason == "DEVICE_FAULT" else "")
                self._report_start(
                    StartupReply(error="the worker ended at once", reason="SERVICE_DID_NOT_START"), quietly=True
                )
                return time.monotonic() - started
            finally:
                control.shutdown(socket.SHUT_RDWR)  # which closing would not do while frontends have copies
                self._end(process, _STOP_SECONDS if self.endpoint.is_closed and reply.device else _POLL_SECONDS)

    def _await_reply(self, control: socket.socket, process: "subprocess.Popen[bytes]") -> StartupReply:
        control.settimeout(_POLL_SECONDS)
        while not self.endpoint.is_closed:
            with suppress(TimeoutError):
                control.recv(1, socket.MSG_PEEK)
                control.settimeout(None)
                if line := receive_line(control):
                    return StartupReply.model_validate_json(line)
                return StartupReply(
                    error=f"the worker ended with status {process.wait()}", reason="SERVICE_DID_NOT_START"
                )
        return StartupReply()

    def _end(self, process: "subprocess.Popen[bytes]", grace_seconds: float) -> None:
        if self.endpoint.is_closed:
            process.send_signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace_seconds)
        process.kill()
        process.wait()
        Path(f"{self._config.socket}.fd").unlink(missing_ok=True)

    def _report_start(self, reply: StartupReply, *, quietly: bool = False) -> None:
        """Passes the first start's outcome to `first_start`, and logs a failure that nobody else will report."""
        if reply.error and not quietly and (self._has_reported or self._config.given["fallback"] != "none"):
            logger.error("%s cannot start: %s", self.endpoint.device, reply.error)
        if not self._has_reported:
            self._has_reported = True
            self._first.put(reply)
