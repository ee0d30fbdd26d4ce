"""The `proofmill doctor` command, which checks each backend."""

from dataclasses import dataclass
from importlib.metadata import packages_distributions

import typer

import proofmill
from proofmill_kernels.devices import BACKENDS
from proofmill_server.cli import options
from proofmill_server.cli.display import progress_bar, show_table
from proofmill_server.cli.terminal import show_json, warn
from proofmill_server.core.config import load_settings


@dataclass(frozen=True)
class Finding:
    """The result of checking one backend."""

    backend: str
    works: bool
    detail: str
    """The device, or what is missing and how to get it."""


def doctor(as_json: options.JsonOption = False) -> None:
    """Try each backend, and say what those that do not work are missing. Fails if none works."""
    load_settings()
    if {"proofmill", "proofmill-client"} <= {*packages_distributions().get("proofmill", ())}:
        warn("proofmill and proofmill-client are alternatives; uninstall both, and then install only one")
    checks = []
    with progress_bar("Trying each backend", len(BACKENDS)) as advance:
        for backend in BACKENDS:
            checks.append(_examine(backend))
            advance()
    if as_json:
        show_json(checks)
    else:
        show_table(["Backend", "Works", "Detail"], [(f.backend, "yes" if f.works else "no", f.detail) for f in checks])
    if not any(finding.works for finding in checks):
        raise typer.Exit(1)


def _examine(backend: str) -> Finding:
    """Checks a backend in a process of its own, since a broken driver may crash it."""
    try:
        with proofmill.local(backend) as mill:
            name, field = mill.devices()[0].name, mill.field("bn254.fr")
            if field.mul(field.modulus - 2, field.modulus - 3).to_int() != 6:
                return Finding(backend, False, f"{name} computes wrongly; update its driver or compiler")
            return Finding(backend, True, name)
    except proofmill.Error as error:
        return Finding(backend, False, str(error))
