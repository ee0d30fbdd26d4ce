"""A worker's life: listen, serve, tidy up, stop."""

import ctypes
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from proofmill.v1 import data_pb2, devices_pb2, field_ops_pb2, groth16_pb2, msm_pb2, pairing_pb2
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_server.config import Settings
from proofmill_server.worker import sockets
from proofmill_server.worker.call import DEFAULT_TENANT
from proofmill_server.worker.rpc import Dispatcher
from proofmill_server.worker.services.data import DataServicer
from proofmill_server.worker.services.devices import DevicesServicer
from proofmill_server.worker.services.field_ops import FieldOpsServicer
from proofmill_server.worker.services.groth16 import Groth16Servicer
from proofmill_server.worker.services.msm import MsmServicer
from proofmill_server.worker.services.pairing import PairingServicer
from proofmill_server.worker.shared_memory import SharedMemory
from proofmill_server.worker.state import Worker

logger = logging.getLogger(__name__)

_TIDY_SECONDS = 0.25
_GRACE_SECONDS = 10

_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second service binds the same port, silently
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Clients ping to notice a worker that has stopped; by default that would be punished.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
]


class Addresses(NamedTuple):
    """gRPC targets."""

    tcp: str | None
    unix: str


def serve(settings: Settings, stop: threading.Event, on_ready: Callable[[Addresses], None]) -> None:
    """Serves until `stop` is set. Raises the fault if the device fails, since only a new process cures that."""
    _keep_freed_memory()
    with ExitStack() as stack:
        socket_path = stack.enter_context(sockets.claim_unix_socket(settings.socket))
        unix = f"unix:{quote(str(socket_path))}"
        worker = stack.enter_context(Worker(settings))
        worker.artifacts.store(DEFAULT_TENANT)
        shared = stack.enter_context(closing(SharedMemory(worker.engine, worker.handles, Path(f"{socket_path}.fd"))))

        dispatcher = Dispatcher(settings.max_calls)
        threads = stack.enter_context(ThreadPoolExecutor(dispatcher.threads, thread_name_prefix="call"))
        server = grpc.server(threads, options=_OPTIONS)
        checks = _add_services(server, dispatcher, worker, DataServicer(worker, shared, unix))
        tcp = None
        if settings.listen != "none":
            tcp = f"{settings.listen.rpartition(':')[0]}:{sockets.listen(server, settings.listen)}"
        sockets.listen(server, unix)

        server.start()
        stack.callback(lambda: server.stop(_GRACE_SECONDS).wait())
        stack.callback(checks.enter_graceful_shutdown)
        logger.info(
            "serving %s (%s) on %s", worker.info.label, worker.info.name, " and ".join(filter(None, (tcp, unix)))
        )
        on_ready(Addresses(tcp, unix))

        while not stop.wait(_TIDY_SECONDS):
            if worker.engine.fault:
                raise worker.engine.fault
            worker.handles.expire()
            shared.expire()
            dispatcher.hang_up_on_stalled(settings.stall_seconds)


def _add_services(
    server: grpc.Server, dispatcher: Dispatcher, worker: Worker, data: DataServicer
) -> health.HealthServicer:
    servicers = {
        data_pb2.DESCRIPTOR.services_by_name["Data"]: data,
        field_ops_pb2.DESCRIPTOR.services_by_name["FieldOps"]: FieldOpsServicer(worker),
        msm_pb2.DESCRIPTOR.services_by_name["Msm"]: MsmServicer(worker),
        pairing_pb2.DESCRIPTOR.services_by_name["Pairing"]: PairingServicer(worker),
        groth16_pb2.DESCRIPTOR.services_by_name["Groth16"]: Groth16Servicer(worker),
        devices_pb2.DESCRIPTOR.services_by_name["Devices"]: DevicesServicer(worker),
    }
    checks = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for service, servicer in servicers.items():
        dispatcher.register(server, service, servicer)
        checks.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
    names = [service.full_name for service in servicers]
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    return checks


def _keep_freed_memory() -> None:
    """By default glibc maps fresh pages for each chunk that gRPC receives, and faulting them in halves the rate."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError):
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 16 << 20)
        libc.mallopt(trim_threshold, 64 << 20)
