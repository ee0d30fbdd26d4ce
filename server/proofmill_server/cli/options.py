"""The flags that several commands share, and the client that they configure."""

from contextlib import closing
from typing import Annotated

import typer

import proofmill
from proofmill_server.cli.terminal import note, warn
from proofmill_server.core.config import ignored_settings, load_settings
from proofmill_server.core.environment import Backend
from proofmill_server.security.guard import Guard

ServerOption = Annotated[str | None, typer.Option(help="HOST:PORT or unix:PATH. Without one, a private service runs.")]
BackendOption = Annotated[
    Backend | None, typer.Option(help="What to compute on. auto prefers CUDA, then an OpenCL GPU.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
GroupOption = Annotated[str, typer.Option(help="Such as bn254.g1, bls12-381.g2 or pallas.")]
EncodingOption = Annotated[proofmill.Encoding, typer.Option(help="How binary files spell their contents.")]
CheckOption = Annotated[proofmill.Check, typer.Option(help="What is verified of each point.")]


def connect(server: str | None, backend: Backend | None, *, own_store: bool = False, **extra: str) -> proofmill.Client:
    """Returns a client, with a warning if no worker is up, since the command would otherwise wait in silence."""
    if not (mill := client(server, backend, own_store=own_store, **extra)).devices():
        warn(f"no worker of {mill.address} is up, so this waits for one; see `proofmill status`")
    return mill


def client(server: str | None, backend: Backend | None, *, own_store: bool = False, **extra: str) -> proofmill.Client:
    """Returns a client of the configured service, or else of a new private one.

    A private service uses the store of `proofmill serve`, unless `own_store` gives it a temporary one.
    """
    settings = load_settings(server=server, backend=backend)
    timeout = settings.timeout_seconds
    if settings.server:
        for sentence in ignored_settings():  # a private service says these itself
            warn(sentence)
        if backend:
            message = f"--backend is for a private service, and {settings.server} has its own device; drop one of them"
            raise proofmill.InvalidInput(message, "INVALID_SETTING")
        with closing(Guard(settings, token_settings=(), outgoing_token="token")) as guard:
            tls = guard.channel_credentials() or False
            return proofmill.Client(
                settings.server, token=guard.token, tls=tls, tls_server_name=guard.server_name, timeout=timeout
            )
    note("No --server or PROOFMILL_SERVER, so this starts a private service.")
    stores = {} if own_store else {"store": str(settings.store)}
    return proofmill.local(settings.backend, timeout=timeout, **stores, **extra)
