"""The gRPC server, which passes calls to a dispatcher, serves health and reflection, and offers the call port."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, cast
from urllib.parse import quote

import grpc

from proofmill.v1.jobs_pb2 import GetJobResponse
from proofmill.wire import status
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.config import Settings
from proofmill_server.rpc import sockets
from proofmill_server.rpc.api import METHODS, Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.call_port import CallListener, CallPort
from proofmill_server.rpc.connections import Connections
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.reception import Reception
from proofmill_server.rpc.standard_services import MAX_OPEN_CALLS, Health, Reflection, received
from proofmill_server.rpc.threads import CallThreads
from proofmill_server.security.guard import Guard

_SPARE_THREADS = 2 * MAX_OPEN_CALLS + 16  # for health, reflection and refusals
# A client gets this long after an answer to begin reading the results that it names.
_LINGER_SECONDS = 1.5
_ANSWER_SECONDS = 2
_POLL_SECONDS = 0.02
_NEVER_MS = 2**31 - 1
_BUSY = "busy"
"""The topic under which a frontend says that it has not come to rest since it was told to stop."""

_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Clients ping to notice a service that has stopped; by default gRPC would disconnect them for it.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    # gRPC sends pings and settings to size its windows. On a slow link their acknowledgements queue behind data, and
    # by default a late one ends the connection. A call that really stalls is ended by PROOFMILL_STALL_SECONDS.
    ("grpc.http2.ping_timeout_ms", _NEVER_MS),
    ("grpc.http2.settings_timeout", _NEVER_MS),
    ("grpc.keepalive_timeout_ms", 300_000),  # also how long TCP waits for a full window to open
]


class Port(Protocol):
    """Another way in to the same calls, which starts and stops with the gRPC server."""

    def start(self) -> None: ...

    def stop_listening(self) -> None: ...

    def hang_up(self) -> None: ...


class Addresses(NamedTuple):
    """The gRPC targets at which a service listens."""

    tcp: str | None
    unix: str

    def __str__(self) -> str:
        return " and ".join(filter(None, self))


def unix_target(path: Path) -> str:
    return f"unix:{quote(str(path))}"


def _server(threads: CallThreads, *, shares_port: bool) -> grpc.Server:
    """Makes a gRPC server. By default one would share its port with any other service that asks for it, silently."""
    return grpc.server(cast(ThreadPoolExecutor, threads), options=[*_OPTIONS, ("grpc.so_reuseport", int(shares_port))])


def _job_in(response: Bytes) -> bytes:
    return GetJobResponse.FromString(bytes(response)).job.SerializeToString()


def _nothing(response: Bytes) -> bytes:
    return b""


class GrpcFront:
    """A gRPC server for a dispatcher. It binds its addresses when it is made, and answers once it is started."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        settings: Settings,
        socket: Path | None,
        guard: Guard,
        call_listener: CallListener | None,
        *,
        may_hold_results: Callable[[], bool] = lambda: True,
        open_port: Callable[[Reception], Port] | None = None,
    ) -> None:
        self._may_hold_results = may_hold_results
        self._stall_seconds = settings.stall_seconds
        self._reception = Reception(dispatcher, guard)
        self._dispatcher = dispatcher
        self._gate = self._reception.gate
        self._call_port = call_listener and CallPort(call_listener, guard.server_context(), self._reception)
        self._ports: list[Port] = [*filter(None, [self._call_port, open_port and open_port(self._reception)])]
        self._threads = CallThreads(sum(dispatcher.limits.places.values()) + _SPARE_THREADS)
        server = _server(self._threads, shares_port=dispatcher.board.is_shared)
        services = dict.fromkeys(route.method.descriptor.containing_service for route in dispatcher.routes.values())
        for service in services:
            handlers = {
                m.name: self._handler(dispatcher.routes[f"{service.name}/{m.name}"].method) for m in service.methods
            }
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
        if "Jobs/GetJob" in dispatcher.routes:
            server.add_generic_rpc_handlers([self._long_running_operations()])
        names = [service.full_name for service in services]
        self._health = Health(names)
        self._health.add_to(server)
        Reflection(names, self._calling).add_to(server)

        tcp, port = None, None
        if settings.listen != "none":
            port = sockets.listen(server, settings.listen, guard.server_credentials())
            tcp = f"{settings.listen.rpartition(':')[0]}:{port}"
        self.addresses = Addresses(tcp, unix_target(socket) if socket else "")
        if socket:
            sockets.listen(server, self.addresses.unix)
        self._connections = Connections(port, socket)

        self._servers = [server]
        if settings.health != "none":  # for Kubernetes' gRPC probes, which cannot use TLS
            probed = _server(CallThreads(_SPARE_THREADS), shares_port=False)
            self._servers.append(probed)
            self._health.add_to(probed)
            sockets.listen(probed, settings.health)

    def start(self) -> None:
        self._dispatcher.board.post(_BUSY, True)
        for server in self._servers:
            server.start()
        for port in self._ports:
            port.start()

    def tidy(self) -> None:
        """Ends the connections that have long been idle. It must be called now and then."""
        if self._call_port:
            self._call_port.connections.hang_up_on_idle(self._stall_seconds)

    def report_unhealthy(self) -> None:
        self._health.report_unhealthy()

    def stop(self, grace_seconds: float, hand_over_after: float = math.inf) -> None:
        """Refuses new work, and gives accepted work `grace_seconds` to finish, with the calls that it still needs.

        Clients stay connected meanwhile. If work is left after `hand_over_after` seconds, they are told to connect
        anew, which leads them to another replica, and only the calls in flight go on here.
        """
        deadline = time.monotonic() + grace_seconds
        self.report_unhealthy()
        self._gate.drain()
        if self._await_quiet(min(grace_seconds, hand_over_after)) or grace_seconds <= hand_over_after:
            self._connections.stop_listening()
        else:
            self._servers[0].stop(grace_seconds + 2 * _ANSWER_SECONDS)
        for port in self._ports:
            port.stop_listening()
        self._gate.close(deadline - time.monotonic(), _ANSWER_SECONDS)
        self._connections.hang_up(_ANSWER_SECONDS)
        for port in self._ports:
            port.hang_up()
        for server in self._servers:
            server.stop(None).wait()
        self._threads.shutdown()

    def _await_quiet(self, seconds: float) -> bool:
        """Returns whether, within that time, all work has ended and no client may still come for a result.

        Frontends wait for each other, since one call may use connections to several.
        """
        deadline, board = time.monotonic() + seconds, self._dispatcher.board
        while True:
            board.post(_BUSY, is_busy := self._is_busy())
            if not is_busy and not board.read(_BUSY):
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)

    def _is_busy(self) -> bool:
        quiet = self._gate.quiet_seconds()
        return not quiet or (quiet < _LINGER_SECONDS and self._may_hold_results() and self._has_clients())

    def _has_clients(self) -> bool:
        return bool(self._call_port and self._call_port.connections.all()) or self._connections.any_open()

    def _long_running_operations(self) -> grpc.GenericRpcHandler:
        """Returns the handlers of AIP-151's standard service, whose messages are those of Jobs, less a wrapper."""
        handlers = {}
        for verb, unwrap in {"Get": _job_in, "Wait": _job_in, "Cancel": _nothing, "Delete": _nothing}.items():
            handlers[f"{verb}Operation"] = self._handler(METHODS[f"Jobs/{verb}Job"], unwrap)
        handlers["ListOperations"] = self._handler(METHODS["Jobs/ListJobs"])
        return grpc.method_handlers_generic_handler("google.longrunning.Operations", handlers)

    def _handler(
        self, method: Method, finish: Callable[[Bytes], bytes] = bytes
    ) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Returns gRPC's handler for a method, which sends what `finish` makes of a unary response.

        Every method is registered as client-streaming, so that a call is admitted before gRPC buffers its request.
        """

        def respond(messages: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            with self._calling(method.name, context) as call:
                response = finish(self._dispatcher.respond(method, received(messages), call))
            if self._call_port:
                context.set_trailing_metadata(((status.CALL_PORT_KEY, self._call_port.offer),))
            return response

        def stream(messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._calling(method.name, context) as call:
                yield from map(bytes, self._dispatcher.stream(method, received(messages), call))

        if method.descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.stream_unary_rpc_method_handler(respond)

    @contextmanager
    def _calling(self, method: str, context: grpc.ServicerContext) -> Iterator[Call]:
        call = Call(CallBudget(deadline=time.monotonic() + context.time_remaining()), context.peer, context.cancel)
        if not context.add_callback(call.cancel):
            call.cancel()
        try:
            self._reception.identify(method, dict(context.invocation_metadata()), call)
            self._reception.enter(method, call)
            # gRPC calls back once the answer is on the wire, which is later than the handler's return.
            if not context.add_callback(partial(self._gate.leave, call)):
                self._gate.leave(call)
            yield call
        except Exception as cause:
            error = self._reception.error_for(cause, call)
            context.set_trailing_metadata(status.to_trailers(error))
            context.abort(error.code, str(error))
