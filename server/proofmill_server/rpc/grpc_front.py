"""A dispatcher behind a gRPC server, with health and reflection."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import quote

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from proofmill import Cancelled, Error
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire import status
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_kernels.runtime import Job
from proofmill_server.rpc import sockets
from proofmill_server.rpc.api import FORWARDING_KEY, METHODS, Method
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.failures import public
from proofmill_server.rpc.threads import CallThreads

_SPARE_THREADS = 16  # for health checks and refusals

_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second service binds the same port, silently
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Clients ping to notice a service that has stopped; by default that would be punished.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
]


class Addresses(NamedTuple):
    """gRPC targets."""

    tcp: str | None
    unix: str

    def __str__(self) -> str:
        return " and ".join(filter(None, self))


def unix_target(path: Path) -> str:
    return f"unix:{quote(str(path))}"


class GrpcFront:
    """It has its addresses from the start, and answers once it is started."""

    def __init__(
        self, dispatcher: Dispatcher, services: Sequence[ServiceDescriptor], listen: str, socket: Path
    ) -> None:
        self._dispatcher = dispatcher
        self._takes_forwarding = "Cluster/Report" in dispatcher.handlers
        self._threads = CallThreads(sum(dispatcher.limits.places.values()) + _SPARE_THREADS)
        self._server = server = grpc.server(cast(ThreadPoolExecutor, self._threads), options=_OPTIONS)
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        for service in services:
            handlers = {m.name: self._handler(METHODS[f"{service.name}/{m.name}"]) for m in service.methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
            self._health.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        names = [service.full_name for service in services]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

        tcp = None if listen == "none" else f"{listen.rpartition(':')[0]}:{sockets.listen(server, listen)}"
        self.addresses = Addresses(tcp, unix_target(socket))
        sockets.listen(server, self.addresses.unix)

    def start(self) -> None:
        self._server.start()

    def report_unhealthy(self) -> None:
        self._health.enter_graceful_shutdown()

    def stop(self, grace_seconds: float) -> None:
        """Takes no more calls, and cancels those that are not done in time."""
        self.report_unhealthy()
        self._server.stop(grace_seconds).wait()
        self._threads.shutdown()

    def _handler(self, method: Method) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Every method is registered as taking a stream, so that it is admitted before gRPC buffers its request."""

        def respond(messages: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            with self._calling(context) as call:
                return bytes(self._dispatcher.respond(method, _received(messages), call))

        def stream(messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._calling(context) as call:
                yield from map(bytes, self._dispatcher.stream(method, _received(messages), call))

        if method.descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.stream_unary_rpc_method_handler(respond)

    @contextmanager
    def _calling(self, context: grpc.ServicerContext) -> Iterator[Call]:
        call = Call(Job(deadline=time.monotonic() + context.time_remaining()), context.peer, context.cancel)
        if not context.add_callback(call.cancel):
            call.cancel()
        try:
            self._read_metadata(dict(context.invocation_metadata()), call)
            yield call
        except Exception as cause:
            error: Error = public(cause)
            context.set_trailing_metadata(status.to_trailers(error))
            context.abort(error.code, str(error))

    def _read_metadata(self, metadata: dict[str, str | bytes], call: Call) -> None:
        call.device_faults = int(metadata.get(status.DEVICE_FAULTS_KEY, "0") != "0")
        if self._takes_forwarding and isinstance(forwarding := metadata.get(FORWARDING_KEY), bytes):
            call.forwarded(Forwarding.FromString(forwarding))


def _received(messages: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from messages
    except grpc.RpcError:
        raise Cancelled("the client went away") from None
