"""proofmill serve, proofmill worker"""

from pathlib import Path
from typing import Annotated

import typer

from proofmill_server import process
from proofmill_server.cli.options import BackendOption
from proofmill_server.config import load_settings
from proofmill_server.worker import server

_Listen = Annotated[str | None, typer.Option(help="HOST:PORT, or none. The default is 127.0.0.1:50051.")]
_Socket = Annotated[Path | None, typer.Option(help="The Unix socket. The default is one that only you can reach.")]
_Store = Annotated[Path | None, typer.Option(help="Where artifacts last. The default is ~/.local/share/proofmill.")]
_MemoryLimit = Annotated[str | None, typer.Option(help="The most device memory to take, such as 16GB.")]


def serve(
    listen: _Listen = None,
    backend: BackendOption = None,
    socket: _Socket = None,
    store: _Store = None,
    memory_limit: _MemoryLimit = None,
) -> None:
    """Run the service on this machine's best device."""
    worker(listen, backend, None, socket, store, memory_limit)


def worker(
    listen: _Listen = None,
    backend: BackendOption = None,
    device_index: Annotated[int | None, typer.Option(help="Which of the backend's devices.")] = None,
    socket: _Socket = None,
    store: _Store = None,
    memory_limit: _MemoryLimit = None,
) -> None:
    """Run one worker, which owns one device and serves the whole API."""
    settings = load_settings(
        listen=listen, backend=backend, device_index=device_index, socket=socket, store=store, memory_limit=memory_limit
    )
    process.start_logging(settings.log_level)
    server.serve(settings, process.stop_on_signals(), on_ready=lambda addresses: None)
