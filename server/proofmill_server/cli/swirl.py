"""The `proofmill swirl` commands, for the STARK of OpenVM."""

from typing import Annotated

import typer

from proofmill.formats.outputs import ending_pipes, write_files
from proofmill.formats.swirl import Job
from proofmill_server.cli import options
from proofmill_server.cli.overwriting import SWIRL_PROOF, require_harmless
from proofmill_server.cli.paths import input_paths, output_path
from proofmill_server.cli.terminal import working

app = typer.Typer(help="Prove with SWIRL, the STARK of OpenVM.", no_args_is_help=True)


@app.command()
def prove(
    case: Annotated[str, typer.Argument(metavar="CASE.json", help="A key and its traces. It may be gzipped.")],
    proof: Annotated[str, typer.Argument(metavar="PROOF", help="Gets the proof, in OpenVM's encoding.")],
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Prove one segment. The proof is not verified; OpenVM's verifier does that.

    A file called - is standard input or output.
    """
    sources, path = input_paths(case), output_path(proof)
    with ending_pipes(path):
        require_harmless(sources, [(path, SWIRL_PROOF)])
        job = Job(sources[0])
        with options.connect(server, backend, own_store=True) as mill, working("Proving"):
            content = mill.swirl.prove_job(job)
        write_files([(path, content)])
