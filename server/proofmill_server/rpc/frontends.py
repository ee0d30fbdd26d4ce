"""The frontends of a service, as its main process sees them.

One interpreter parses and answers only so many calls a second. So a service may start several processes that all listen
on its TCP port, among which the kernel deals the connections.
"""

import logging
import math
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from prometheus_client import Metric

from proofmill import Error, Unavailable
from proofmill.v1.cluster_pb2 import CollectResponse
from proofmill_kernels.devices import host
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.config import Settings
from proofmill_server.process import orders
from proofmill_server.process.board import Board
from proofmill_server.process.orders import FrontendConfig, Order
from proofmill_server.process.supervision import MAX_PACKET_BYTES, StartupReply
from proofmill_server.process.systems import system
from proofmill_server.rpc import sockets
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.call_port import CallListener
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.rpc.grpc_front import Addresses, unix_target
from proofmill_server.telemetry.metrics import Remembered

logger = logging.getLogger(__name__)

_LEAST_CORES = 8
_CORES_EACH = 2
_MOST_BY_DEFAULT = 8
_RESTART_SECONDS = 0.5
_COLLECT_SECONDS = 2
_EXIT_SECONDS = 8


def frontend_count(settings: Settings) -> int:
    """Returns how many frontends a service starts. With none, its main process takes the calls."""
    if settings.listen == "none" or not system.SHARES_PORTS:  # a Unix socket has one listener
        return 0
    if settings.frontends is not None:
        return settings.frontends
    return min(cores // _CORES_EACH, _MOST_BY_DEFAULT) if (cores := host.cores()) >= _LEAST_CORES else 0


class Frontends:
    """Starts the frontends, restarts any that ends, and gives them their orders. They listen only once started."""

    def __init__(
        self,
        role: Literal["scheduler", "worker"],
        settings: Settings,
        unix_socket: Path,
        instance: str,
        call_listener: CallListener | None,
        owner: socket.socket | None = None,
        json_listener: socket.socket | None = None,
    ) -> None:
        count = frontend_count(settings)
        self._reservation = sockets.Reservation(settings.listen)
        self.addresses = Addresses(self._reservation.address, unix_target(unix_socket))
        self.board = Board.create(count)
        self._call_listener = call_listener  # which stays open, for frontends that are yet to start
        self._standing: dict[Hashable, tuple[Order, socket.socket | None]] = {}
        """The orders that are in force, which a frontend that starts anew also gets."""
        self._lock = threading.Lock()
        # The pairs outlive the processes, so the others keep their way to a frontend that is replaced.
        self._pairs = [socket.socketpair() for _ in range(count)]
        self._children = []
        for number, (near, far) in enumerate(self._pairs):
            changes = {"listen": self.addresses.tcp, "health": "none" if number else settings.health}
            config = FrontendConfig(
                role=role,
                given=settings.with_secrets() | changes,
                socket=unix_socket,
                instance=instance,
                call_listener=call_listener and (call_listener.socket.fileno(), call_listener.identity),
                json_listener=json_listener.fileno() if json_listener else None,
                number=number,
                board=self.board.descriptor,
                accepts=far.fileno(),
                siblings=[other.fileno() for other, _ in self._pairs if other is not near],
                owner=owner.fileno() if owner else None,
            )
            self._children.append(_Frontend(config, ConduitLink(near), self.board, self._standing, self._lock))
            self._children[-1].start()

    def start(self) -> None:
        """Returns once all the frontends listen, or raises the error that stopped one."""
        self._reservation.release()
        self.order("start", orders.Start())
        for child in self._children:
            if (reply := child.first_reply.get()).error:
                raise Unavailable(reply.error, reply.reason)

    def order(self, subject: Hashable, order: Order, attached: socket.socket | None = None) -> None:
        """Gives every frontend an order, which replaces the last one on that subject."""
        with self._lock:
            if replaced := self._standing.get(subject, (None, None))[1]:
                replaced.close()
            self._standing[subject] = order, attached and attached.dup()
            for child in self._children:
                child.send(order, attached)

    def tidy(self) -> None:
        """Does nothing, since each frontend tidies for itself."""

    def report_unhealthy(self) -> None:
        self.order("health", orders.ReportUnhealthy())

    def stop(self, grace_seconds: float, hand_over_after: float = math.inf) -> None:
        """Has every frontend do as `GrpcFront.stop` does, and waits for them to exit."""
        deadline = time.monotonic() + grace_seconds + _EXIT_SECONDS
        for child in self._children:
            child.is_last.set()
        after = hand_over_after if math.isfinite(hand_over_after) else None
        self.order("stop", orders.Stop(grace_seconds=grace_seconds, hand_over_after=after))
        for child in self._children:
            child.join(max(0, deadline - time.monotonic()))

    def collect(self) -> Iterator[Metric]:
        """Yields each frontend's part of the metrics of calls."""
        with ThreadPoolExecutor(thread_name_prefix="collect") as threads:
            for families in threads.map(_Frontend.collect, self._children):
                yield from families

    def close(self) -> None:
        for child in self._children:
            child.kill()
        self._reservation.release()
        for each in (*(end for pair in self._pairs for end in pair), *(each for _, each in self._standing.values())):
            if each is not None:
                each.close()


class _Frontend(threading.Thread):
    """A thread that runs one frontend process, and starts another when that ends."""

    def __init__(
        self,
        config: FrontendConfig,
        link: ConduitLink,
        board: Board,
        standing: dict[Hashable, tuple[Order, socket.socket | None]],
        lock: threading.Lock,
    ) -> None:
        super().__init__(name="frontend", daemon=True)
        self.first_reply: SimpleQueue[StartupReply] = SimpleQueue()
        self.is_last = threading.Event()
        """Set once the process is not to be replaced."""
        self._config = config
        self._link = link
        self._board = board
        self._standing = standing
        self._lock = lock
        self._metrics = Remembered()
        self._control: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def send(self, order: Order, attached: socket.socket | None = None) -> None:
        """Sends an order, under the lock. A process that has stopped reading them is replaced."""
        if self._control and self._process:
            try:
                orders.send(self._control, order, attached)
            except OSError:
                self._process.kill()

    def collect(self) -> list[Metric]:
        with suppress(Error):
            call = Call(CallBudget(time.monotonic() + _COLLECT_SECONDS))
            (answer,) = self._link.exchange(METHODS["Cluster/Collect"], iter([b""]), None, call)
            self._metrics.update(CollectResponse.FromString(bytes(answer)).text)
        return self._metrics.families()

    def kill(self) -> None:
        self.is_last.set()
        with self._lock:
            if self._process:
                self._process.kill()
        self.join()

    def run(self) -> None:
        has_started = False
        while not self.is_last.is_set():
            try:
                failure = self._run_once(has_started)
            except OSError as error:
                failure = StartupReply(error=f"cannot start a frontend: {error}", reason="SERVICE_DID_NOT_START")
            if not has_started and failure:
                self.first_reply.put(failure)
                return
            has_started = True
            if failure and not self.is_last.is_set():
                logger.error("frontend %d cannot start: %s", self._config.number, failure.error)
            self.is_last.wait(_RESTART_SECONDS)

    def _run_once(self, has_started: bool) -> StartupReply | None:
        """Runs one process to its end, and returns why it never listened, if it did not."""
        config, (control, far) = self._config, socket.socketpair(type=socket.SOCK_SEQPACKET)
        optional = config.owner, config.json_listener, config.call_listener and config.call_listener[0]
        inherited = [config.board, config.accepts, *config.siblings, *filter(None, optional)]
        command = [sys.executable, "-P", "-m", "proofmill_server.launch.frontend"]
        with control:
            with far, self._lock:  # in a session of its own, since Ctrl-C is for the main process to handle
                if self.is_last.is_set():
                    return None
                process = subprocess.Popen(command, stdin=far.fileno(), pass_fds=inherited, start_new_session=True)
                self._control, self._process = control, process
                self.send(config)
                # It must know the workers before it listens.
                for standing in sorted(self._standing.values(), key=lambda each: each[0].kind != "worker"):
                    self.send(*standing)
            try:
                packet = b""
                with suppress(ConnectionResetError):
                    packet = control.recv(MAX_PACKET_BYTES)
                if not packet:
                    error = f"a frontend ended with status {process.wait()}"
                    return StartupReply(error=error, reason="SERVICE_DID_NOT_START")
                if (reply := StartupReply.model_validate_json(packet)).error:
                    return reply
                if not has_started:
                    self.first_reply.put(reply)
                if (status := process.wait()) and not self.is_last.is_set():
                    logger.warning("frontend %d ended with status %d; starting another", config.number, status)
                return None
            finally:
                with self._lock:
                    self._control = None
                process.kill()
                process.wait()
                self._board.clear(config.number)
                self._metrics.retire()
