"""A scheduler's main process from its start, where it finds or starts its workers, to its stop."""

import hashlib
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from proofmill import InvalidInput
from proofmill_server.core.config import Settings
from proofmill_server.process import lifecycle
from proofmill_server.process.board import Board
from proofmill_server.rpc import sockets
from proofmill_server.rpc.call_port import CallListener
from proofmill_server.rpc.frontends import Frontends, frontend_count
from proofmill_server.rpc.grpc_front import Addresses, GrpcFront
from proofmill_server.rpc.http_server import listen
from proofmill_server.scheduler.assembly import Scheduler, json_port, open_guard
from proofmill_server.scheduler.fleet.supervisor import Supervisor
from proofmill_server.scheduler.metrics import collect
from proofmill_server.telemetry import metrics

logger = logging.getLogger(__name__)

_TIDY_SECONDS = 0.25
# Well within the minute for which clients try again, since their tries come back here until they are sent away.
_HAND_OVER_SECONDS = 10


def serve(
    settings: Settings, stop: threading.Event, on_ready: Callable[[Addresses], None], *, with_devices: bool
) -> None:
    """Serves until `stop` is set. `with_devices` starts a worker for each device of this host."""
    if not with_devices and not settings.worker_addresses:
        message = (
            "a scheduler needs workers: name them with --worker-addresses or PROOFMILL_WORKER_ADDRESSES, or run `serve`"
        )
        raise InvalidInput(message, "INVALID_SETTING")
    lifecycle.keep_freed_memory()
    lifecycle.raise_descriptor_limit()
    with ExitStack() as stack:
        guard = stack.enter_context(closing(open_guard(settings)))
        guard.require_safe_to_listen()
        guard.require_safe_to_call_workers()
        socket, instance = stack.enter_context(sockets.claim_unix_socket(settings.socket)), secrets.token_hex(6)
        # Replicas behind one address are as good as each other, so their call ports answer to one id.
        identity = (
            instance if with_devices else hashlib.sha256(str(settings.worker_addresses).encode()).hexdigest()[:12]
        )
        frontends, listener = None, CallListener.open(settings, identity)
        http = None if settings.http == "none" else stack.enter_context(listen(settings.http, "PROOFMILL_HTTP"))
        if frontend_count(settings):
            frontends = Frontends("scheduler", settings, socket, instance, listener, json_listener=http)
            stack.callback(frontends.close)
        scheduler = Scheduler(settings, guard, socket, instance, frontends.board if frontends else Board())
        front = frontends or GrpcFront(
            scheduler.dispatcher, settings, socket, guard, listener, open_port=json_port(http, settings, guard)
        )
        sources: list[metrics.Source] = [partial(collect, scheduler), frontends.collect if frontends else tuple]
        stack.enter_context(metrics.exported(settings.metrics, *sources))

        supervisor = stack.enter_context(closing(Supervisor(scheduler.fleet, settings, socket, frontends)))
        scheduler.discover_workers(stack)
        if with_devices:
            supervisor.start_devices(stop)
        if settings.fallback == "cpu":
            supervisor.start_standby(stop)

        draining = stack.enter_context(ExitStack())  # which ends after the front has stopped
        front.start()
        # Another replica can reach results on remote workers, but not on those that end with this process.
        stack.callback(front.stop, settings.drain_seconds, math.inf if with_devices else _HAND_OVER_SECONDS)
        if http:
            logger.info("the JSON API is on %s:%d", settings.http.rpartition(":")[0], http.getsockname()[1])
        logger.info("serving (%s) on %s", guard.protection, front.addresses)
        on_ready(front.addresses)
        while not stop.wait(_TIDY_SECONDS):
            scheduler.dispatcher.hang_up_on_stalled(settings.stall_seconds)
            front.tidy()
        draining.callback(supervisor.await_idle, time.monotonic() + settings.drain_seconds)
