"""Single RPCs to one service, with their metadata, deadlines and errors."""

import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from proofmill._core import forks
from proofmill._core.arguments import span_seconds, text
from proofmill._core.cancellation import current_scope
from proofmill._errors import Cancelled, Error, InvalidInput, Unavailable, client_closed, closed_during_call
from proofmill._transport.call_port import Pieces
from proofmill._transport.channels import Channels, Options
from proofmill._transport.credentials import Tls, Token, current_token, trust_of
from proofmill._transport.orphans import Orphans
from proofmill._transport.ports import Ports
from proofmill._transport.retries import Deadline, RetryPolicy
from proofmill.v1 import data_pb2
from proofmill.v1.common_pb2 import Placement
from proofmill.wire import status

M = TypeVar("M", bound=Message)

_LOOPBACK = re.compile(r"unix:.*|(localhost|127(\.\d+){3}|\[::1\]):\d+")
_CLEAN_UP_SECONDS = 5


class Connection:
    """A connection to one service.

    Its channels are opened on first use, and again after a fork or a failed health probe.
    """

    def __init__(
        self,
        address: str,
        *,
        token: Token,
        tls: Tls,
        server_name: str = "",
        timeout: float | None,
        placement: Placement,
        bulk_channels: int,
        retry_seconds: float = 0,
        keeps_together: bool = False,
    ) -> None:
        address = text(address, "the address", "HOST:PORT or unix:PATH")
        if not address or address.startswith(("http://", "https://", "grpc://")):
            raise InvalidInput(f"{address!r} is no address; write HOST:PORT or unix:PATH", "INVALID_SETTING")
        self.retry_policy = RetryPolicy(span_seconds(retry_seconds, "retry_seconds"))
        self.default_affinity = secrets.token_hex(8) if keeps_together else ""
        """The affinity of calls that keep a result, so that later calls find their vectors on one worker."""
        self.address = address
        self.placement = placement
        self.is_loopback = _LOOPBACK.fullmatch(address) is not None
        if token and not tls and not self.is_loopback:
            raise InvalidInput(
                f"a token would travel to {address} in the clear; set tls= or PROOFMILL_TLS_CA", "INSECURE_TOKEN"
            )
        self._token = token
        self._timeout = timeout
        self._closed = False
        self._bulk_count = bulk_channels
        self._channel_options: list[tuple[str, int | str]] = [("grpc.enable_http_proxy", int(not self.is_loopback))]
        self._channel_options += [("grpc.ssl_target_name_override", server_name)] if server_name else []
        self._server_name = server_name
        self._trust = None if address.startswith("unix:") else trust_of(tls)
        self.expects_tickets = not address.startswith("unix:") and not isinstance(tls, grpc.ChannelCredentials)
        """Whether the next buffer's ticket is likely to work, as the last one did."""
        self._channels: Channels | None = None
        self._reset()
        forks.register(self)

    @property
    def bulk_channels(self) -> list[grpc.Channel]:
        """The channels that carry bulk data in parallel."""
        return self._current().bulk_channels

    @property
    def ports(self) -> Ports:
        """The connections to workers' transfer ports."""
        return self._current().ports

    @property
    def uses_call_port(self) -> bool:
        return self._channels is not None and self._channels.call_port.route is not None

    def with_address(self, address: str) -> "Connection":
        """Returns a connection to another address of the same service, such as its Unix socket."""
        return Connection(
            address, token=self._token, tls=False, timeout=self._timeout, placement=self.placement, bulk_channels=0
        )

    def deadline(self, timeout: float | None) -> Deadline:
        """Starts a deadline of `timeout` seconds, or of the client's default timeout."""
        seconds = self._timeout if timeout is None else timeout
        return Deadline(None if seconds is None else time.monotonic() + span_seconds(seconds, "the timeout"))

    def call(self, method: str, request: Message, response: type[M], deadline: Deadline) -> M:
        """Makes a unary RPC, with retries. `method` is spelt like "Data/Release"."""
        return self.retry_policy.run(partial(self.call_once, method, request, response), deadline)

    def call_once(self, method: str, request: Message, response: type[M], deadline: Deadline) -> M:
        """Makes a unary RPC without retries."""
        return response.FromString(self.exchange(method, [request.SerializeToString()], deadline))

    def exchange(self, method: str, request: Pieces, deadline: Deadline) -> Any:
        """Returns the bytes of the response to a serialised request, by the call port if that is in use."""
        with self.translating_errors():
            channels, options = self._current(), self._options(deadline)
            if exchange := channels.call_port.open(deadline):
                return _in_scope(exchange).run(method, request, options["metadata"])
            unary, message = channels.unary(method), b"".join(request)
            if current_scope.get() is None:
                answer, call = unary.with_call(message, **options)
            else:
                answer = (call := _tracked(unary.future(message, **options))).result()
            if offer := dict(call.trailing_metadata() or ()).get(status.CALL_PORT_KEY):
                channels.call_port.consider(offer)
            return answer

    def start(self, method: str, request: Pieces, deadline: Deadline) -> Any:
        """Starts a unary RPC, and returns a future of the response's bytes, which can be cancelled at any time."""
        channels, options = self._current(), self._options(deadline)
        if exchange := channels.call_port.open(deadline):
            return _in_scope(exchange).start(method, request, options["metadata"])
        return _tracked(channels.unary(method).future(b"".join(request), **options))

    def start_stream(self, channel: grpc.Channel, method: str, messages: Iterator[bytes], deadline: Deadline) -> Any:
        """Starts a client-streaming RPC, and returns a grpc.Future of the response's bytes."""
        write: Any = channel.stream_unary(f"/proofmill.v1.{method}")
        return _tracked(write.future(messages, **self._options(deadline)))

    def start_read(self, channel: grpc.Channel, request: data_pb2.ReadRequest, deadline: Deadline) -> Any:
        """Starts a Data.Read, and returns the stream of its serialised messages."""
        read: Any = channel.unary_stream("/proofmill.v1.Data/Read")
        return _tracked(read(request.SerializeToString(), **self._options(deadline)))

    def release_quietly(self, handles: list[str]) -> bool:
        """Releases handles without raising, and returns whether that worked. If it did not, their leases run out."""
        if not handles:
            return True
        with suppress(Error), self.translating_errors():
            request = data_pb2.ReleaseRequest(handles=handles).SerializeToString()
            self._current().unary("Data/Release")(request, **self._options(self.deadline(_CLEAN_UP_SECONDS)))
            return True
        return False

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turns gRPC's errors into `proofmill.Error`, and holds off forks. Every use of gRPC goes in such a block."""
        with forks.using_grpc():
            channels, call = self._current(), object()
            try:
                channels.watch(call)
                yield
            except grpc.RpcError as error:
                self._raise_if_ended(channels)
                raise status.from_call(error, self.address) from None
            except Unavailable as error:
                if error.reason == error.code.name:  # a connection to the call port broke
                    self._raise_if_ended(channels)
                raise
            except grpc.FutureCancelledError:
                _raise_failure_of(channels)
                raise Cancelled("the call was cancelled") from None
            except ValueError:  # how gRPC refuses a call on a channel that another thread has just closed
                self._require_open()
                _raise_failure_of(channels)
                raise
            finally:
                channels.unwatch(call)

    def close(self) -> None:
        """Releases what calls in flight have made, and closes the channels."""
        self.orphans.close(_CLEAN_UP_SECONDS)
        with self._opening:
            self._closed = True
        if self._channels:
            with forks.using_grpc():
                self._channels.close()

    def after_fork(self) -> None:
        """Forgets the parent's channels, so that the child opens its own."""
        forks.never_free((self._channels, self._trust))
        self._channels = None
        self._reset()

    def _reset(self) -> None:
        self._opening = threading.RLock()
        self.orphans = Orphans(self.release_quietly)
        if forks.is_grpc_unusable():
            self.retry_policy = RetryPolicy(0)  # no later try can succeed

    def _current(self) -> Channels:
        self._require_open()
        if (channels := self._channels) is None or channels.failure:
            with forks.using_grpc(), self._opening:
                self._require_open()
                if (channels := self._channels) is None or channels.failure:
                    ports = Ports(self.address, self._server_name, self._trust, self._bulk_count)
                    channels = self._channels = Channels(self.address, self._open_channel, ports)
        return channels

    def _open_channel(self, options: Options) -> grpc.Channel:
        options = [*options, *self._channel_options]
        if self._trust:
            return grpc.secure_channel(self.address, self._trust.credentials, options)
        return grpc.insecure_channel(self.address, options)

    def _require_open(self) -> None:
        if self._closed:
            raise client_closed()

    def _raise_if_ended(self, channels: Channels) -> None:
        """Raises the cause of a broken call, if that lies with this client."""
        if self._closed:
            raise closed_during_call() from None
        _raise_failure_of(channels)

    def _options(self, deadline: Deadline) -> dict[str, Any]:
        metadata = [(status.REQUEST_ID_KEY, deadline.request_id)]
        if deadline.device_faults:
            metadata.append((status.DEVICE_FAULTS_KEY, str(deadline.device_faults)))
        if token := current_token(self._token):
            metadata.append(("authorization", f"Bearer {token}"))
        return {"timeout": deadline.remaining(), "metadata": metadata}


def _raise_failure_of(channels: Channels) -> None:
    if channels.failure:
        raise channels.failure.copy() from None


def _tracked(call: Any) -> Any:
    forks.hold_off_until_done(call)
    return _in_scope(call)


def _in_scope(call: Any) -> Any:
    """Has the cancellation of the task that makes a call cancel the call."""
    if scope := current_scope.get():
        scope.on_cancel(call.cancel)
    return call
