"""The flags that several commands share, and the client that they configure."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

import proofmill
from proofmill_server.cli.plain_client import plain_client
from proofmill_server.cli.terminal import if_slow, warn
from proofmill_server.core.environment import Backend

ServerOption = Annotated[str | None, typer.Option(help="HOST:PORT or unix:PATH. Without one, a private service runs.")]
BackendOption = Annotated[
    Backend | None, typer.Option(help="What to compute on. auto prefers CUDA, then an OpenCL GPU.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
GroupOption = Annotated[str, typer.Option(help="Such as bn254.g1, bls12-381.g2 or pallas.")]
EncodingOption = Annotated[proofmill.Encoding, typer.Option(help="How binary files spell their contents.")]
CheckOption = Annotated[proofmill.Check, typer.Option(help="What is verified of each point.")]


@contextmanager
def connect(
    server: str | None, backend: Backend | None, *, own_store: bool = False, **extra: str
) -> Iterator[proofmill.Client]:
    """Yields a client. If the block is slow and no worker is up it warns, since the command would wait in silence."""
    mill = client(server, backend, own_store=own_store, **extra)

    def look_for_workers() -> None:
        with suppress(proofmill.Error):  # which the command's own call reports
            if not mill.devices():
                warn(f"no worker of {mill.address} is up, so this waits for one; see `proofmill status`")

    with if_slow(look_for_workers), mill:  # in this order, so that closing the client ends the look
        yield mill


def client(server: str | None, backend: Backend | None, *, own_store: bool = False, **extra: str) -> proofmill.Client:
    """Returns a client of the configured service, or else of a new private one.

    A private service uses the store of `proofmill serve`, unless `own_store` gives it a temporary one.
    """
    if backend is None and (mill := plain_client(server)):
        return mill
    from proofmill_server.cli.configured_client import configured_client

    return configured_client(server, backend, own_store, **extra)
