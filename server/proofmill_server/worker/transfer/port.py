"""The transfer port's listener, which gives each connection a thread.

A thread spends a whole range in one system call, without the GIL, so threads cost less here than an event loop would.
"""

import ipaddress
import logging
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache

from proofmill.v1.common_pb2 import Ticket
from proofmill.wire.http import Head, MalformedHead
from proofmill_server.core.failures import cannot_listen, public
from proofmill_server.resources.device import Device
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.telemetry import metrics
from proofmill_server.worker.transfer.connections import MAX_CONNECTIONS, Connection, Connections
from proofmill_server.worker.transfer.requests import Requests, malformed, refusal

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.02
# A client that is between two ranges asks for the next well within this.
_QUIET_SECONDS = 0.5

_requests = cache(metrics.TRANSFER_REQUESTS.labels)
_requests("OK")  # so that the series exists before the first request


class TransferPort:
    """An HTTP/1.1 server for a device's buffers. It serves, and the device issues tickets, once it is made."""

    def __init__(
        self, address: str, tls: Callable[[], ssl.SSLContext] | None, device: Device, dispatcher: Dispatcher
    ) -> None:
        """`tls` gives the context for each new connection."""
        host, _, port = address.rpartition(":")
        self._tls = tls
        self._idle_seconds = device.settings.stall_seconds
        self._requests = Requests(device, dispatcher)
        self._connections = Connections()
        self._is_closed = False
        try:
            self._listener = _listener(host.strip("[]"), int(port))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0].lower()
            raise cannot_listen(address, f"{cause}; choose another address for PROOFMILL_TRANSFER_LISTEN") from error
        number = self._listener.getsockname()[1]
        self.address = f"{host}:{number}"
        is_own_host = host != device.settings.listen.rpartition(":")[0] and not _is_wildcard(host.strip("[]"))
        device.tickets.address = Ticket(host=host.strip("[]") if is_own_host else "", port=number, tls=bool(tls))
        metrics.TRANSFER_CONNECTIONS.set_function(self._connections.__len__)
        threading.Thread(target=self._accept, name="transfers", daemon=True).start()

    def tidy(self) -> None:
        self._connections.hang_up_on_idle(self._idle_seconds)

    def is_busy(self) -> bool:
        """Returns whether a client is moving a range, or may be about to ask for its next."""
        recently = time.monotonic() - _QUIET_SECONDS
        in_use = [each.idle_since for each in self._connections.all() if each.has_shown_ticket]
        return any(since is None or since > recently for since in in_use)

    def close(self, grace_seconds: float = 0) -> None:
        """Gives transfers some time to finish, and returns once no thread can touch a buffer."""
        deadline = time.monotonic() + grace_seconds
        while self.is_busy() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self._is_closed = True
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        while left := self._connections.all():
            for connection in left:
                connection.hang_up()
            time.sleep(_POLL_SECONDS / 10)

    def _accept(self) -> None:
        with self._listener:
            while not self._is_closed:
                try:
                    accepted, (host, port, *_) = self._listener.accept()
                except OSError:  # such as a lack of descriptors, which passes
                    time.sleep(_POLL_SECONDS)
                else:
                    self._start_attending(accepted, host, port)

    def _start_attending(self, accepted: socket.socket, host: str, port: int) -> None:
        try:
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                accepted = self._tls().wrap_socket(accepted, server_side=True, do_handshake_on_connect=False)
        except OSError:
            accepted.close()
            return
        self._connections.add(connection := Connection(accepted, host, port))
        try:
            threading.Thread(target=self._attend, args=[connection], name="transfer", daemon=True).start()
        except RuntimeError:  # the process may start no more threads
            self._connections.remove(connection)
            connection.close()

    def _attend(self, connection: Connection) -> None:
        try:
            with closing(connection), suppress(OSError):
                if isinstance(connection.connection, ssl.SSLSocket):
                    connection.connection.do_handshake()
                while not self._is_closed and self._serve_next(connection):
                    pass
                connection.linger()
        finally:
            self._connections.remove(connection)

    def _serve_next(self, connection: Connection) -> bool:
        """Serves one request, and returns whether another may follow."""
        request = None
        try:
            request = connection.read_request()
            self._requests.answer(request, connection)
        except OSError:
            if request:
                _requests("CANCELLED").inc()
            raise
        except Exception as cause:
            error = malformed(str(cause)) if isinstance(cause, MalformedHead) else public(cause)
            _requests(error.code.name).inc()
            logger.debug("refused a transfer", extra={"fields": {"reason": error.reason, "peer": connection.peer()}})
            connection.send(refusal(error))
            return False
        _requests("OK").inc()
        return _keeps_alive(request)


def _keeps_alive(request: Head) -> bool:
    return request.version == "1.1" and "close" not in request.headers.get("connection", "").lower()


def _is_wildcard(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return False


def _listener(host: str, port: int) -> socket.socket:
    """Returns a listening socket. Like gRPC's, one on a wildcard address takes both IPv4 and IPv6."""
    if _is_wildcard(host):
        is_dual = socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if is_dual else socket.AF_INET
        return socket.create_server(("", port), family=family, backlog=MAX_CONNECTIONS, dualstack_ipv6=is_dual)
    # Of a name's addresses, one of IPv4 is the likeliest to work.
    family, *_, target = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
    return socket.create_server(target, family=family, backlog=MAX_CONNECTIONS)
