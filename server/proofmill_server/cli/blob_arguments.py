"""What the `proofmill blob` commands have in common: their files, their setup, their output and their verdicts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import proofmill
from proofmill.formats.files import OpenFile, open_file
from proofmill.formats.identify import leading_text
from proofmill.formats.outputs import ending_pipes
from proofmill.formats.setups import setup_kind
from proofmill.wire.limits import BLOB_BYTES, CELLS_PER_BLOB
from proofmill_server.cli import options
from proofmill_server.cli.overwriting import require_harmless
from proofmill_server.cli.paths import input_paths
from proofmill_server.cli.terminal import complain, show_json, working
from proofmill_server.core.environment import Backend

SetupOption = Annotated[str | None, typer.Option(help="A stored setup's name or id, in place of the file SETUP.")]
OutputOption = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="Where to write the JSON.")]

_START_OF_HEX = re.compile(r'"?(0[xX]|[0-9a-fA-F]{32})')


def files_argument(names: str) -> Any:
    """Declares a command's files: the setup's, and then these."""
    return typer.Argument(metavar=f"[SETUP] {names}", help="SETUP is trusted_setup.txt, and is left out with --setup.")


class Inputs:
    """A command's input files and its setup, which is a stored one or else the first file.

    `names` spells the files after the setup, as `files_argument` got them. One that ends in ... may be repeated.
    """

    def __init__(self, files: Sequence[str], names: str, stored: str | None) -> None:
        extra = len(files) - (stored is None) - len(names.split())
        if extra < 0 or (extra and "..." not in names):
            raise typer.BadParameter(f"expected [SETUP] {names}, with either SETUP or --setup")
        self._stored, self._all = stored, input_paths(*files)
        self.paths = self._all[stored is None :]

    @contextmanager
    def writing(self, *outputs: tuple[Path, str]) -> Iterator[None]:
        """Checks the outputs, each of which comes with its kind, before the block makes and writes them."""
        with ending_pipes(*dict(outputs)):
            require_harmless(self._all, outputs)
            yield

    @contextmanager
    def connect(
        self, server: str | None, backend: Backend | None, activity: str
    ) -> Iterator[tuple[proofmill.Client, proofmill.KzgSetup]]:
        """Yields a client and the setup, which is uploaded if the service lacks it."""
        source = self._setup_file() if self._stored is None else self._stored
        # A private service lives for one command, so it neither keeps a setup's file nor builds MSM tables for it.
        client = options.connect(server, backend, own_store=self._stored is None, table_share="0")
        with client as mill, working(activity):
            yield mill, _stored_setup(mill, source) if isinstance(source, str) else mill.kzg.upload(source)

    def _setup_file(self) -> OpenFile:
        file = open_file(self._all[0], "")
        if file.content.nbytes == BLOB_BYTES or _START_OF_HEX.match(leading_text(file.content)):
            raise typer.BadParameter(f"{file.name} seems to be a blob; put the setup's file first, or give --setup")
        setup_kind(*file)
        return file


@contextmanager
def blaming(blobs: Sequence[Path] = (), others: str | None = None) -> Iterator[None]:
    """Makes an error about an input name its file: the blob's own, or `others` for every other input."""
    try:
        yield
    except proofmill.InvalidInput as error:
        if error.field == "blobs" and error.index is not None:
            error.args = (f"{blobs[error.index]}{str(error).removeprefix(f'blobs[{error.index}]')}",)
        elif error.field and others:
            error.args = (f"{others}: {error}",)
        raise


def cell_indices(ranges: str) -> list[int]:
    """Parses the value of --indices, such as 0-31,64,66."""
    indices: list[int] = []
    for part in ranges.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,3})\s*(?:-\s*([0-9]{1,3})\s*)?", part)
        if not match or not (first := int(match[1])) <= (last := int(match[2] or match[1])) < CELLS_PER_BLOB:
            problem = f"{part!r} is no index from 0 to {CELLS_PER_BLOB - 1}, nor a range of them such as 0-63"
            raise typer.BadParameter(problem, param_hint="--indices")
        indices += range(first, last + 1)
    return indices


def report(objections: Sequence[str], as_json: bool) -> None:
    """Prints a verdict, and exits with 1 if there are objections."""
    if as_json:
        show_json({"valid": not objections})
    elif not objections:
        print("OK")
    for objection in objections:
        complain(objection)
    if objections:
        raise typer.Exit(1)


def _stored_setup(mill: proofmill.Client, reference: str) -> proofmill.KzgSetup:
    try:
        return mill.kzg.setup(reference)
    except (proofmill.NotFound, proofmill.InvalidInput) as error:
        if Path(reference).suffix in (".txt", ".json"):
            error.args = (f"{error}; to use a setup's file, put it first and leave out --setup",)
        raise
