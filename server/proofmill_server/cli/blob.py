"""The `proofmill blob` commands, which make and verify the KZG proofs of Ethereum's blobs (EIP-4844 and EIP-7594)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import proofmill
from proofmill._api.blobs import cut
from proofmill.formats.files import read_file
from proofmill.formats.identify import malformed
from proofmill.formats.outputs import write_files
from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES, versioned_hash
from proofmill.wire.limits import CELL_BYTES, CELLS_PER_BLOB
from proofmill_server.cli.blob_arguments import (
    Inputs,
    OutputOption,
    SetupOption,
    blaming,
    cell_indices,
    files_argument,
    report,
)
from proofmill_server.cli.blob_files import MAX_FILE_BYTES, Record, from_hex, raw_or_hex, read_blob
from proofmill_server.cli.options import BackendOption, JsonOption, ServerOption
from proofmill_server.cli.overwriting import BLOB, JSON
from proofmill_server.cli.paths import output_path
from proofmill_server.cli.terminal import to_json

app = typer.Typer(
    no_args_is_help=True,
    help="Prove, recover and verify Ethereum's blobs. A blob's file is raw or hex, and - is standard input.",
)

_ALL_INDICES = list(range(CELLS_PER_BLOB))


@app.command()
def commit(
    files: Annotated[list[str], files_argument("BLOB...")],
    setup: SetupOption = None,
    server: ServerOption = None,
    backend: BackendOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a line for each blob, with its commitment and its versioned hash."""
    inputs = Inputs(files, "BLOB...", setup)
    blobs = list(map(read_blob, inputs.paths))
    with inputs.connect(server, backend, "Committing") as (mill, kzg), blaming(inputs.paths):
        commitments = mill.eip4844.blob_to_commitment_batch(kzg, blobs)
    if as_json:
        print(to_json([_identity(commitment) for commitment in commitments]).decode(), end="")
    else:
        for commitment in commitments:
            print(f"0x{commitment.hex()} 0x{versioned_hash(commitment).hex()}")


@app.command()
def prove(
    files: Annotated[list[str], files_argument("BLOB...")],
    setup: SetupOption = None,
    eip4844: Annotated[bool, typer.Option("--eip4844", help="Make one proof a blob, for a version 0 wrapper.")] = False,
    output: OutputOption = "-",
    server: ServerOption = None,
    backend: BackendOption = None,
) -> None:
    """Write what a blob transaction needs: the commitment, the versioned hash and the 128 cell proofs of each blob."""
    inputs, path = Inputs(files, "BLOB...", setup), output_path(output)
    with inputs.writing((path, JSON)):
        blobs = list(map(read_blob, inputs.paths))
        with inputs.connect(server, backend, "Proving") as (mill, kzg), blaming(inputs.paths):
            if eip4844:
                commitments = mill.eip4844.blob_to_commitment_batch(kzg, blobs)
                proofs = [[proof] for proof in mill.eip4844.compute_blob_proof_batch(kzg, blobs, commitments)]
            else:
                proved = mill.eip7594.prove_blobs(kzg, blobs)
                commitments, proofs = [each.commitment for each in proved], [each.proofs for each in proved]
        items = [_identity(commitment) | {"proofs": some} for commitment, some in zip(commitments, proofs, strict=True)]
        write_files([(path, to_json(items))])


