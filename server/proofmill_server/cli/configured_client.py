"""The client that any settings describe: of a remote service, or of a new private one."""

from contextlib import closing

import proofmill
from proofmill_server.cli.terminal import note, warn
from proofmill_server.core.config import ignored_settings, load_settings
from proofmill_server.core.environment import Backend
from proofmill_server.security.guard import Guard


def configured_client(server: str | None, backend: Backend | None, own_store: bool, **extra: str) -> proofmill.Client:
    """Validates every setting, and returns the client. The arguments are those of `options.client`."""
    settings = load_settings(server=server, backend=backend)
    timeout = settings.timeout_seconds
    if settings.server:
        for sentence in ignored_settings():  # a private service says these itself
            warn(sentence)
        if backend:
            message = f"--backend is for a private service, and {settings.server} has its own device; drop one of them"
            raise proofmill.InvalidInput(message, "INVALID_SETTING")
        with closing(Guard(settings, token_settings=(), outgoing_token="token")) as guard:
            tls = guard.client_tls()
            return proofmill.Client(
                settings.server, token=guard.token, tls=tls, tls_server_name=guard.server_name, timeout=timeout
            )
    note("No --server or PROOFMILL_SERVER, so this starts a private service.")
    stores = {} if own_store else {"store": str(settings.store)}
    return proofmill.local(settings.backend, timeout=timeout, **stores, **extra)
