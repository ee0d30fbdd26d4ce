"""The `proofmill` command."""

import sys
from typing import Annotated

import typer

import proofmill
from proofmill_kernels.errors import EngineError
from proofmill_server.cli.commands import LazyGroup, run_plainly
from proofmill_server.cli.terminal import checked_stdout, complain

app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata  # which is slow to import

        print(f"proofmill {metadata.version('proofmill')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show it.")] = False,
) -> None:
    """A remote GPU proving service. Each setting is also a PROOFMILL_* variable."""


def main() -> None:
    try:
        with checked_stdout():
            if not run_plainly(sys.argv[1:]):
                app(prog_name="proofmill")
    except (proofmill.Error, EngineError) as error:
        complain(str(error))
        sys.exit(1)
