"""The HTTP/1.1 of the call port and the transfer port, as both ends speak it. common.proto has the contract.

httptools parses each head. A body never passes through the parser: it goes from the socket to its place in memory.
"""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

import httptools

from proofmill._core import system

WORKER_PATH = "/v1/worker"
BUFFERS_PATH = "/v1/buffers/"
CALLS_PATH = "/$rpc/proofmill.v1."
PROTOBUF = "application/x-protobuf"
TIMEOUT_HEADER = "x-server-timeout"
WORKER_HEADER = "Proofmill-Worker"
MAX_HEAD_BYTES = 4096

_END_OF_HEAD = b"\r\n\r\n"
_KEEPALIVE_SECONDS = 10


class MalformedHead(Exception):
    """What arrived is not the head of an HTTP message. The text says why, and quotes none of it."""


class Head:
    """The start line and the headers of a request or a response. The methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.method = ""
        self.path = ""
        self.status = 0
        self.version = ""
        self.headers: dict[str, str] = {}
        """The values by their names in lower case. Those of a repeated name are joined by commas."""
        self.is_complete = False

    @property
    def body_length(self) -> int:
        return int(self.headers.get("content-length", 0))  # the parser has checked that it is one number

    def on_url(self, part: bytes) -> None:
        self.path += part.decode("latin-1")

    def on_header(self, name: bytes, value: bytes) -> None:
        key, text = name.decode("latin-1").lower(), value.decode("latin-1").strip()
        self.headers[key] = f"{self.headers[key]},{text}" if key in self.headers else text

    def on_headers_complete(self) -> None:
        self.is_complete = True


class Stream:
    """A connection from which heads and bodies are read in turn. One thread reads, and any may hang up."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._unread = b""

    def read_request(self) -> Head:
        parser = httptools.HttpRequestParser(head := Head())
        self._read_head(parser, head)
        head.method, head.version = parser.get_method().decode(), parser.get_http_version()
        return head

    def read_response(self) -> Head:
        parser = httptools.HttpResponseParser(head := Head())
        self._read_head(parser, head)
        head.status = parser.get_status_code()
        return head

    def read_into(self, target: memoryview, before_each: Callable[[], object] | None = None) -> None:
        """Fills `target` with the next bytes, or raises an OSError. It calls `before_each` whenever it may wait."""
        size, filled = len(target), min(len(self._unread), len(target))
        target[:filled], self._unread = self._unread[:filled], self._unread[filled:]
        connection = self.connection
        is_tls = isinstance(connection, ssl.SSLSocket)
        while filled < size:
            if before_each:
                before_each()
            if is_tls:  # which gives one record of 16 KiB a call
                count = connection.read(size - filled, target[filled:])  # type: ignore[attr-defined]
            else:
                count = connection.recv_into(target[filled:], 0, system.WAIT_FOR_ALL)
            if not count:
                raise ConnectionResetError("the connection closed within a body")
            filled += count

    def hang_up(self) -> None:
        """Ends the connection, which wakes the thread that waits on it."""
        with suppress(OSError):  # SSLSocket's own method would take the TLS state from under that thread
            socket.socket.shutdown(self.connection, socket.SHUT_RDWR)

    def _read_head(self, parser: httptools.HttpRequestParser | httptools.HttpResponseParser, head: Head) -> None:
        received, self._unread, parsed = self._unread, b"", 0
        while True:
            text, end, rest = received.partition(_END_OF_HEAD)
            try:
                parser.feed_data((text + end)[parsed:])
            except (httptools.HttpParserError, httptools.HttpParserUpgrade):
                raise MalformedHead("it is not plain HTTP/1.1") from None
            if end and head.is_complete:
                self._unread = rest
                return
            if end:
                raise MalformedHead("it is empty")
            if (parsed := len(received)) >= MAX_HEAD_BYTES:
                raise MalformedHead(f"its head is longer than {MAX_HEAD_BYTES:,} bytes")
            if not (more := self.connection.recv(MAX_HEAD_BYTES - parsed)):
                raise ConnectionResetError("the connection closed")
            received += more


def tune(connection: socket.socket) -> None:
    """Has a connection send at once, and probe its peer through a long call, which also keeps a NAT's mapping."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL"):
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEPALIVE_SECONDS)


def load_identity(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    """Gives a context a certificate chain and its key, in PEM.

    `ssl` reads them only from paths. Those of pipes keep the key off the disk.
    """
    with system.piped(certificate) as certificate_path, system.piped(key) as key_path:
        context.load_cert_chain(certificate_path, key_path, b"")  # with no password, OpenSSL would ask the terminal
