"""The `proofmill artifacts` commands, which manage the store."""

from pathlib import Path
from typing import Annotated, Any

import typer

from proofmill.formats.files import OpenFile, open_file
from proofmill.formats.identify import Kind, identify, leading_text, malformed, wrong_file
from proofmill_server.cli import options
from proofmill_server.cli.display import show_table, uploading
from proofmill_server.cli.files import ValuesFile, explaining
from proofmill_server.cli.paths import input_paths, upload_source
from proofmill_server.cli.terminal import note, show_json, size

app = typer.Typer(help="List, upload, name and delete what the service stores.")

_Reference = Annotated[str, typer.Argument(help="An id or a name.")]
_Replace = Annotated[bool, typer.Option("--replace-name", help="Take the name from another artifact that has it.")]


@app.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context,
    server: Annotated[str | None, typer.Option(help="For listing. With a command, put it after that.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    if context.invoked_subcommand is None:
        list_artifacts(server, as_json)
    elif server or as_json:
        raise typer.BadParameter(f"put --server and --json after `{context.invoked_subcommand}`")


@app.command("list")
def list_artifacts(server: options.ServerOption = None, as_json: options.JsonOption = False) -> None:
    """List the artifacts."""
    with options.connect(server, None) as mill:
        found = mill.artifacts.list()
    if as_json:
        show_json(found)
    elif not found:
        note("Nothing is stored.")
    else:
        rows = [
            (
                ", ".join(a.names) or None,
                a.kind,
                a.group,
                f"{a.count:,}",
                size(a.size_bytes),
                size(a.device_bytes),
                size(a.table_bytes),
                a.id,
            )
            for a in found
        ]
        show_table(["Names", "Kind", "Group or curve", ">Count", ">Stored", ">On device", ">Tables", "Id"], rows)


@app.command()
def upload(
    file: Annotated[str, typer.Argument(help="A .zkey, .wasm, graph, .ptau or trusted_setup.txt; or points.")],
    group: Annotated[str | None, typer.Option(help="Of the points, such as bn254.g1.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call them.")] = None,
    replace_name: _Replace = False,
    encoding: options.EncodingOption = "le",
    check: options.CheckOption = "subgroup",
    max_length: Annotated[
        int | None, typer.Option(min=1, help="Store only as much of a .ptau as polynomials of this length need.")
    ] = None,
    server: options.ServerOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Check and store a Groth16 key, a circuit, a KZG setup or the bases of an MSM, and print its id.

    A file called - is standard input.
    """
    (path,) = input_paths(file)
    if group and max_length:
        raise typer.BadParameter("it is for a .ptau file, and cannot go with --group", param_hint="--max-length")
    # What is plainly wrong with the file is found before a service is started.
    if group:
        points = ValuesFile(path, "points")
    else:
        api = _api_for(path, opened := open_file(path, ""))
    naming: dict[str, Any] = {"name": name, "replace_name": replace_name}
    with options.connect(server, None, table_share="0") as mill, uploading():
        if group:
            with explaining(points):
                stored = mill.group(group).upload(points.values, encoding=encoding, check=check, **naming).id
        elif max_length:
            stored = mill.kzg.upload(upload_source(path, opened), max_length=max_length, **naming).id
        else:
            stored = getattr(mill, api).upload(upload_source(path, opened), **naming).id
        artifact = mill.artifacts.get(stored)
    if as_json:
        show_json(artifact)
    else:
        print(artifact.id)


@app.command("name")
def name_artifact(
    artifact: _Reference,
    name: Annotated[str, typer.Argument(help="Letters, digits, dots, hyphens and underscores.")],
    replace_name: _Replace = False,
    server: options.ServerOption = None,
) -> None:
    """Give an artifact one more name."""
    with options.connect(server, None) as mill:
        mill.artifacts.name(artifact, name, replace_name=replace_name)


@app.command()
def delete(artifact: _Reference, server: options.ServerOption = None) -> None:
    """Delete an artifact and all its names."""
    with options.connect(server, None) as mill:
        mill.artifacts.delete(artifact)


def _api_for(path: Path, file: OpenFile) -> str:
    """Returns the client's attribute that uploads a file, and refuses a file that is no key, circuit or setup."""
    kind, text = identify(file.content), leading_text(file.content)
    if kind in (Kind.WASM, Kind.GRAPH):
        return "circom"
    # Of a faulty setup in text, the parser can say which line is wrong.
    may_be_text = kind is None and (path.suffix.lower() == ".txt" or (text[:1].isdigit() and text.isascii()))
    if kind in (Kind.ZKEY, Kind.PTAU, Kind.KZG_TEXT) or may_be_text or (kind is Kind.JSON and text.startswith("{")):
        return "groth16" if kind is Kind.ZKEY else "kzg"
    wanted = "a .zkey, a circuit's .wasm or graph, a .ptau or a trusted_setup.txt"
    if kind in (None, Kind.JSON, Kind.ZEROED) and path.suffix.lower() not in (".zkey", ".ptau"):
        raise malformed(file.name, f"this is not {wanted}; for a file of points, give --group")
    raise wrong_file(file.name, file.content, wanted)
