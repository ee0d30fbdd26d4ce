"""A worker process from its start, through serving and draining, to its stop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from proofmill_server.core.config import Settings
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.process import lifecycle
from proofmill_server.process.confinement import Confinement
from proofmill_server.resources.device import Device, WorkerIndex
from proofmill_server.resources.shared_memory import SharedMemory
from proofmill_server.rpc import sockets
from proofmill_server.rpc.api import Traffic
from proofmill_server.rpc.call_port import CallListener
from proofmill_server.rpc.dispatcher import Dispatcher, Limits
from proofmill_server.rpc.frontends import frontend_count
from proofmill_server.rpc.grpc_front import Addresses, GrpcFront, unix_target
from proofmill_server.security.guard import Guard
from proofmill_server.telemetry import metrics
from proofmill_server.worker.jobs.runner import JobRunner
from proofmill_server.worker.metrics import collect
from proofmill_server.worker.relayed_front import RelayedFront
from proofmill_server.worker.services.cluster import ClusterServicer
from proofmill_server.worker.services.data import DataServicer
from proofmill_server.worker.services.devices import DevicesServicer
from proofmill_server.worker.services.jobs import JobsServicer
from proofmill_server.worker.serving import serve_operation
from proofmill_server.worker.state import Worker
from proofmill_server.worker.transfer.port import TransferPort
from proofmill_server.worker.workload import RETRY_SECONDS, Workload

logger = logging.getLogger(__name__)

_TIDY_SECONDS = 0.1
_FAILING_SECONDS = 0.3
_EXIT_SECONDS = 10
# Long enough for every scheduler to have asked for a report.
_NOTICE_SECONDS = 1.5
# A prover that keeps vectors here may only be between two calls.
_QUIET_SECONDS_WITH_HANDLES = 10


class Front(Protocol):
    """A transport in front of the dispatcher: gRPC, or the conduits of a scheduler or of frontends."""

    def start(self) -> None: ...

    def tidy(self) -> None: ...

    def report_unhealthy(self) -> None: ...

    def stop(self, grace_seconds: float) -> None: ...


def open_guard(settings: Settings) -> Guard:
    return Guard(settings, token_settings=("tokens", "cluster_token"))


def limits_of(settings: Settings) -> Limits:
    calls = settings.max_calls
    places = {
        Traffic.OPERATION: calls,
        Traffic.TRANSFER: max(64, 4 * calls),
        Traffic.BOOKKEEPING: max(64, 2 * calls),
        Traffic.WAIT: 512,
        Traffic.CLUSTER: 64,
    }
    return Limits(places, float("inf"), lambda: RETRY_SECONDS)


def serve(settings: Settings, stop: threading.Event, on_ready: Callable[[Addresses], None]) -> None:
    """Serves gRPC until `stop` is set. Raises the fault if the device fails, since only a new process cures that."""
    with ExitStack() as stack:
        guard = stack.enter_context(closing(open_guard(settings)))
        guard.require_safe_to_listen()
        socket = stack.enter_context(sockets.claim_unix_socket(settings.socket))
        service = stack.enter_context(Service.opened(settings, socket, WorkerIndex()))
        worker = service.worker
        worker.device.roster.own = lambda: guard.tenants
        sources: list[metrics.Source] = [lambda: metrics.labelled(collect(worker), device=worker.device.id)]
        listener = CallListener.open(settings, worker.device.worker_id)
        front: GrpcFront | RelayedFront
        if frontend_count(settings):
            front = stack.enter_context(closing(RelayedFront(service.dispatcher, worker.device, socket, listener)))
            sources.append(front.collect)
        else:
            count = worker.device.handles.count
            front = GrpcFront(
                service.dispatcher, settings, socket, guard, listener, may_hold_results=lambda: count() > 0
            )
        stack.enter_context(metrics.exported(settings.metrics, *sources))
        stack.enter_context(service.transfers_opened(guard))
        front.start()
        logger.info(
            "serving %s, %s (%s) on %s", worker.device.id, worker.device.info.name, guard.protection, front.addresses
        )
        on_ready(front.addresses)
        service.run(front, stop, lambda: time.monotonic() - worker.last_report < 2 * _NOTICE_SECONDS)


class Service:
    """A worker with its dispatcher, whatever the transport."""

    def __init__(self, worker: Worker, shared: SharedMemory, local_address: str) -> None:
        self.worker = worker
        self._shared = shared
        devices = DevicesServicer(worker, lambda: self.dispatcher.taken(Traffic.OPERATION))
        servicers = {
            "Data": DataServicer(worker, shared, local_address),
            "Devices": devices,
            "Jobs": JobsServicer(worker),
            "Cluster": ClusterServicer(worker, devices),
        }
        routes = REGISTRY.routes(servicers, lambda each: partial(serve_operation, worker, each), is_worker=True)
        self.dispatcher = Dispatcher(routes, limits_of(worker.device.settings))

    @classmethod
    @contextmanager
    def opened(cls, settings: Settings, socket: Path, index: WorkerIndex) -> Iterator["Service"]:
        lifecycle.keep_freed_memory()
        lifecycle.raise_descriptor_limit()
        with ExitStack() as stack:
            device = stack.enter_context(Device(settings, index, REGISTRY.kinds))
            # On the CPU backend, a call's own thread runs its kernels.
            confinement = stack.enter_context(closing(Confinement())) if device.info.is_gpu else None
            speed = device.engine.traits.products_per_second
            worker = Worker(device, Workload(speed, lambda: device.fault, confinement), JobRunner(device))
            worker.device.artifacts.start(settings.pin)
            shared = stack.enter_context(
                closing(SharedMemory(worker.device.engine, worker.device.handles, Path(f"{socket}.fd")))
            )
            yield cls(worker, shared, unix_target(socket))

    @contextmanager
    def transfers_opened(self, guard: Guard) -> Iterator[None]:
        """Serves the transfer port for the length of the block, if the settings ask for one."""
        device = self.worker.device
        with ExitStack() as stack:
            if (address := device.settings.transfer_address()) != "none":
                tls = guard.server_context(may_be_mutual=device.settings.transfer_mutual_tls)
                port = TransferPort(address, tls, device, self.dispatcher)
                self.worker.transfer_port = stack.enter_context(closing(port))
                logger.info("%s takes transfers on %s", device.id, port.address)
            yield

    def run(self, front: Front, stop: threading.Event, has_scheduler: Callable[[], bool]) -> None:
        grace = 0.0
        try:
            while not stop.wait(_TIDY_SECONDS):
                self._tidy()
                front.tidy()
            deadline = time.monotonic() + self.worker.device.settings.drain_seconds
            front.report_unhealthy()
            self._drain(deadline, has_scheduler)
            grace = max(0, deadline - time.monotonic())
        finally:
            last_resort = lifecycle.exit_within(grace + _EXIT_SECONDS)
            deadline = time.monotonic() + grace
            front.stop(grace)
            if port := self.worker.transfer_port:
                port.close(deadline - time.monotonic())
            self.worker.jobs.close(max(0, deadline - time.monotonic()))
            if self.worker.device.fault is None:
                last_resort.cancel()

    def _drain(self, deadline: float, has_scheduler: Callable[[], bool]) -> None:
        """Waits until the worker is quiet. Schedulers send nothing new, but calls on what it holds go on."""
        self.worker.is_draining = True
        dispatcher, started = self.dispatcher, time.monotonic()
        while has_scheduler() and time.monotonic() < deadline:
            quiet = _QUIET_SECONDS_WITH_HANDLES if self.worker.device.handles.count() else _NOTICE_SECONDS
            is_busy = dispatcher.taken(Traffic.OPERATION, Traffic.TRANSFER) or any(self.worker.jobs.counts.values())
            if not is_busy and time.monotonic() - max(started, dispatcher.last_busy) > quiet:
                return
            time.sleep(_TIDY_SECONDS)
            self._tidy()

    def _tidy(self) -> None:
        worker = self.worker
        worker.device.find_hang()
        if fault := worker.device.fault:
            logger.error("ending: %s", fault)
            # Calls fail by themselves, and say whether they had started. For those that hang, the reports must speak.
            time.sleep(_FAILING_SECONDS)
            worker.announced_fault = str(fault)
            if self.dispatcher.taken(Traffic.OPERATION):
                time.sleep(_NOTICE_SECONDS)
            raise fault
        worker.device.handles.expire()
        worker.device.roster.tidy()
        worker.device.witnesses.tidy()
        worker.totals.tick()
        if confinement := worker.workload.confinement:
            confinement.tidy()
        self._shared.expire()
        if worker.transfer_port:
            worker.transfer_port.tidy()
        self.dispatcher.hang_up_on_stalled(worker.device.settings.stall_seconds)
