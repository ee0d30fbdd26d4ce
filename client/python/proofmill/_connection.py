"""The channels to one service, and single calls over them."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from proofmill._arguments import span_seconds, text
from proofmill._cancellation import current_scope
from proofmill._credentials import Tls, Token, channel_credentials, current_token
from proofmill._errors import Cancelled, Error, InvalidInput, client_closed
from proofmill._retries import Deadline, Patience
from proofmill.v1 import data_pb2
from proofmill.v1.common_pb2 import Placement
from proofmill.wire import status
from proofmill.wire.limits import MAX_RESPONSE_BYTES

M = TypeVar("M", bound=Message)

_LOOPBACK = re.compile(r"unix:.*|(localhost|127(\.\d+){3}|\[::1\]):\d+")
_CLEAN_UP_SECONDS = 5

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all channels share one connection
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # A service that has stopped answering fails a call in half a minute, however long the call was going to take.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    """One channel for operations, and `lanes` more for bulk data. A channel connects when it is first used."""

    def __init__(
        self,
        address: str,
        *,
        token: Token,
        tls: Tls,
        server_name: str = "",
        timeout: float | None,
        placement: Placement,
        lanes: int,
        retry_seconds: float = 0,
        keeps_together: bool = False,
    ) -> None:
        address = text(address, "the address", "HOST:PORT or unix:PATH")
        if not address or address.startswith(("http://", "https://", "grpc://")):
            raise InvalidInput(f"{address!r} is no address; write HOST:PORT or unix:PATH", "INVALID_SETTING")
        self.patience = Patience(span_seconds(retry_seconds, "retry_seconds"))
        self.home = secrets.token_hex(8) if keeps_together else ""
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
        options: list[tuple[str, int | str]] = [*_OPTIONS, ("grpc.enable_http_proxy", int(not self.is_loopback))]
        options += [("grpc.ssl_target_name_override", server_name)] if server_name else []
        credentials = None if address.startswith("unix:") else channel_credentials(tls)
        self._channel, *self.lanes = [
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
            for _ in range(1 + lanes)
        ]
        self._methods: dict[str, Any] = {}

    def beside(self, address: str) -> "Connection":
        """To another address of the same service."""
        return Connection(
            address, token=self._token, tls=False, timeout=self._timeout, placement=self.placement, lanes=0
        )

    def deadline(self, timeout: float | None) -> Deadline:
        seconds = self._timeout if timeout is None else timeout
        return Deadline(None if seconds is None else time.monotonic() + span_seconds(seconds, "the timeout"))

    def call(self, method: str, request: Message, response: type[M], deadline: Deadline) -> M:
        """`method` is spelt like "Data/Release"."""
        return self.patience.persist(partial(self.call_once, method, request, response), deadline)

    def call_once(self, method: str, request: Message, response: type[M], deadline: Deadline) -> M:
        with self.translating():
            if current_scope.get() is not None:
                return response.FromString(self.start(method, request, deadline).result())
            return response.FromString(self._unary(method)(request.SerializeToString(), **self._options(deadline)))

    def start(self, method: str, request: Message, deadline: Deadline) -> Any:
        """A grpc.Future of the response's bytes."""
        return _tracked(self._unary(method).future(request.SerializeToString(), **self._options(deadline)))

    def start_stream(self, lane: grpc.Channel, method: str, messages: Iterator[bytes], deadline: Deadline) -> Any:
        write: Any = lane.stream_unary(f"/proofmill.v1.{method}")
        return _tracked(write.future(messages, **self._options(deadline)))

    def start_read(self, lane: grpc.Channel, request: data_pb2.ReadRequest, deadline: Deadline) -> Any:
        read: Any = lane.unary_stream("/proofmill.v1.Data/Read")
        return _tracked(read(request.SerializeToString(), **self._options(deadline)))

    def release_quietly(self, handles: list[str]) -> None:
        """Tidies up after a failure or a cancellation. If this fails too, the leases run out."""
        if handles:
            with suppress(Error), self.translating():
                request = data_pb2.ReleaseRequest(handles=handles).SerializeToString()
                self._unary("Data/Release")(request, **self._options(self.deadline(_CLEAN_UP_SECONDS)))

    @contextmanager
    def translating(self) -> Iterator[None]:
        self._require_open()
        try:
            yield
        except grpc.RpcError as error:
            if self._closed:
                raise Cancelled("the client was closed during the call") from None
            raise status.from_call(error, self.address) from None
        except grpc.FutureCancelledError:
            raise Cancelled("the call was cancelled") from None
        except ValueError:  # how gRPC refuses a call on a channel that another thread has just closed
            self._require_open()
            raise

    def close(self) -> None:
        self._closed = True
        for channel in (self._channel, *self.lanes):
            channel.close()

    def _require_open(self) -> None:
        if self._closed:
            raise client_closed()

    def _unary(self, method: str) -> Any:
        if method not in self._methods:
            self._methods[method] = self._channel.unary_unary(f"/proofmill.v1.{method}")
        return self._methods[method]

    def _options(self, deadline: Deadline) -> dict[str, Any]:
        metadata = [(status.REQUEST_ID_KEY, deadline.request_id)]
        if deadline.device_faults:
            metadata.append((status.DEVICE_FAULTS_KEY, str(deadline.device_faults)))
        if token := current_token(self._token):
            metadata.append(("authorization", f"Bearer {token}"))
        return {"timeout": deadline.remaining(), "metadata": metadata}


def _tracked(call: Any) -> Any:
    if scope := current_scope.get():
        scope.on_cancel(call.cancel)
    return call
