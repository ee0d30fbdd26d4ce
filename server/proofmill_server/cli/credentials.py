"""proofmill credentials"""

import os
from pathlib import Path
from typing import Annotated

import typer

from proofmill import InvalidInput
from proofmill.formats.container import open_file
from proofmill_server.cli.terminal import note
from proofmill_server.security.minting import lacking_hosts, mint, new_token

_SETTINGS = {
    "tls.crt": "TLS_CERTIFICATE",
    "tls.key": "TLS_KEY",
    "ca.crt": "TLS_CA",
    "tokens": "TOKENS",
    "cluster-token": "CLUSTER_TOKEN",
    "token": "TOKEN",
}


def credentials(
    directory: Annotated[Path, typer.Argument(help="Credentials that are there already are left as they are.")],
    host: Annotated[
        list[str] | None, typer.Option(help="A name or address by which the service is called. Repeatable.")
    ] = None,
    password_file: Annotated[
        Path | None, typer.Option(help="Also write a random password here, such as Grafana's.")
    ] = None,
) -> None:
    """Make a certificate for a year, its authority and tokens, and print the settings that use them."""
    present = [name for name in _SETTINGS if (directory / name).exists()]
    if 0 < len(present) < len(_SETTINGS):
        message = f"{directory} has {present[0]} but not all the others; name an empty directory"
        raise InvalidInput(message, "UNWRITABLE_FILE")
    if present and (lacking := lacking_hosts(bytes(open_file(directory / "tls.crt", "")[0]), host or ())):
        message = f"{directory} has a certificate already, which is not for {lacking[0]}; name an empty directory"
        raise InvalidInput(message, "UNWRITABLE_FILE")
    if present:
        note(f"{directory} has its credentials already.")
    else:
        for name, content in mint(["localhost", "127.0.0.1", "::1", *(host or ())]).items():
            _write(directory / name, content)
    if password_file and not password_file.exists():
        _write(password_file, new_token())
    for name, setting in _SETTINGS.items():
        print(f"PROOFMILL_{setting}=file:{(directory / name).absolute()}")


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}", "UNWRITABLE_FILE") from None
