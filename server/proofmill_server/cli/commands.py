"""The list of commands. Only the one that is run is imported, since importing all takes longer than most calls."""

import signal
import sys
from collections import UserDict
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from proofmill_server.cli.plain_arguments import plain_arguments

# Each command, in the order of the help, with the function or the Typer app that it is.
_COMMANDS = {
    "serve": "serve.serve",
    "worker": "serve.worker",
    "scheduler": "serve.scheduler",
    "credentials": "credentials.credentials",
    "fullprove": "circom.fullprove",
    "witness": "circom.witness",
    "calldata": "circom.calldata",
    "prove": "groth16.prove",
    "verify": "groth16.verify",
    "setup": "setup.setup",
    "msm": "msm.msm",
    "devices": "devices.devices",
    "status": "status.status",
    "bench": "bench.bench",
    "demo": "demo.demo",
    "doctor": "doctor.doctor",
    "artifacts": "artifacts.app",
    "blob": "blob.app",
    "swirl": "swirl.app",
}
# These find wrong usage before they read anything, so Typer can run one again in order to report it.
PLAIN_COMMANDS = "fullprove", "witness", "calldata", "prove", "verify", "msm", "status"


def run_plainly(words: Sequence[str]) -> bool:
    """Runs a plain command line as Typer would, but sooner. It returns False for one that Typer must run."""
    if not words or words[0] not in PLAIN_COMMANDS:
        return False
    command = _load(_COMMANDS[words[0]])
    if (arguments := plain_arguments(command, words[1:])) is None:
        return False
    try:
        command(**arguments)
    except typer.BadParameter:
        return False
    except typer.Exit as ending:
        sys.exit(ending.exit_code)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    return True


class LazyGroup(TyperGroup):
    """The group of all commands."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self.commands = _LazyCommands(_COMMANDS)


class _LazyCommands(UserDict[str, Any]):
    """A mapping that holds where each command is, and gives the command itself."""

    def __getitem__(self, name: str) -> Any:
        found, parent = _load(self.data[name]), typer.Typer()
        if isinstance(found, typer.Typer):
            parent.add_typer(found, name=name)
        else:
            parent.command(name)(found)
        return typer.main.get_group(parent).commands[name]


def _load(place: str) -> Any:
    module, _, attribute = place.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), attribute)
