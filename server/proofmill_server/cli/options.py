"""Flags that several commands take, and the service that they lead to."""

from typing import Annotated

import typer

import proofmill
from proofmill_server.cli.terminal import note
from proofmill_server.config import Backend, load_settings

ServerOption = Annotated[str | None, typer.Option(help="HOST:PORT or unix:PATH. Without one, a private service runs.")]
BackendOption = Annotated[
    Backend | None, typer.Option(help="What to compute on. auto prefers CUDA, then an OpenCL GPU.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
GroupOption = Annotated[str, typer.Option(help="Such as bn254.g1, bls12-381.g2 or pallas.")]
EncodingOption = Annotated[proofmill.Encoding, typer.Option(help="How binary files spell their contents.")]
CheckOption = Annotated[proofmill.Check, typer.Option(help="What is verified of each point.")]


def connect(server: str | None, backend: Backend | None, *, own_store: bool = False, **extra: str) -> proofmill.Client:
    """A private service shares the store of `proofmill serve`, unless it gets one of its own for scratch work."""
    settings = load_settings(server=server, backend=backend)
    if settings.server:
        if backend:
            message = f"--backend is for a private service, and {settings.server} has its own device; drop one of them"
            raise proofmill.InvalidInput(message, "INVALID_SETTING")
        return proofmill.Client(settings.server)
    note("No --server or PROOFMILL_SERVER, so this starts a private service.")
    stores = {} if own_store else {"store": str(settings.store)}
    return proofmill.local(settings.backend, timeout=None, **stores, **extra)
