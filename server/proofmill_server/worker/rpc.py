"""Between gRPC and the servicers: admission, deadlines, cancellation and errors, written once for every method."""

import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from proofmill import Cancelled, InvalidInput, ResourceExhausted
from proofmill.wire import status
from proofmill_kernels.runtime import Job
from proofmill_server.worker.call import Call
from proofmill_server.worker.failures import public

F = TypeVar("F", bound=Callable[..., Any])

_SPARE_THREADS = 16  # for health checks and refusals


class Traffic(Enum):
    """Each kind has places of its own, so that operations never crowd out the bytes that they wait for."""

    OPERATION = "operations"
    TRANSFER = "transfers"
    BOOKKEEPING = "small requests"


def admitted_as(traffic: Traffic) -> Callable[[F], F]:
    """A servicer's method that is not marked counts as an operation."""

    def mark(method: F) -> F:
        method.__dict__["traffic"] = traffic
        return method

    return mark


class Dispatcher:
    """A servicer has a method `get_artifact(request, call)` for the RPC GetArtifact. Streams reach it as raw bytes."""

    def __init__(self, max_calls: int) -> None:
        self._places = {
            Traffic.OPERATION: max_calls,
            Traffic.TRANSFER: 4 * max_calls,
            Traffic.BOOKKEEPING: max(64, max_calls),
        }
        self._taken: Counter[Traffic] = Counter()
        self._calls: set[Call] = set()
        self._lock = threading.Lock()

    @property
    def threads(self) -> int:
        return sum(self._places.values()) + _SPARE_THREADS

    def register(self, server: grpc.Server, service: ServiceDescriptor, servicer: object) -> None:
        handlers = {method.name: self._handler(method, servicer) for method in service.methods}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])

    def hang_up_on_stalled(self, seconds: float) -> None:
        with self._lock:
            stalled = [call for call in self._calls if call.has_waited(seconds)]
        for call in stalled:
            call.hang_up()

    def _handler(self, method: MethodDescriptor, servicer: object) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Every method is registered as taking a stream, so that it is admitted before gRPC buffers its request."""
        serve = getattr(servicer, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())
        traffic = getattr(serve, "traffic", Traffic.OPERATION)
        parse = GetMessageClass(method.input_type).FromString

        def request(messages: Iterator[bytes], call: Call) -> Any:
            received = _received(messages, call)
            if method.client_streaming:
                return received
            if (message := next(received, None)) is None:
                raise InvalidInput("the call ended without a request", "MALFORMED_REQUEST")
            return parse(message)

        def respond(messages: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            with self._serving(context, traffic) as call:
                response: bytes = serve(request(messages, call), call).SerializeToString()
            return response

        def stream(messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._serving(context, traffic) as call:
                for message in serve(request(messages, call), call):
                    call.waiting_since = time.monotonic()
                    yield message
                    call.waiting_since = None

        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.stream_unary_rpc_method_handler(respond)

    @contextmanager
    def _serving(self, context: grpc.ServicerContext, traffic: Traffic) -> Iterator[Call]:
        call = Call(Job(deadline=time.monotonic() + context.time_remaining()), context.peer, context.cancel)
        if not context.add_callback(call.job.cancel):
            call.job.cancel()
        try:
            with self._place(traffic, call), call.holds:
                yield call
        except Exception as cause:
            error = public(cause)
            context.set_trailing_metadata(status.to_trailers(error))
            context.abort(error.code, str(error))

    @contextmanager
    def _place(self, traffic: Traffic, call: Call) -> Iterator[None]:
        with self._lock:
            if self._taken[traffic] == self._places[traffic]:
                raise ResourceExhausted(
                    f"the worker is at its limit of {self._places[traffic]} {traffic.value} at once; try again",
                    "OVERLOADED",
                )
            self._taken[traffic] += 1
            self._calls.add(call)
        try:
            yield
        finally:
            with self._lock:
                self._taken[traffic] -= 1
                self._calls.remove(call)


def _received(messages: Iterator[bytes], call: Call) -> Iterator[bytes]:
    while True:
        call.waiting_since = time.monotonic()
        try:
            message = next(messages, None)
        except grpc.RpcError:
            raise Cancelled("the client went away") from None
        call.waiting_since = None
        if message is None:
            return
        yield message
