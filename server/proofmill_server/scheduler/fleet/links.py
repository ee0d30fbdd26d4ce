"""The scheduler's two transports to a worker: gRPC to a remote one, and conduits to a child process."""

import socket
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import grpc

from proofmill import DeadlineExceeded, Error, Unauthenticated, Unavailable
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire import status
from proofmill.wire.limits import MAX_RESPONSE_BYTES
from proofmill_server.rpc.api import FORWARDING_KEY, Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.conduit import OPENING, Conduit, Frame
from proofmill_server.security.guard import Guard

_STREAM_CHANNELS = 4
_IDLE_CONDUITS = 16
_NO_DEADLINE_SECONDS = 1e7
_RETRY_SECONDS = 0.1

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all channels share one connection
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


def worker_lost(how: str) -> Unavailable:
    return Unavailable(f"the worker was lost ({how}); try again", "WORKER_LOST", retry_after=_RETRY_SECONDS)


class Link(Protocol):
    """A transport to one worker.

    A call ends early with the error that cancels `call.token`, and with WORKER_LOST if the connection breaks.
    """

    def exchange(
        self, method: Method, requests: Iterator[Bytes], forwarding: Forwarding, call: Call
    ) -> Generator[Bytes, None, None]:
        """Sends the requests and yields the responses, each valid until the next is asked for."""

    def close(self) -> None: ...


class GrpcLink:
    """A link over gRPC, with one channel for unary calls, one for reports, and several that streams take in turn."""

    def __init__(self, address: str, host: str, guard: Guard) -> None:
        """`host` is the name that led to the address, and that the worker's certificate should have."""
        self._address = address
        self._whereabouts = Forwarding(
            worker_host=address.rpartition(":")[0].strip("[]"), worker_name=guard.server_name or host
        )
        self._options = [*_OPTIONS, ("grpc.ssl_target_name_override", self._whereabouts.worker_name)]
        self._guard = guard
        self._turn = 0
        self._is_closed = False
        self._connect()

    def exchange(
        self, method: Method, requests: Iterator[Bytes], forwarding: Forwarding, call: Call
    ) -> Generator[Bytes, None, None]:
        with call.branch() as part:
            try:
                pending = self._start(method, _relayed(requests, part), forwarding, part)
            except ValueError:
                raise worker_lost("it has left") from None
            try:
                with part.token.on_cancel(lambda error: pending.cancel()):
                    yield from pending if method.descriptor.server_streaming else [pending.result()]
            except (grpc.RpcError, grpc.FutureCancelledError):
                part.check()
                raise _failure(pending) from None
            finally:
                pending.cancel()

    def close(self) -> None:
        self._is_closed = True
        for channel in (self._channel, self._reports, *self._stream_channels):
            channel.close()

    def _connect(self) -> None:
        """Opens channels with the current credentials. Earlier channels close when their last call ends."""
        self._material, credentials = self._guard.material.value, self._guard.channel_credentials()
        self._channel, self._reports, *self._stream_channels = [
            grpc.secure_channel(self._address, credentials, self._options)
            if credentials
            else grpc.insecure_channel(self._address, _OPTIONS)
            for _ in range(2 + _STREAM_CHANNELS)
        ]

    def _start(self, method: Method, requests: Iterator[bytes], forwarding: Forwarding, call: Call) -> Any:
        if self._material is not self._guard.material.value and not self._is_closed:
            self._connect()
        forwarding.MergeFrom(self._whereabouts)
        token = [("authorization", f"Bearer {self._guard.token}")] if self._guard.token else []
        path, remaining = f"/proofmill.v1.{method.name}", call.budget.deadline - time.monotonic()
        options: dict[str, Any] = {
            "timeout": remaining if remaining < _NO_DEADLINE_SECONDS else None,
            "metadata": [(FORWARDING_KEY, forwarding.SerializeToString()), *token],
        }
        if not method.descriptor.client_streaming and not method.descriptor.server_streaming:
            # A report that queued behind a large request or response would make a slow link look like a silent worker.
            channel = self._reports if method.name == "Cluster/Report" else self._channel
            unary: Any = channel.unary_unary(path)
            return unary.future(next(requests), **options)
        self._turn += 1
        stream_channel: Any = self._stream_channels[self._turn % _STREAM_CHANNELS]
        if method.descriptor.server_streaming:
            return stream_channel.unary_stream(path)(next(requests), **options)
        return stream_channel.stream_unary(path).future(requests, **options)


def _failure(failed: Any) -> Error:
    if error := status.from_trailers(failed.trailing_metadata()):
        is_refused = isinstance(error, Unauthenticated) or error.reason == "NOT_A_SCHEDULER"
        return worker_lost("it refuses this scheduler's PROOFMILL_CLUSTER_TOKEN") if is_refused else error
    if failed.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
        return DeadlineExceeded("the worker did not answer in time")
    return worker_lost(failed.details() or failed.code().name)


def _relayed(requests: Iterator[Bytes], call: Call) -> Iterator[bytes]:
    """Yields the requests, and cancels the call if that fails.

    Otherwise gRPC, which reads them on a thread of its own, would only log the error.
    """
    try:
        yield from map(bytes, requests)
    except Error as error:
        call.token.cancel(error)


class ConduitLink:
    """A link to a child worker over a pool of conduits, each of which carries one call at a time."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._idle: list[Conduit] | None = []
        self._lock = threading.Lock()

    def exchange(
        self, method: Method, requests: Iterator[Bytes], forwarding: Forwarding, call: Call
    ) -> Generator[Bytes, None, None]:
        first = next(requests, b"")
        with self._conduit(call) as conduit:
            remaining = max(_RETRY_SECONDS, call.budget.deadline - time.monotonic())
            conduit.connection.settimeout(remaining if remaining < _NO_DEADLINE_SECONDS else None)
            opening = OPENING.pack(remaining, method.name.encode())
            conduit.send(Frame.OPEN, opening + forwarding.SerializeToString())
            conduit.send(Frame.MESSAGE, first)
            while True:
                following = next(requests, None)  # while the worker is busy with the last
                kind, payload = conduit.receive()
                if kind == Frame.NEXT:
                    conduit.send(Frame.END if following is None else Frame.MESSAGE, following or b"")
                elif kind == Frame.MESSAGE:
                    yield payload
                    conduit.send(Frame.NEXT)
                else:
                    payload = bytes(payload)
                    break
        if kind == Frame.FAILED:
            raise status.from_bytes(payload) or worker_lost("its answer made no sense")
        if not method.descriptor.server_streaming:
            yield payload

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle or [], None
        for conduit in idle:
            conduit.close()

    @contextmanager
    def _conduit(self, call: Call) -> Iterator[Conduit]:
        """Lends a conduit from the pool. One that is left in mid-call is closed, which cancels the call."""
        with self._lock:
            conduit = self._idle.pop() if self._idle else None
        try:
            conduit = taken = conduit or Conduit.open(self._control)
            with call.token.on_cancel(lambda error: taken.interrupt()):
                yield conduit
            with self._lock:
                if self._idle is not None and len(self._idle) < _IDLE_CONDUITS and call.token.error is None:
                    self._idle.append(conduit)
                    conduit = None
        except TimeoutError:
            raise DeadlineExceeded("the worker did not answer in time") from None
        except OSError as error:
            call.check()
            raise worker_lost(type(error).__name__) from None
        finally:
            if conduit is not None:
                conduit.close()
