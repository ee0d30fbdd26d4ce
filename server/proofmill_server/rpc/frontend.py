"""The life of a frontend process, whether it takes calls for a scheduler or for a worker."""

import math
import os
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from queue import Empty, SimpleQueue

from prometheus_client import Metric

from proofmill.v1.cluster_pb2 import CollectResponse
from proofmill_server.core.config import Settings
from proofmill_server.process import orders
from proofmill_server.process.board import Board
from proofmill_server.process.orders import FrontendConfig, Order, WorkerNotice
from proofmill_server.process.supervision import StartupReply, send_line, settings_from
from proofmill_server.rpc.api import METHODS, Access, Traffic
from proofmill_server.rpc.call_port import CallListener
from proofmill_server.rpc.conduit_front import ConduitFront
from proofmill_server.rpc.dispatcher import Dispatcher, Handler, Limits, Route
from proofmill_server.rpc.grpc_front import GrpcFront, Port
from proofmill_server.rpc.reception import Reception
from proofmill_server.security.guard import Guard
from proofmill_server.telemetry import metrics

_TIDY_SECONDS = 0.25
_QUESTIONS_AT_ONCE = 1024


class Frontend:
    """A frontend's side of its control socket and its conduits."""

    def __init__(self, control: socket.socket, config: FrontendConfig) -> None:
        self.config = config
        self.settings: Settings = settings_from(config.given)
        self.board = Board(config.board, config.number)
        self.on_notice: Callable[[WorkerNotice, socket.socket | None], None] = lambda notice, attached: None
        self._control = control
        self._orders: SimpleQueue[Order] = SimpleQueue()

    def answer(self, collect: Callable[[], Iterable[Metric]], others: Mapping[str, Handler]) -> None:
        """Begins to answer the service's other processes: with its part of the metrics, and by `others`."""
        handlers = {"Cluster/Collect": lambda request, call: CollectResponse(text=metrics.as_text(collect)), **others}
        routes = {name: Route(METHODS[name], Access.COMPUTE, Traffic.CLUSTER, each) for name, each in handlers.items()}
        dispatcher = Dispatcher(routes, Limits({Traffic.CLUSTER: _QUESTIONS_AT_ONCE}, math.inf, float))
        ConduitFront(dispatcher, socket.socket(fileno=self.config.accepts)).start()

    def serve(
        self,
        dispatcher: Dispatcher,
        guard: Guard,
        prepare: Callable[[], None] = lambda: None,
        open_port: Callable[[Reception], Port] | None = None,
    ) -> None:
        """Follows the main process's orders until it is told to stop. `prepare` runs just before it listens."""
        threading.Thread(target=self._read_orders, name="orders", daemon=True).start()
        while not isinstance(self._orders.get(), orders.Start):
            pass
        prepare()
        config, inherited = self.config, self.config.call_listener
        listener = inherited and CallListener(socket.socket(fileno=inherited[0]), inherited[1])
        unix_socket = None if config.number else config.socket
        front = GrpcFront(dispatcher, self.settings, unix_socket, guard, listener, open_port=open_port)
        front.start()
        send_line(self._control, StartupReply())
        while True:
            try:
                order = self._orders.get(timeout=_TIDY_SECONDS)
            except Empty:
                dispatcher.hang_up_on_stalled(self.settings.stall_seconds)
                front.tidy()
                continue
            if isinstance(order, orders.Stop):
                front.stop(order.grace_seconds, math.inf if order.hand_over_after is None else order.hand_over_after)
                return
            front.report_unhealthy()

    def _read_orders(self) -> None:
        """Passes on notices at once, since a worker may be replaced while the frontend drains."""
        while True:
            order, attached = orders.receive(self._control)
            if order is None:
                os._exit(1)
            elif isinstance(order, WorkerNotice):
                self.on_notice(order, attached)
            else:
                self._orders.put(order)
