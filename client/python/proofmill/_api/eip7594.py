"""EIP-7594's (PeerDAS) functions on cells, on the specification's bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmill._api.blobs import Blobs, Bytes, checked, cut, end_to_end, send
from proofmill._api.kzg import KzgSetup
from proofmill._core.arguments import listed
from proofmill._errors import Error, InvalidInput, require_success
from proofmill._transport.call import Transport, is_preparing
from proofmill._values.execution import Execution
from proofmill._values.packing import is_packed
from proofmill.v1 import eip7594_pb2 as pb
from proofmill.wire import status
from proofmill.wire.blobs import POINT_BYTES
from proofmill.wire.limits import (
    BLOB_BYTES,
    CELL_BYTES,
    CELLS_PER_BLOB,
    MAX_EXTENDED_BLOBS,
    MAX_PROVED_BLOBS,
    MAX_VERIFIED_CELLS,
)

Cells = Iterable[Bytes] | Bytes | NDArray[np.uint8]
"""Several cells, as an iterable or end to end in one buffer."""
Indices = Iterable[int] | NDArray[np.integer[Any]]
CellsAndProofs = tuple[list[bytes], list[bytes]]


@dataclass(frozen=True)
class BlobProofs:
    """What a blob transaction and its version 1 wrapper hold for one blob, besides the blob itself."""

    commitment: bytes
    versioned_hash: bytes
    proofs: list[bytes]
    """The proofs of its 128 cells."""
    execution: Execution | None = field(default=None, compare=False, repr=False)


class Eip7594:
    """The KZG functions of EIP-7594. A batch of blobs may have any length, and one `timeout` covers all of it."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def prove_blobs(self, setup: KzgSetup, blobs: Blobs, *, timeout: float | None = None) -> list[BlobProofs]:
        """Returns the commitment, the versioned hash and the cell proofs of each blob, which is what a sender needs.

        A bad blob fails alone: its error is raised, and the error's `outcomes` has the results of the others.
        """
        data, refused = _well_formed(blobs)
        if refused and is_preparing():
            raise refused[min(refused)]
        outcomes: dict[int, BlobProofs | Error] = dict(refused)
        places = (place for place in range(data.nbytes // BLOB_BYTES + len(refused)) if place not in refused)
        for response in self._in_parts("ProveBlobs", setup, timeout, "blobs", data, BLOB_BYTES, MAX_PROVED_BLOBS):
            execution = Execution._of(response.execution)
            for sent_as, outcome in enumerate(response.outcomes):
                place = next(places)
                if outcome.HasField("error"):
                    outcomes[place] = status.renumbered(status.from_item(outcome.error), elements=place - sent_as)
                else:
                    outcomes[place] = _blob_proofs(outcome.proved, execution)
        return require_success([outcomes[place] for place in sorted(outcomes)])

    def compute_cells(self, setup: KzgSetup, blob: Bytes, *, timeout: float | None = None) -> list[bytes]:
        """Returns a blob's 128 cells, as the specification's `compute_cells` does."""
        return self.compute_cells_batch(setup, [blob], timeout=timeout)[0]

    def compute_cells_batch(self, setup: KzgSetup, blobs: Blobs, *, timeout: float | None = None) -> list[list[bytes]]:
        """Returns the cells of each blob. A bad blob fails the batch, and the error's `index` is the blob's."""
        data = end_to_end(blobs, BLOB_BYTES, "blobs")
        responses = self._in_parts("ComputeCells", setup, timeout, "blobs", data, BLOB_BYTES, MAX_EXTENDED_BLOBS)
        return [cells for response in responses for cells in _by_blob(response.cells, CELL_BYTES)]

    def compute_cells_and_proofs(self, setup: KzgSetup, blob: Bytes, *, timeout: float | None = None) -> CellsAndProofs:
        """Returns a blob's cells and their proofs, as the specification's `compute_cells_and_kzg_proofs` does."""
        return self.compute_cells_and_proofs_batch(setup, [blob], timeout=timeout)[0]

    def compute_cells_and_proofs_batch(
        self, setup: KzgSetup, blobs: Blobs, *, timeout: float | None = None
    ) -> list[CellsAndProofs]:
        """Returns the cells and proofs of each blob. A bad blob fails the batch, as in `compute_cells_batch`."""
        method, data = "ComputeCellsAndProofs", end_to_end(blobs, BLOB_BYTES, "blobs")
        return _cells_and_proofs(self._in_parts(method, setup, timeout, "blobs", data, BLOB_BYTES, MAX_EXTENDED_BLOBS))

    def recover_cells_and_proofs(
        self, setup: KzgSetup, indices: Indices, cells: Cells, *, timeout: float | None = None
    ) -> CellsAndProofs:
        """Returns all of a blob's cells and proofs, as the specification's `recover_cells_and_kzg_proofs` does.

        It needs at least 64 cells, with ascending indices. Cells that contradict each other are refused.
        """
        known = _cell_indices(indices)
        return self._recover(setup, known, _one_for_each(known, cells, CELL_BYTES, "cells"), timeout)[0]

    def recover_cells_and_proofs_batch(
        self, setup: KzgSetup, indices: Indices, cells: Iterable[Cells] | Cells, *, timeout: float | None = None
    ) -> list[CellsAndProofs]:
        """Recovers several blobs, of which the cells with the same indices are known.

        `cells` has those of each blob, or all of them end to end in one buffer. A bad cell fails the batch; the error's
        `item` is the blob's position, and its `index` the cell's among those of that blob.
        """
        known = _cell_indices(indices)
        if is_packed(cells):
            data = end_to_end(cells, max(len(known), 1) * CELL_BYTES, "cells")
        else:
            blobs = enumerate(listed(cells, "cells"))
            data = memoryview(b"".join([_one_for_each(known, some, CELL_BYTES, f"cells[{i}]") for i, some in blobs]))
        try:
            return self._recover(setup, known, data, timeout)
        except InvalidInput as error:
            if error.field != "cells" or error.index is None:
                raise
            blob, cell = divmod(error.index, len(known))
            problem = str(error).removeprefix(f"cells[{error.index}] ")
            raise InvalidInput(problem, error.reason, cell, label=f"cells[{blob}]") from None

    def verify_cell_proof_batch(
        self,
        setup: KzgSetup,
        commitments: Iterable[Bytes],
        indices: Indices,
        cells: Cells,
        proofs: Iterable[Bytes],
        *,
        timeout: float | None = None,
    ) -> bool:
        """Returns whether all the proofs are valid, as the specification's `verify_cell_kzg_proof_batch` does.

        Each cell comes with its blob's commitment, its index in that blob and its proof.
        """
        if len(known := _cell_indices(indices)) > MAX_VERIFIED_CELLS:
            problem = f"has {len(known):,} entries, and a batch may have {MAX_VERIFIED_CELLS:,}; split it"
            raise InvalidInput(problem, "LIMIT_EXCEEDED", label="indices")
        request = pb.VerifyCellProofsRequest(
            commitments=_one_for_each(known, commitments, POINT_BYTES, "commitments").tobytes(),
            indices=known,
            proofs=_one_for_each(known, proofs, POINT_BYTES, "proofs").tobytes(),
        )
        method, data = "Eip7594/VerifyCellProofs", _one_for_each(known, cells, CELL_BYTES, "cells")
        return send(self._transport, method, request, pb.VerifyCellProofsResponse, setup, timeout, cells=data).valid

    def _recover(
        self, setup: KzgSetup, indices: Sequence[int], cells: memoryview, timeout: float | None
    ) -> list[CellsAndProofs]:
        if not CELLS_PER_BLOB // 2 <= len(indices) <= CELLS_PER_BLOB:
            problem = f"has {len(indices):,} entries, and recovery takes {CELLS_PER_BLOB // 2} to {CELLS_PER_BLOB}"
            raise InvalidInput(problem, "WRONG_LENGTH", label="indices")
        method, at_once = "RecoverCellsAndProofs", MAX_EXTENDED_BLOBS * len(indices)
        responses = self._in_parts(method, setup, timeout, "cells", cells, CELL_BYTES, at_once, indices=indices)
        return _cells_and_proofs(responses)

    def _in_parts(
        self,
        method: str,
        setup: KzgSetup,
        timeout: float | None,
        operand: str,
        data: memoryview,
        size: int,
        at_once: int,
        **fields: Any,
    ) -> Iterator[Any]:
        """Sends an operand's entries, of `size` bytes each, in calls of `at_once`, and yields each call's response.

        An empty batch makes one call too, so that it is refused for a wrong setup like any other.
        """
        deadline, response = self._transport.connection.deadline(timeout), getattr(pb, f"{method}Response")
        count = max(data.nbytes // size, 1)
        at_once = count if is_preparing() else at_once
        for first in range(0, count, at_once):
            request = getattr(pb, f"{method}Request")(**fields)
            part = {operand: data[first * size : (first + at_once) * size]}
            try:
                yield send(self._transport, f"Eip7594/{method}", request, response, setup, deadline.remaining(), **part)
            except InvalidInput as error:
                if error.field != operand:
                    raise
                raise status.renumbered(error, elements=first) from None


def _well_formed(blobs: Any) -> tuple[memoryview, dict[int, InvalidInput]]:
    """Returns the blobs that have the right type and length, end to end, and the others' errors by their position."""
    if is_packed(blobs):
        return end_to_end(blobs, BLOB_BYTES, "blobs"), {}
    sound, refused = [], {}
    for place, blob in enumerate(listed(blobs, "blobs")):
        try:
            sound.append(checked(blob, BLOB_BYTES, "blobs", place))
        except InvalidInput as error:
            refused[place] = error
    return memoryview(b"".join(sound)), refused


def _cell_indices(indices: Any) -> list[int]:
    """Returns the indices as ints, and refuses those that a request cannot carry. The service checks the others."""
    given = listed(indices.tolist() if isinstance(indices, np.ndarray) else indices, "indices")
    for place, index in enumerate(given):
        if isinstance(index, bool) or not isinstance(index, int | Integral):
            problem = f"cannot be a {type(index).__name__}; pass an integer"
            raise InvalidInput(problem, "TYPE_MISMATCH", place, label="indices")
        if not 0 <= int(index) < 1 << 64:
            problem = f"must be at least 0 and below {CELLS_PER_BLOB}"
            raise InvalidInput(problem, "VALUE_OUT_OF_RANGE", place, label="indices")
    return list(map(int, given))


def _one_for_each(indices: Sequence[int], entries: Any, size: int, label: str) -> memoryview:
    """Returns entries end to end, after checking that there are as many as indices."""
    if (count := (data := end_to_end(entries, size, label)).nbytes // size) != len(indices):
        raise InvalidInput(f"has {count:,} entries, and indices has {len(indices):,}", "WRONG_LENGTH", label=label)
    return data


def _blob_proofs(proved: pb.BlobProofs, execution: Execution) -> BlobProofs:
    return BlobProofs(proved.commitment, proved.versioned_hash, cut(proved.proofs, POINT_BYTES), execution)


def _all_blob_proofs(response: pb.ProveBlobsResponse) -> list[BlobProofs]:
    execution = Execution._of(response.execution)
    return status.results_of(response.outcomes, lambda outcome: _blob_proofs(outcome.proved, execution))


def _cells_and_proofs(responses: Iterable[Any]) -> list[CellsAndProofs]:
    return [
        pair
        for response in responses
        for pair in zip(_by_blob(response.cells, CELL_BYTES), _by_blob(response.proofs, POINT_BYTES), strict=True)
    ]


def _by_blob(packed: bytes, size: int) -> list[list[bytes]]:
    entries = cut(packed, size)
    return [entries[i : i + CELLS_PER_BLOB] for i in range(0, len(entries), CELLS_PER_BLOB)]


RESULTS: dict[str, Callable[[Any], Any]] = {
    "Eip7594/ProveBlobs": _all_blob_proofs,
    "Eip7594/ComputeCells": lambda response: _by_blob(response.cells, CELL_BYTES),
    "Eip7594/ComputeCellsAndProofs": lambda response: _cells_and_proofs([response]),
    "Eip7594/RecoverCellsAndProofs": lambda response: _cells_and_proofs([response]),
    "Eip7594/VerifyCellProofs": lambda response: response.valid,
}
"""What each RPC's response means, for a job's result."""
