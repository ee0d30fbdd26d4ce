"""The command `proofmill setup`."""

from pathlib import Path
from typing import Annotated

import typer

import proofmill
from proofmill._api.groth16.setup import SetupFiles
from proofmill.formats.outputs import Content, ending_pipes, write_files
from proofmill_server.cli import options
from proofmill_server.cli.overwriting import NEW_KEY, VERIFICATION_KEY, require_harmless
from proofmill_server.cli.paths import input_paths, output_path
from proofmill_server.cli.terminal import to_json, warn, working


def setup(
    r1cs: str,
    zkey: str,
    ptau: Annotated[
        str | None, typer.Option(metavar="PATH", help="A powers-of-tau file that is prepared for phase 2.")
    ] = None,
    verification_key: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where to write verification_key.json too.")
    ] = None,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
) -> None:
    """Make a Groth16 key.

    With --ptau it is the key of `snarkjs groth16 setup`, and needs `snarkjs zkey contribute` before it is safe.

    Without it, one party draws the secrets, so the key is only for development.
    """
    inputs, key_path = input_paths(r1cs, *([] if ptau is None else [ptau])), output_path(zkey)
    json_path = None if verification_key is None else output_path(verification_key)
    kinds = [(key_path, NEW_KEY), *([(json_path, VERIFICATION_KEY)] if json_path else [])]
    with ending_pipes(*dict(kinds)):
        require_harmless(inputs, kinds)
        if json_path and key_path.resolve() == json_path.resolve() and not key_path.is_char_device():
            raise proofmill.InvalidInput(f"{key_path} is named twice, and would get both keys", "UNWRITABLE_FILE")
        files = SetupFiles(inputs[0], None if ptau is None else inputs[1])
        with options.connect(server, backend, own_store=True, table_share="0") as mill, working("Setting up"):
            key = mill.groth16._new_key(files)
            outputs: list[tuple[Path, Content]] = [(key_path, key)]
            if json_path:
                outputs.append((json_path, to_json(mill.groth16.verifying_key(mill.groth16.upload(key)).to_json())))
        write_files(outputs)
    if ptau is None:
        warn(f"{key_path} is not for production: whoever ran this setup could forge proofs. Use --ptau for a real key.")
    else:
        cure = f"Run `snarkjs zkey contribute {key_path} final.zkey`, and export the verification key from that."
        warn(f"{key_path} is not safe yet: anyone can forge proofs until it has a contribution. {cure}")
