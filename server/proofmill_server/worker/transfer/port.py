"""The transfer port's server, with its metrics and its draining."""

import logging
import ssl
import time
from collections.abc import Callable
from functools import cache

from proofmill import Error
from proofmill.v1.common_pb2 import Ticket
from proofmill.wire.http import Head
from proofmill_server.resources.device import Device
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.http_connections import Connection
from proofmill_server.rpc.http_server import HttpServer, is_wildcard, listen
from proofmill_server.telemetry import metrics
from proofmill_server.worker.transfer.requests import Requests

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.02
# A client that is between two ranges asks for the next well within this.
_QUIET_SECONDS = 0.5

_requests = cache(metrics.TRANSFER_REQUESTS.labels)
_requests("OK")  # so that the series exists before the first request


class TransferPort(HttpServer):
    """An HTTP/1.1 server for a device's buffers. It serves, and the device issues tickets, once it is made."""

    def __init__(
        self, address: str, tls: Callable[[], ssl.SSLContext] | None, device: Device, dispatcher: Dispatcher
    ) -> None:
        super().__init__(listener := listen(address, "PROOFMILL_TRANSFER_LISTEN"), tls)
        self._idle_seconds = device.settings.stall_seconds
        self._requests = Requests(device, dispatcher)
        host, number = address.rpartition(":")[0], listener.getsockname()[1]
        self.address = f"{host}:{number}"
        is_own_host = host != device.settings.listen.rpartition(":")[0] and not is_wildcard(host)
        device.tickets.address = Ticket(host=host.strip("[]") if is_own_host else "", port=number, tls=bool(tls))
        metrics.TRANSFER_CONNECTIONS.set_function(self.connections.__len__)
        self.start()

    def answer(self, request: Head, connection: Connection) -> None:
        try:
            self._requests.answer(request, connection)
        except OSError:
            _requests("CANCELLED").inc()
            raise
        _requests("OK").inc()

    def note_refusal(self, error: Error, connection: Connection) -> None:
        _requests(error.code.name).inc()
        logger.debug("refused a transfer", extra={"fields": {"reason": error.reason, "peer": connection.peer()}})

    def tidy(self) -> None:
        self.connections.hang_up_on_idle(self._idle_seconds)

    def is_busy(self) -> bool:
        """Returns whether a client is moving a range, or may be about to ask for its next."""
        recently = time.monotonic() - _QUIET_SECONDS
        in_use = [each.idle_since for each in self.connections.all() if each.is_known]
        return any(since is None or since > recently for since in in_use)

    def close(self, grace_seconds: float = 0) -> None:
        """Gives transfers some time to finish, and returns once no thread can touch a buffer."""
        deadline = time.monotonic() + grace_seconds
        while self.is_busy() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self.hang_up()
