"""A user of tickets that is none of our clients: the standard library's HTTP, and bare sockets."""

import socket
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from proofmill.wire import status
from tests.processes import scrape


class Answer(NamedTuple):
    status: int
    body: bytes
    headers: object

    @property
    def refusal(self):
        assert self.headers["Content-Type"] == "application/x-protobuf"
        return self.status, status.from_bytes(self.body).reason


class Holder:
    """Holds the ticket of one buffer. Each request takes a new connection."""

    def __init__(self, handle, ticket, tls=None):
        self.handle, self.ticket, self._tls = handle, ticket, tls
        self.address = ticket.host or "127.0.0.1", ticket.port

    def ask(self, method, path=None, headers=(), body=None):
        headers = {"Authorization": f"Bearer {self.ticket.token}", **dict(headers)}
        connection = HTTPSConnection(*self.address, context=self._tls) if self._tls else HTTPConnection(*self.address)
        with closing(connection):
            given = {name: value for name, value in headers.items() if value is not None}
            connection.request(method, path or f"/v1/buffers/{self.handle}", body, given)
            return _answer(connection.getresponse())

    def put(self, offset, data, **headers):
        return self.ask("PUT", None, {"Content-Range": f"bytes {offset}-{offset + len(data) - 1}/*", **headers}, data)

    def get(self, offset, length, **headers):
        return self.ask("GET", None, {"Range": f"bytes={offset}-{offset + length - 1}", **headers})

    def put_head(self, offset, length, *more):
        placing = f"Content-Range: bytes {offset}-{offset + length - 1}/*", f"Content-Length: {length}"
        return self._head("PUT", *placing, *more)

    def get_head(self, offset, length):
        return self._head("GET", f"Range: bytes={offset}-{offset + length - 1}")

    def connect(self):
        return socket.create_connection(self.address, 60)

    def begin_put(self, offset, length):
        """Returns a connection on which the range is claimed, and its body is awaited."""
        connection = self.connect()
        connection.sendall(self.put_head(offset, length, "Expect: 100-continue"))
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        return connection

    def _head(self, method, *headers):
        start = f"{method} /v1/buffers/{self.handle} HTTP/1.1"
        return "\r\n".join([start, f"Authorization: Bearer {self.ticket.token}", *headers, "", ""]).encode()


def answer_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return _answer(response)


def is_hung_up(connection):
    """Waits for the other end to close, and returns whether it did so without a word."""
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def metric(address, name, *labels):
    """A metric's values, summed by these labels."""
    totals = Counter()
    for family in text_string_to_metric_families(scrape(address)):
        for sample in family.samples:
            if sample.name == f"proofmill_{name}":
                totals[tuple(sample.labels[label] for label in labels)] += sample.value
    return +totals


def transferred(address):
    """The bytes that workers have moved so far, by direction and protocol."""
    return metric(address, "transfer_bytes_total", "direction", "protocol")


def _answer(response):
    return Answer(response.status, response.read(), response.headers)
