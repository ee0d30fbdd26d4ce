"""The commands that run a service: `proofmill serve`, `proofmill worker` and `proofmill scheduler`.

Each imports its server only when it runs, so that every other command starts sooner.
"""

import logging
from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated

import typer

from proofmill_server.cli.options import BackendOption
from proofmill_server.core.config import Settings, ignored_settings, load_settings
from proofmill_server.process import lifecycle
from proofmill_server.telemetry import logs

_Command = Callable[..., None]

# Each flag sets the setting of its name.
_FLAGS: dict[str, object] = {
    "listen": Annotated[str | None, typer.Option(help="HOST:PORT, or none. The default is 127.0.0.1:50051.")],
    "call_port": Annotated[
        str | None, typer.Option(help="The port for calls over plain HTTP, or none. By default any free port.")
    ],
    "transfer_listen": Annotated[
        str | None,
        typer.Option(help="HOST:PORT for the first worker's bulk data, or none. By default each takes any free port."),
    ],
    "http": Annotated[str | None, typer.Option(help="HOST:PORT for the HTTP and JSON API. By default there is none.")],
    "http_origins": Annotated[
        list[str] | None, typer.Option(help="An origin whose web pages may call the JSON API. Repeatable.")
    ],
    "frontends": Annotated[
        int | None, typer.Option(help="How many processes take calls. The default is half the cores, up to 8.")
    ],
    "backend": BackendOption,
    "workers": Annotated[int | None, typer.Option(help="How many. The default is one for each device.")],
    "device_index": Annotated[int | None, typer.Option(help="Which of the backend's devices.")],
    "worker_addresses": Annotated[
        list[str] | None, typer.Option(help="HOST:PORT, where HOST may stand for many workers. Repeatable.")
    ],
    "socket": Annotated[Path | None, typer.Option(help="The Unix socket. The default is one that only you can reach.")],
    "store": Annotated[
        str | None, typer.Option(help="A directory or s3://BUCKET/PREFIX. The default is ~/.local/share/proofmill.")
    ],
    "memory_limit": Annotated[str | None, typer.Option(help="The most device memory to take, such as 16GB.")],
    "pin": Annotated[
        list[str] | None, typer.Option(help="An artifact to load before serving, and never evict. Repeatable.")
    ],
    "metrics": Annotated[
        str | None, typer.Option(help="HOST:PORT for Prometheus to scrape. By default there is none.")
    ],
    "insecure": Annotated[bool, typer.Option("--insecure", help="Go beyond loopback without TLS and tokens.")],
}
_COMMON_FLAGS = "listen", "call_port", "frontends", "socket", "metrics", "insecure"
_HTTP_FLAGS = "http", "http_origins"
_DEVICE_FLAGS = "transfer_listen", "backend", "store", "memory_limit", "pin"


def _with_flags(*names: str) -> Callable[[_Command], _Command]:
    """Gives a command the common flags and these, by writing the signature from which Typer reads them."""
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=False if name == "insecure" else None, annotation=annotation)
        for name, annotation in _FLAGS.items()
        if name in (*_COMMON_FLAGS, *names)
    ]

    def decorate(command: _Command) -> _Command:
        command.__dict__["__signature__"] = Signature(parameters)
        return command

    return decorate


@_with_flags(*_DEVICE_FLAGS, *_HTTP_FLAGS, "workers")
def serve(**flags: object) -> None:
    """Run the service: a scheduler, and a worker for each of this machine's devices."""
    _schedule(flags, with_devices=True)


@_with_flags(*_DEVICE_FLAGS, "device_index")
def worker(**flags: object) -> None:
    """Run one worker, which owns one device and serves the whole API."""
    from proofmill_server.worker import server

    server.serve(_start("worker", flags), lifecycle.stop_on_signals(), lambda addresses: None)


@_with_flags(*_HTTP_FLAGS, "worker_addresses")
def scheduler(**flags: object) -> None:
    """Run a scheduler in front of workers on other machines."""
    _schedule(flags, with_devices=False)


def _schedule(flags: dict[str, object], *, with_devices: bool) -> None:
    from proofmill_server.scheduler import server

    settings = _start("scheduler", flags)
    server.serve(settings, lifecycle.stop_on_signals(), lambda addresses: None, with_devices=with_devices)


def _start(role: str, flags: dict[str, object]) -> Settings:
    """Loads the settings and starts logging. Each flag that is given overrides the setting of the same name."""
    given = {name: value for name, value in flags.items() if value is not False and value not in ((), [])}
    settings = load_settings(**given)
    logs.start_logging(settings, role)
    for sentence in ignored_settings():
        logging.getLogger(__name__).warning("%s", sentence)
    return settings
