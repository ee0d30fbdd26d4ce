"""Plain Python sockets between two processes on this host: the lower bound of the time to move bulk data."""

import socket
import ssl
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.timing import median_ms

_CONNECTIONS = (4, 8)
_MOST_BYTES = 512 << 20
_RANGE = struct.Struct("<QQ")


class PlainSockets:
    """A client of a server that receives ranges into a ready buffer, and answers with the last byte of each."""

    def __init__(self, connections: list[socket.socket]) -> None:
        self._connections = connections

    def transfer_ms(self, data: memoryview, runs: int) -> float:
        """Returns the time to send the data, over whichever number of connections is the fastest."""
        return min(self._transfer_ms(data, count, runs) for count in _CONNECTIONS)

    def _transfer_ms(self, data: memoryview, count: int, runs: int) -> float:
        def send(number: int) -> bool:
            start, stop = (data.nbytes * each // count for each in (number, number + 1))
            connection = self._connections[number]
            connection.sendall(_RANGE.pack(start, stop))
            connection.sendall(data[start:stop])
            return connection.recv(1)[0] == data[stop - 1]

        with ThreadPoolExecutor(count) as threads:
            return median_ms(lambda: list(threads.map(send, range(count))), all, runs)


@contextmanager
def plain_sockets(credentials: Path | None = None) -> Iterator[PlainSockets]:
    """Starts the server. With a folder that `proofmill credentials` has filled, the sockets speak TLS."""
    command = [sys.executable, "-m", __name__, *([str(credentials)] if credentials else [])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server, ExitStack() as stack:
        assert server.stdout is not None
        port, connections = int(server.stdout.readline()), []
        for _ in range(max(_CONNECTIONS)):
            connection = socket.create_connection(("127.0.0.1", port))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if credentials:
                context = ssl.create_default_context(cafile=credentials / "ca.crt")
                connection = context.wrap_socket(connection, server_hostname="localhost")
            connections.append(stack.enter_context(connection))
        yield PlainSockets(connections)


def _receive(connection: socket.socket, buffer: memoryview) -> None:
    flags = 0 if isinstance(connection, ssl.SSLSocket) else socket.MSG_WAITALL
    with connection, suppress(OSError):
        while head := connection.recv(_RANGE.size, flags):
            start, stop = _RANGE.unpack(head)
            while start < stop and (received := connection.recv_into(buffer[start:stop], 0, flags)):
                start += received
            connection.sendall(buffer[stop - 1 : stop])


def _serve(credentials: Path | None) -> None:
    buffer = memoryview(bytearray(_MOST_BYTES))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        for _ in range(max(_CONNECTIONS)):
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if credentials:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(credentials / "tls.crt", credentials / "tls.key")
                connection = context.wrap_socket(connection, server_side=True)
            threading.Thread(target=_receive, args=[connection, buffer], daemon=True).start()
    sys.stdin.read()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]) if sys.argv[1:] else None)
