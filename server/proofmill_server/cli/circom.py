"""The commands from a circuit's inputs to its calldata: `proofmill fullprove`, `witness` and `calldata`."""

from typing import Annotated

import typer

import proofmill
from proofmill._api.circom import CircuitFile, open_inputs
from proofmill._api.groth16.keys import KeyFile
from proofmill.formats.outputs import ending_pipes, write_files
from proofmill_server.cli import options
from proofmill_server.cli.groth16 import write_proof
from proofmill_server.cli.overwriting import JSON, WITNESS, require_harmless
from proofmill_server.cli.paths import input_paths, output_path
from proofmill_server.cli.terminal import working

_FULLPROVE_FILES = "INPUT.json [CIRCUIT.wasm] [CIRCUIT.zkey] PROOF.json PUBLIC.json"
_WITNESS_FILES = "[CIRCUIT.wasm] INPUT.json WITNESS.wtns"

_CircuitOption = Annotated[str | None, typer.Option(help="A stored circuit's name or id, in place of its file.")]


def fullprove(
    files: Annotated[list[str], typer.Argument(metavar=_FULLPROVE_FILES, help="The .wasm may also be a graph.")],
    circuit: _CircuitOption = None,
    key: Annotated[str | None, typer.Option(help="A stored key's name or id, in place of its file.")] = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Make a Groth16 proof from a circuit's inputs. It takes the arguments of `snarkjs groth16 fullprove`.

    A file called - is standard input or output.
    """
    if len(files) != 5 - bool(circuit) - bool(key):
        raise typer.BadParameter(f"expected {_FULLPROVE_FILES}, where --circuit and --key each replace a file")
    sources, proof_path, public_path = input_paths(*files[:-2]), output_path(files[-2]), output_path(files[-1])
    with ending_pipes(proof_path, public_path):
        require_harmless(sources, [(proof_path, JSON), (public_path, JSON)])
        inputs, program, zkey = open_inputs(sources[0]), circuit or CircuitFile(sources[1]), key or KeyFile(sources[-1])
        connection = options.connect(server, backend, own_store=not (key or circuit), table_share="0")
        with connection as mill, working("Proving"):
            stored = _stored(mill, program)
            stored_key = mill.groth16.key(zkey) if isinstance(zkey, str) else mill.groth16._stored(zkey)
            proof = mill.groth16.full_prove(stored_key, stored, inputs)
        write_proof(proof, proof_path, public_path)


def witness(
    files: Annotated[list[str], typer.Argument(metavar=_WITNESS_FILES, help="The .wasm may also be a graph.")],
    circuit: _CircuitOption = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Compute a circuit's witness. It takes the arguments of `snarkjs wtns calculate`.

    A file called - is standard input or output.
    """
    if len(files) != 3 - bool(circuit):
        raise typer.BadParameter(f"expected {_WITNESS_FILES}, with either CIRCUIT.wasm or --circuit")
    sources, path = input_paths(*files[:-1]), output_path(files[-1])
    with ending_pipes(path):
        require_harmless(sources, [(path, WITNESS)])
        program, inputs = circuit or CircuitFile(sources[0]), open_inputs(sources[-1])
        with options.connect(server, backend, own_store=not circuit) as mill, working("Computing the witness"):
            content = mill.circom.witness(_stored(mill, program), inputs)
        write_files([(path, content)])


def calldata(
    public: Annotated[str, typer.Argument()] = "public.json", proof: Annotated[str, typer.Argument()] = "proof.json"
) -> None:
    """Print the arguments of a Solidity verifier, as `snarkjs zkey export soliditycalldata` does."""
    public_path, proof_path = input_paths(public, proof)
    print(proofmill.Proof.from_json(proof_path, public_path).to_calldata())


def _stored(mill: proofmill.Client, circuit: str | CircuitFile) -> proofmill.Circuit:
    return mill.circom.circuit(circuit) if isinstance(circuit, str) else mill.circom._stored(circuit)
