"""The Groth16 commands: `proofmill prove` and `proofmill verify`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import proofmill
from proofmill._api.groth16.keys import KeyFile
from proofmill.formats.files import open_file
from proofmill.formats.identify import Kind, identify
from proofmill.formats.outputs import ending_pipes, write_files
from proofmill.formats.wtns import read_witness
from proofmill.wire import status
from proofmill_server.cli import options
from proofmill_server.cli.overwriting import JSON, require_harmless
from proofmill_server.cli.paths import input_paths, output_path
from proofmill_server.cli.terminal import complain, show_json, to_json, working

_PROVE_FILES = "[CIRCUIT.zkey] WITNESS.wtns PROOF.json PUBLIC.json"


def prove(
    files: Annotated[list[str], typer.Argument(metavar=_PROVE_FILES, help="The key is left out with --key.")],
    key: Annotated[str | None, typer.Option(help="A stored key's name or id.")] = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Make a Groth16 proof. It takes rapidsnark's arguments, and writes the JSON that snarkjs reads.

    A file called - is standard input or output.
    """
    if len(files) != (3 if key else 4):
        raise typer.BadParameter(f"expected {_PROVE_FILES}, with either CIRCUIT.zkey or --key")
    inputs, proof_path, public_path = input_paths(*files[:-2]), output_path(files[-2]), output_path(files[-1])
    with ending_pipes(proof_path, public_path):
        require_harmless(inputs, [(proof_path, JSON), (public_path, JSON)])
        # What is plainly wrong with the files is found before a service is started.
        zkey, witness = key or KeyFile(inputs[0]), open_file(inputs[-1], "")
        if identify(witness.content) is not Kind.JSON:
            read_witness(*witness)
        # A private service lives for one proof, so it neither keeps the key nor builds tables for it.
        with options.connect(server, backend, own_store=not key, table_share="0") as mill, working("Proving"):
            stored = mill.groth16.key(zkey) if isinstance(zkey, str) else mill.groth16._stored(zkey)
            proof = mill.groth16.prove(stored, witness)
        write_proof(proof, proof_path, public_path)


def verify(
    verification_key: str,
    public: str,
    proof: str,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Verify a Groth16 proof. It takes snarkjs's arguments, and exits with 1 unless the proof is valid."""
    key_path, public_path, proof_path = input_paths(verification_key, public, proof)
    key, claim = proofmill.VerifyingKey.from_json(key_path), proofmill.Proof.from_json(proof_path, public_path)
    if (given := len(claim.public_signals)) != len(key.ic) - 1:
        message = f"{public_path} has {given:,} public signals and {key_path} needs {len(key.ic) - 1:,}"
        raise proofmill.InvalidInput(message, "WRONG_LENGTH")
    with options.connect(server, backend, own_store=True) as mill, working("Verifying"):
        objection = _objection(mill, key, claim)
    if as_json:
        show_json({"valid": objection is None})
    elif objection is None:
        print("OK")
    if objection is not None:
        complain(f"{proof_path} is not a valid proof of {public_path}: {objection}")
        raise typer.Exit(1)


def write_proof(proof: proofmill.Proof, proof_path: Path, public_path: Path) -> None:
    write_files([(proof_path, to_json(proof.to_json())), (public_path, to_json(proof.public_json()))])


def _objection(mill: proofmill.Client, key: proofmill.VerifyingKey, proof: proofmill.Proof) -> str | None:
    """Returns why the proof is invalid, or None if it is valid."""
    (verdict,) = status.results_of(mill.groth16._verdicts(key, [proof]), lambda outcome: outcome)
    if verdict.valid:
        return None
    b: Any = proof.b
    if b and mill.groth16.verify(key, replace(proof, b=(b[0][::-1], b[1][::-1]))):
        return "the halves of each coordinate of pi_b are exchanged, as a Solidity verifier takes them"
    return verdict.objection or "the service gave no reason"
