"""A bare grpcio echo between two processes on this host: what a call costs before the service does anything."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc

from benchmarks.timing import median_ms


@contextmanager
def bare_echo() -> Iterator[Callable[[int], float]]:
    """Yields a function that returns the median time of so many echoes."""
    with subprocess.Popen([sys.executable, "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        with grpc.insecure_channel(f"127.0.0.1:{int(server.stdout.readline())}") as channel:
            echo: Any = channel.unary_unary("/bare/Echo")
            yield lambda runs: median_ms(lambda: echo(b"x"), lambda answer: bool(answer == b"x"), runs)


def _serve() -> None:
    handlers: dict[str, Any] = {"Echo": grpc.unary_unary_rpc_method_handler(lambda message, context: message)}
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("bare", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    sys.stdin.read()
    server.stop(None).wait()


if __name__ == "__main__":
    _serve()
