"""Binding a service's TCP address and Unix socket, with errors that name the cause."""

import fcntl
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc

from proofmill.wire.scratch import scratch_directory
from proofmill_server.core.failures import cannot_listen
from proofmill_server.process.systems import system
from proofmill_server.rpc.connections import Connections
from proofmill_server.rpc.threads import CallThreads

# The sockets for shared memory have suffixes.
_MAX_PATH_BYTES = system.MAX_SOCKET_PATH_BYTES - 7
_SOCKET_NAME = "grpc"


@contextmanager
def claim_unix_socket(path: Path | None) -> Iterator[Path]:
    """Yields the path for the Unix socket, in a temporary directory if none is given.

    A lock file guards a given path, since gRPC would take over the socket of a running service.
    """
    if path is None:
        try:
            directory = scratch_directory(_MAX_PATH_BYTES - len(f"/{_SOCKET_NAME}"))
        except OSError as error:
            raise cannot_listen("a Unix socket", f"{error.strerror}, or set PROOFMILL_SOCKET") from None
        try:
            yield directory / _SOCKET_NAME
        finally:
            shutil.rmtree(directory, ignore_errors=True)
        return
    if len(bytes(path)) > _MAX_PATH_BYTES:
        raise cannot_listen(path, f"a socket's path has at most {_MAX_PATH_BYTES} bytes")
    try:
        if path.exists() and not path.is_socket():
            raise cannot_listen(path, "it exists and is not a socket")
        lock = Path(f"{path}.lock").open("a")  # noqa: SIM115
    except OSError as error:
        raise cannot_listen(path, str(error.strerror)) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise cannot_listen(path, "another service is using it") from None
        yield path


class Reservation:
    """A hold on a TCP address for processes that will share it, which would otherwise share it with any other service.

    gRPC binds it, so that a name or a wildcard stands for the same sockets as when they listen.
    """

    def __init__(self, address: str) -> None:
        no_threads: Any = CallThreads(0)
        self._server = grpc.server(no_threads, options=[("grpc.so_reuseport", 0)])
        port = listen(self._server, address)
        self.address = f"{address.rpartition(':')[0]}:{port}"
        self._held: Connections | None = Connections(port, None)

    def release(self) -> None:
        if self._held:
            self._held.stop_listening()
            self._held = None


def listen(server: grpc.Server, address: str, credentials: grpc.ServerCredentials | None = None) -> int:
    try:
        return server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError as error:
        raise cannot_listen(address, _why_not(address)) from error


def _why_not(address: str) -> str:
    """Returns why an address cannot be bound. gRPC does not say, so this tries to bind it too."""
    host, _, port = address.rpartition(":")
    try:
        if port.isdigit():
            family, *_, target = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)[0]
            socket.create_server(target, family=family).close()
    except OSError as error:
        return f"{str(error.strerror).partition(' (')[0].lower()}; choose another address"
    return "gRPC refuses the address"
