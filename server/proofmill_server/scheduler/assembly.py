"""The parts of a scheduler that each of its processes has, put together."""

import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from proofmill_server.core.config import Settings
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.process.board import Board
from proofmill_server.rpc.api import Traffic
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.rpc.dispatcher import Dispatcher, Limits
from proofmill_server.rpc.grpc_front import Port, unix_target
from proofmill_server.rpc.reception import Reception
from proofmill_server.scheduler.fleet.discovery import Discovery
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.relay.data import DataRelay
from proofmill_server.scheduler.relay.devices import FleetDevices
from proofmill_server.scheduler.relay.jobs import JobsRelay
from proofmill_server.scheduler.routing.assignment import Assigner, Constraints
from proofmill_server.scheduler.routing.retry import Retrier
from proofmill_server.scheduler.routing.router import Router
from proofmill_server.security.guard import Guard

_TRANSFERS = 256
_SMALL_REQUESTS = 256
_WAITS = 512
_RETRY_SECONDS = (0.05, 5.0)


def open_guard(settings: Settings) -> Guard:
    return Guard(settings, token_settings=("tokens",), outgoing_token="cluster_token")


def json_port(listener: socket.socket | None, settings: Settings, guard: Guard) -> Callable[[Reception], Port] | None:
    """Returns what opens the JSON API on a socket, if there is one. Its libraries are imported only then."""
    if listener is None:
        return None
    from proofmill_server.operations.endpoints import ENDPOINTS
    from proofmill_server.rpc.json_api.port import JsonPort

    return partial(JsonPort, ENDPOINTS, listener, settings, guard)


class Scheduler:
    """A view of the workers, the queue for them, and the dispatcher of the calls that this process takes."""

    def __init__(
        self,
        settings: Settings,
        guard: Guard,
        unix_socket: Path,
        instance: str,
        board: Board,
        siblings: Sequence[ConduitLink] = (),
    ) -> None:
        self._settings = settings
        self._guard = guard
        self.fleet = fleet = Fleet(lambda: guard.tenants, board)
        self.assigner = assigner = Assigner(fleet)
        self.devices = FleetDevices(fleet, assigner, lambda: self.dispatcher.request_bytes, siblings)
        retrier = Retrier(fleet, assigner, REGISTRY.kinds)
        router = Router(fleet, assigner, retrier, REGISTRY.operations)
        servicers = {
            "Data": DataRelay(fleet, retrier, instance, unix_target(unix_socket)),
            "Devices": self.devices,
            "Jobs": JobsRelay(fleet, retrier, router),
        }
        routes = REGISTRY.routes(servicers, lambda operation: partial(router.route, operation), is_worker=False)
        # A buffer is admitted as its operation will be, so that a caller waits for a worker before it takes its memory.
        routes["Data/Allocate"] = routes["Data/Allocate"]._replace(traffic=Traffic.OPERATION)
        places = {
            Traffic.OPERATION: settings.max_queued_calls,
            Traffic.TRANSFER: _TRANSFERS,
            Traffic.BOOKKEEPING: _SMALL_REQUESTS,
            Traffic.WAIT: _WAITS,
        }
        limits = Limits(places, settings.max_queued_bytes, self._retry_seconds)
        self.dispatcher: Dispatcher = Dispatcher(routes, limits, board)

    def discover_workers(self, stack: ExitStack) -> None:
        """Looks for the workers on other hosts, until the stack closes."""
        if addresses := self._settings.worker_addresses:
            timeout = self._settings.worker_timeout_seconds
            stack.enter_context(closing(Discovery(self.fleet, addresses, timeout, self._guard)))

    def _retry_seconds(self) -> float:
        """Returns the time in which a quarter of the queue should have gone."""
        seconds = sum(self.assigner.queued_seconds()) / 4 / max(1, len(self.assigner.eligible(Constraints())))
        return min(max(seconds, _RETRY_SECONDS[0]), _RETRY_SECONDS[1])
