"""proofmill prove, proofmill verify, proofmill setup"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import proofmill
from proofmill.formats.container import open_file
from proofmill.formats.files import replacing
from proofmill.formats.wtns import read_witness
from proofmill_server.cli import options
from proofmill_server.cli.overwriting import DEVELOPMENT_KEY, JSON, VERIFICATION_KEY, require_harmless
from proofmill_server.cli.terminal import complain, show_json, warn, working

_PROVE_FILES = "[CIRCUIT.zkey] WITNESS.wtns PROOF.json PUBLIC.json"


def prove(
    files: Annotated[list[Path], typer.Argument(metavar=_PROVE_FILES, help="The key is left out with --key.")],
    key: Annotated[str | None, typer.Option(help="A stored key's name or id.")] = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Make a Groth16 proof. It takes rapidsnark's arguments, and writes the JSON that snarkjs reads."""
    if len(files) != (3 if key else 4):
        raise typer.BadParameter(f"expected {_PROVE_FILES}, with either CIRCUIT.zkey or --key")
    *zkey, witness_path, proof_path, public_path = files
    require_harmless(files[:-2], [(proof_path, JSON), (public_path, JSON)])
    witness, label = open_file(witness_path, "the witness")
    read_witness(witness, label)
    # A private service lives for one proof, so it neither keeps the key nor builds tables for it.
    with (
        replacing(proof_path) as proof_file,
        replacing(public_path) as public_file,
        options.connect(server, backend, own_store=not key, table_share="0") as mill,
        working("Proving"),
    ):
        stored = mill.groth16.key(key) if key else mill.groth16.upload(zkey[0])
        proof = mill.groth16.prove(stored, witness_path if witness_path.is_file() else witness)
        for file, content in (proof_file, proof.to_json()), (public_file, proof.public_json()):
            file.write(_json(content))
            file.flush()


def verify(
    verification_key: Path,
    public: Path,
    proof: Path,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Verify a Groth16 proof. It takes snarkjs's arguments, and exits with 1 unless the proof is valid."""
    key, claim = proofmill.VerifyingKey.from_json(verification_key), proofmill.Proof.from_json(proof, public)
    if (given := len(claim.public_signals)) != len(key.ic) - 1:
        message = f"{public} has {given:,} public signals and {verification_key} needs {len(key.ic) - 1:,}"
        raise proofmill.InvalidInput(message, "WRONG_LENGTH")
    with options.connect(server, backend, own_store=True) as mill, working("Verifying"):
        is_valid = mill.groth16.verify(key, claim)
    if as_json:
        show_json({"valid": is_valid})
    elif is_valid:
        print("OK")
    else:
        complain(f"{proof} is not a valid proof of {public}")
    if not is_valid:
        raise typer.Exit(1)


def setup(
    r1cs: Path,
    zkey: Path,
    verification_key: Annotated[Path | None, typer.Option(help="Where to write verification_key.json too.")] = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Make a Groth16 key for development. One party draws its secrets, so it is not for production."""
    outputs = [(zkey, DEVELOPMENT_KEY), *([(verification_key, VERIFICATION_KEY)] if verification_key else [])]
    require_harmless([r1cs], outputs)
    with options.connect(server, backend, own_store=True, table_share="0") as mill, working("Setting up"):
        mill.groth16.setup(r1cs, zkey)
        if verification_key:
            with replacing(verification_key) as file:
                file.write(_json(mill.groth16.verifying_key(mill.groth16.upload(zkey)).to_json()))
    warn(f"{zkey} is not for production: whoever ran this setup could forge proofs. Hold a ceremony for a real key.")


def _json(content: Any) -> bytes:
    return json.dumps(content, indent=1).encode()
