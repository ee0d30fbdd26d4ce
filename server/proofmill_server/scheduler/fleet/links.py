"""The scheduler's link to a worker, and the one over gRPC. A child process is reached by a `ConduitLink`."""

import time
from collections.abc import Generator, Iterator
from typing import Any, Protocol

import grpc

from proofmill import DeadlineExceeded, Error, Unauthenticated
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire import status
from proofmill.wire.limits import MAX_RESPONSE_BYTES
from proofmill_server.rpc.api import FORWARDING_KEY, Method
from proofmill_server.rpc.call import NO_DEADLINE_SECONDS, Bytes, Call
from proofmill_server.rpc.conduit_link import worker_lost
from proofmill_server.security.guard import Guard

_STREAM_CHANNELS = 4

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all channels share one connection
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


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
            "timeout": remaining if remaining < NO_DEADLINE_SECONDS else None,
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
