"""One connection of the JSON API: uvicorn's own, with the limits that it leaves to a proxy."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.rpc.http_connections import MAX_CONNECTIONS, peer_name

_MOST_HEAD_BYTES = 64 << 10


class Connection(HttpToolsProtocol):
    """A connection, which counts as idle unless a request with a valid token is in progress."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.gone = CancellationToken()
        self.idle_since: float | None = time.monotonic()
        self._head_bytes = 0
        """How much has come since a head last ended, or a body last went on. The parser keeps all of it."""
        self._unsent = 0
        self.app_state = {"connection": self}
        super().connection_made(transport)
        # Refusing the newest instead would let idle connections keep everyone out.
        if len(others := self.connections) > MAX_CONNECTIONS:
            idle: Iterator[Any] = (each for each in others if getattr(each, "idle_since", None))
            min(idle, key=lambda each: each.idle_since).transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self.gone.cancel()

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _MOST_HEAD_BYTES:
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def peer(self) -> str:
        return peer_name(*self.client) if self.client else ""

    def hang_up(self) -> None:
        """Ends the connection, from any thread."""
        with suppress(RuntimeError):  # the loop has ended, and the connection with it
            self.loop.call_soon_threadsafe(self.transport.abort)

    def hang_up_if_idle(self, seconds: float) -> None:
        """Ends a connection that has long been idle. A response that is still going out keeps it alive."""
        unsent, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if self.idle_since and self._unsent < unsent:
            self.idle_since = time.monotonic()
        if self.idle_since and time.monotonic() - self.idle_since > seconds:
            self.transport.abort()

    @contextmanager
    def serving(self) -> Iterator[None]:
        self.idle_since = None
        try:
            yield
        finally:
            self.idle_since = time.monotonic()