@app.command()
def verify(
    files: Annotated[list[str], files_argument("BLOB... PROOFS.json")],
    setup: SetupOption = None,
    server: ServerOption = None,
    backend: BackendOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify what `prove` wrote for these blobs, with or without --eip4844. It exits with 1 unless all is valid."""
    inputs = Inputs(files, "BLOB... PROOFS.json", setup)
    *paths, proofs_path = inputs.paths
    if len(records := Record.read_all(proofs_path, "the proofs of blobs")) != len(paths):
        message = f"{proofs_path} has the proofs of {len(records):,} blobs, and {len(paths):,} were given"
        raise proofmill.InvalidInput(message, "WRONG_LENGTH")
    claims = [_Claim.read(path, record) for path, record in zip(paths, records, strict=True)]
    with inputs.connect(server, backend, "Verifying") as (mill, kzg):
        objections = [objection for claim in claims if (objection := claim.objection(mill, kzg))]
    report(objections, as_json)


@app.command()
def cells(
    files: Annotated[list[str], files_argument("BLOB")],
    setup: SetupOption = None,
    no_proofs: Annotated[bool, typer.Option("--no-proofs", help="Leave out the proofs and the commitment.")] = False,
    output: OutputOption = "-",
    server: ServerOption = None,
    backend: BackendOption = None,
) -> None:
    """Extend a blob, and write its commitment and its 128 cells with their indices and proofs."""
    inputs, path = Inputs(files, "BLOB", setup), output_path(output)
    with inputs.writing((path, JSON)):
        blob = read_blob(inputs.paths[0])
        with inputs.connect(server, backend, "Extending") as (mill, kzg), blaming(inputs.paths):
            if no_proofs:
                document = {"indices": _ALL_INDICES, "cells": mill.eip7594.compute_cells(kzg, blob)}
            else:
                commitment = mill.eip4844.blob_to_commitment(kzg, blob)
                document = _extended(commitment, *mill.eip7594.compute_cells_and_proofs(kzg, blob))
        write_files([(path, to_json(document))])


@app.command()
def recover(
    files: Annotated[list[str], files_argument("CELLS")],
    setup: SetupOption = None,
    indices: Annotated[
        str | None, typer.Option(help="Such as 0-31,64-95. With it, CELLS holds only those cells, raw or hex.")
    ] = None,
    output: OutputOption = "-",
    blob: Annotated[str | None, typer.Option(metavar="PATH", help="Where to write the blob too, raw.")] = None,
    server: ServerOption = None,
    backend: BackendOption = None,
) -> None:
    """Recover a blob from at least 64 of its cells, and write what `cells` would.

    CELLS is JSON with `indices` and `cells`. If it has a `commitment`, the recovered blob must match that.
    """
    inputs, path = Inputs(files, "CELLS", setup), output_path(output)
    blob_paths = [] if blob is None else [output_path(blob)]
    with inputs.writing((path, JSON), *((each, BLOB) for each in blob_paths)):
        known, given, expected = _known_cells(source := inputs.paths[0], indices)
        with inputs.connect(server, backend, "Recovering") as (mill, kzg), blaming(others=str(source)):
            recovered, proofs = mill.eip7594.recover_cells_and_proofs(kzg, known, given)
            commitment = mill.eip4844.blob_to_commitment(kzg, data := b"".join(recovered[: CELLS_PER_BLOB // 2]))
        if expected not in (None, commitment):
            raise proofmill.InvalidInput(f"{source}: its cells are not those of its commitment", "INCONSISTENT_CELLS")
        write_files([(path, to_json(_extended(commitment, recovered, proofs))), *((each, data) for each in blob_paths)])


@app.command()
def verify_cells(
    files: Annotated[list[str], files_argument("CELLS.json")],
    setup: SetupOption = None,
    server: ServerOption = None,
    backend: BackendOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify all or some of the cells that `cells` wrote. It exits with 1 unless they are valid."""
    inputs = Inputs(files, "CELLS.json", setup)
    record = Record.read(inputs.paths[0], "cells in JSON")
    commitment, known = record.value("commitment", POINT_BYTES), record.numbers("indices")
    given, proofs = record.values("cells", CELL_BYTES), record.values("proofs", POINT_BYTES)
    if not given:
        raise malformed(record.name, "it has no cells")
    with inputs.connect(server, backend, "Verifying") as (mill, kzg), blaming(others=record.name):
        is_valid = mill.eip7594.verify_cell_proof_batch(kzg, [commitment] * len(known), known, given, proofs)
    report([] if is_valid else [f"{record.name}: its proofs are not valid for its cells and its commitment"], as_json)


@app.command("open")
def open_blob(
    files: Annotated[list[str], files_argument("BLOB")],
    point: Annotated[str, typer.Option(help="The point z, as 32 big-endian bytes in hex.")],
    setup: SetupOption = None,
    output: OutputOption = "-",
    server: ServerOption = None,
    backend: BackendOption = None,
) -> None:
    """Prove a blob's value y at a point z, and write all that the point evaluation precompile takes."""
    inputs, path = Inputs(files, "BLOB", setup), output_path(output)
    if (z := from_hex(point, ELEMENT_BYTES)) is None:
        raise typer.BadParameter(f"it should have {2 * ELEMENT_BYTES} hex digits", param_hint="--point")
    with inputs.writing((path, JSON)):
        blob = read_blob(inputs.paths[0])
        with inputs.connect(server, backend, "Proving") as (mill, kzg), blaming(inputs.paths, "--point"):
            proof, y = mill.eip4844.compute_proof(kzg, blob, z)
            commitment = mill.eip4844.blob_to_commitment(kzg, blob)
        write_files([(path, to_json(_identity(commitment) | {"z": z, "y": y, "proof": proof}))])


@app.command()
def verify_opening(
    files: Annotated[list[str], files_argument("OPENING.json")],
    setup: SetupOption = None,
    server: ServerOption = None,
    backend: BackendOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify what `open` wrote. It exits with 1 unless that is valid."""
    inputs = Inputs(files, "OPENING.json", setup)
    record = Record.read(inputs.paths[0], "an opening in JSON")
    commitment, proof = record.value("commitment", POINT_BYTES), record.value("proof", POINT_BYTES)
    z, y = record.value("z", ELEMENT_BYTES), record.value("y", ELEMENT_BYTES)
    objection = _hash_objection(record, commitment)
    with inputs.connect(server, backend, "Verifying") as (mill, kzg), blaming(others=record.name):
        if not mill.eip4844.verify_proof(kzg, commitment, z, y, proof):
            objection = f"{record.name}: its proof is not valid for its commitment, z and y"
    report([objection] if objection else [], as_json)


@dataclass(frozen=True)
class _Claim:
    """A blob, with its item of what `prove` wrote."""

    path: Path
    blob: bytes
    record: Record
    commitment: bytes
    proofs: list[bytes]

    @classmethod
    def read(cls, path: Path, record: Record) -> "_Claim":
        commitment, proofs = record.value("commitment", POINT_BYTES), record.values("proofs", POINT_BYTES)
        if len(proofs) not in (1, CELLS_PER_BLOB):
            raise malformed(record.name, f"it has {len(proofs):,} proofs; a blob has 1 or {CELLS_PER_BLOB}")
        return cls(path, read_blob(path), record, commitment, proofs)

    def objection(self, mill: proofmill.Client, setup: proofmill.KzgSetup) -> str | None:
        """Returns why the claim is invalid, or None if it is valid."""
        with blaming([self.path], self.record.name):
            if len(self.proofs) == 1:
                is_valid = mill.eip4844.verify_blob_proof(setup, self.blob, self.commitment, self.proofs[0])
            else:
                commitments, extended = [self.commitment] * CELLS_PER_BLOB, mill.eip7594.compute_cells(setup, self.blob)
                is_valid = mill.eip7594.verify_cell_proof_batch(setup, commitments, _ALL_INDICES, extended, self.proofs)
        if not is_valid:
            return f"{self.record.name}: its commitment and proofs are not valid for {self.path}"
        return _hash_objection(self.record, self.commitment)


def _known_cells(path: Path, ranges: str | None) -> tuple[list[int], list[bytes], bytes | None]:
    """Returns the indices and the cells to recover from, and the blob's commitment if the file has it."""
    if ranges is not None:
        count = len(indices := cell_indices(ranges))
        data = raw_or_hex(read_file(path, "", MAX_FILE_BYTES), count * CELL_BYTES, f"a file of {count} cells")
        return indices, cut(data, CELL_BYTES), None
    record = Record.read(path, "cells in JSON (raw or hex ones need --indices)")
    commitment = record.value("commitment", POINT_BYTES) if "commitment" in record else None
    return record.numbers("indices"), record.values("cells", CELL_BYTES), commitment


def _hash_objection(record: Record, commitment: bytes) -> str | None:
    if "versioned_hash" in record and record.value("versioned_hash", 32) != versioned_hash(commitment):
        return f"{record.name}: its versioned hash is not that of its commitment"
    return None


def _identity(commitment: bytes) -> dict[str, Any]:
    return {"commitment": commitment, "versioned_hash": versioned_hash(commitment)}


def _extended(commitment: bytes, all_cells: list[bytes], proofs: list[bytes]) -> dict[str, Any]:
    return {"commitment": commitment, "indices": _ALL_INDICES, "cells": all_cells, "proofs": proofs}
