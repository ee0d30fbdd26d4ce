"""Runs EIP-7594's functions."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from proofmill import InvalidInput
from proofmill.v1 import eip7594_pb2 as pb
from proofmill.v1.common_pb2 import ENCODING_BE
from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES, versioned_hash
from proofmill.wire.limits import (
    BLOB_BYTES,
    CELL_BYTES,
    CELLS_PER_BLOB,
    MAX_EXTENDED_BLOBS,
    MAX_PROVED_BLOBS,
    MAX_VERIFIED_CELLS,
)
from proofmill_kernels import errors
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops import cells
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.limits import require_at_most, whole_count
from proofmill_kernels.ops.transfer import download, upload
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.operations.common import Context, Demand
from proofmill_server.operations.common.batching import are_canonical, end_to_end
from proofmill_server.operations.common.coalescing import Inconclusive
from proofmill_server.operations.eip4844.blobs import (
    CURVE,
    EXTENSION_COST,
    BlobRun,
    Blobs,
    BlobSetup,
    entries,
    out_of_range,
    require_entries,
)
from proofmill_server.operations.eip7594.estimate import PROOFS_COST, verification_cost

logger = logging.getLogger(__name__)

_FIELD = CURVE.g1.scalar


class _Claims(NamedTuple):
    """The cells that one call wants verified."""

    commitments: Sequence[bytes]
    indices: HostArray
    data: HostBytes
    proofs: bytes


@contextmanager
def _proving(held: BlobSetup) -> Iterator[Callable[[CallBudget], cells.Prover]]:
    """Yields a maker of provers over a call's setup. After a wrong result, the device's copy of that is dropped."""
    context, stored = held.context, held.stored
    prover = partial(cells.Prover, context.engine, context.host_engine, held.setup, stored.tables, stored.key)
    try:
        with context.budget.timed_as_one():
            prover(context.budget)  # which refuses a wrong setup before any blob is waited for
            yield prover
    except errors.Miscomputed:
        device = context.engine.device.info.label
        logger.error("%s computed cells or their proofs wrongly; its copy of %s is dropped", device, stored.key.id)
        context.distrust(stored)
        raise


def prove_blobs(request: pb.ProveBlobsRequest, context: Context) -> pb.ProveBlobsResponse:
    blobs, outcomes = Blobs(request.blobs, context, MAX_PROVED_BLOBS), list[pb.BlobOutcome]()
    step = cells.blobs_at_once(context.engine)

    def prove(data: HostBytes) -> Iterator[pb.BlobOutcome]:
        some = BlobRun(data, range(data.array.nbytes // BLOB_BYTES))
        yield from blobs.batched(some, work, PROOFS_COST, step)

    def work(values: Expression, some: Sequence[int], budget: CallBudget) -> Iterator[pb.BlobOutcome]:
        with cells.extend(context.engine, values, budget) as extended:
            rows, commitments = prover(budget).prove(extended, commit=True)
        for commitment, proofs in zip(commitments, rows, strict=True):
            versioned = versioned_hash(commitment)
            proved = pb.BlobProofs(commitment=commitment, versioned_hash=versioned, proofs=proofs.tobytes())
            yield pb.BlobOutcome(proved=proved)

    def prove_the_sound(data: HostBytes, first: int) -> Iterator[pb.BlobOutcome]:
        data.require(data.array.nbytes, context.budget)
        rows = data.array.reshape(-1, BLOB_BYTES)
        flawed = rows.view(f"S{ELEMENT_BYTES}") >= _FIELD.modulus.to_bytes(ELEMENT_BYTES, "big")
        proved = prove(HostBytes(rows[~flawed.any(axis=1)].reshape(-1)))
        for index, places in enumerate(flawed, first):
            error = out_of_range("blobs", index, int(places.argmax())) if places.any() else None
            yield pb.BlobOutcome(error=context.item_error(error)) if error else next(proved)

    with _proving(blobs) as prover:
        for first in range(0, blobs.count, step):
            data = blobs.data.part(first * BLOB_BYTES, min(first + step, blobs.count) * BLOB_BYTES)
            try:
                outcomes += prove(data)
            except errors.InvalidInput:
                outcomes += prove_the_sound(data, first)
    return pb.ProveBlobsResponse(outcomes=outcomes)


def compute_cells(request: pb.ComputeCellsRequest, context: Context) -> pb.ComputeCellsResponse:
    def work(values: Expression, some: Sequence[int], budget: CallBudget) -> list[HostArray]:
        with cells.extend(context.engine, values, budget) as extended:
            return _cells_of(extended, context, budget)

    blobs, step = Blobs(request.blobs, context, MAX_EXTENDED_BLOBS), cells.blobs_at_once(context.engine)
    with context.budget.timed_as_one():
        return pb.ComputeCellsResponse(cells=_joined(blobs.in_steps(work, EXTENSION_COST, most=step)))


def compute_cells_and_proofs(
    request: pb.ComputeCellsAndProofsRequest, context: Context
) -> pb.ComputeCellsAndProofsResponse:
    def work(values: Expression, some: Sequence[int], budget: CallBudget) -> Iterator[tuple[HostArray, HostArray]]:
        with cells.extend(context.engine, values, budget) as extended:
            return zip(_cells_of(extended, context, budget), prover(budget).prove(extended).proofs, strict=True)

    with _proving(blobs := Blobs(request.blobs, context, MAX_EXTENDED_BLOBS)) as prover:
        results = blobs.in_steps(work, PROOFS_COST, most=cells.blobs_at_once(context.engine))
    return pb.ComputeCellsAndProofsResponse(**_cells_and_proofs(results))


def recover_cells_and_proofs(
    request: pb.RecoverCellsAndProofsRequest, context: Context
) -> pb.RecoverCellsAndProofsResponse:
    engine, indices = context.engine, _known_indices(request.indices)
    data, each = context.operands.on_host(request.cells, "cells"), len(indices) * CELL_BYTES
    context.tally.count = count = whole_count(data.array.nbytes, each, "cells", f"sets of {len(indices)} cells")
    require_at_most(count, MAX_EXTENDED_BLOBS, "the batch", "blobs")
    step, results = cells.blobs_at_once(engine), list[tuple[HostArray, HostArray]]()

    def work(known: Expression, some: Sequence[int], budget: CallBudget) -> Iterator[tuple[HostArray, HostArray]]:
        with cells.recover(engine, known, indices, budget) as extended:
            return zip(_cells_of(extended, context, budget), prover(budget).prove(extended).proofs, strict=True)

    with _proving(held := BlobSetup(context)) as prover:
        for first in range(0, count, step):
            stop = min(first + step, count)
            some = BlobRun(data.part(first * each, stop * each), range(stop - first))
            with _naming_cells(first * len(indices)):
                results += held.batched(some, work, PROOFS_COST, step, known=indices.tobytes())
    return pb.RecoverCellsAndProofsResponse(**_cells_and_proofs(results))


def verify_cell_proofs(request: pb.VerifyCellProofsRequest, context: Context) -> pb.VerifyCellProofsResponse:
    context.tally.count = count = len(request.indices)
    require_at_most(count, MAX_VERIFIED_CELLS, "the batch", "cells")
    indices, data = _indices(request.indices), context.operands.on_host(request.cells, "cells")
    commitments = entries(request.commitments, POINT_BYTES, count, "commitments", "indices")
    own = _Claims(commitments, indices, data, request.proofs)
    for label, nbytes, size in ("cells", data.array.nbytes, CELL_BYTES), ("proofs", len(own.proofs), POINT_BYTES):
        require_entries(nbytes, size, count, label, "indices")
    verifier = partial(cells.Verifier, context.engine, context.host_engine, (held := BlobSetup(context)).setup)
    verifier(context.budget)  # which refuses a wrong setup before any cell is waited for

    def work(calls: Sequence[_Claims], budget: CallBudget) -> list[bool]:
        is_valid = verifier(budget).verify(
            [commitment for call in calls for commitment in call.commitments],
            np.concatenate([call.indices for call in calls]),
            upload(_FIELD, end_to_end([call.data for call in calls]), Encoding.BE, "cells"),
            b"".join(call.proofs for call in calls),
        )
        if not is_valid and len(calls) > 1:
            raise Inconclusive  # the one equation does not say whose proof is wrong
        return [is_valid] * len(calls)

    with context.budget.timed_as_one(), _naming_cells(0):
        demand, is_sound = (
            Demand(count, verification_cost(count), [data]),
            partial(are_canonical, _FIELD, {data: ENCODING_BE}),
        )
        return pb.VerifyCellProofsResponse(valid=context.batched(held.stored.key, [own], work, demand, is_sound)[0])


def _indices(given: Sequence[int]) -> HostArray:
    indices = np.fromiter(given, np.uint64, len(given))
    for place in np.flatnonzero(indices >= CELLS_PER_BLOB)[:1].tolist():
        problem = f"is {given[place]}, and a cell's index is below {CELLS_PER_BLOB}"
        raise InvalidInput(problem, "VALUE_OUT_OF_RANGE", place, label="indices")
    return indices.astype(np.uint8)


def _known_indices(given: Sequence[int]) -> HostArray:
    if not CELLS_PER_BLOB // 2 <= len(given) <= CELLS_PER_BLOB:
        problem = f"has {len(given):,} entries, and recovery takes {CELLS_PER_BLOB // 2} to {CELLS_PER_BLOB} cells"
        raise InvalidInput(problem, "WRONG_LENGTH", label="indices")
    indices = _indices(given)
    for place in (np.flatnonzero(indices[1:] <= indices[:-1])[:1] + 1).tolist():
        problem = f"is {given[place]} and follows {given[place - 1]}; give each cell once, in ascending order"
        raise InvalidInput(problem, "VALUE_OUT_OF_RANGE", place, label="indices")
    return indices


@contextmanager
def _naming_cells(first: int) -> Iterator[None]:
    """Gives an error about some cells the index of the cell in the whole request, where they start at `first`."""
    try:
        yield
    except cells.Contradiction as error:
        raise cells.Contradiction(first + (error.index or 0)) from None
    except errors.InvalidInput as error:
        if error.label != "cells" or error.index is None:
            raise
        cell, place = divmod(error.index, CELL_BYTES // ELEMENT_BYTES)
        raise out_of_range("cells", first + cell, place) from None


def _cells_of(extended: cells.Extended, context: Context, budget: CallBudget) -> list[HostArray]:
    return np.split(download(context.engine, extended.cells, Encoding.BE, budget), extended.blobs)


def _cells_and_proofs(results: Sequence[tuple[HostArray, HostArray]]) -> dict[str, Any]:
    return {"cells": _joined([each for each, _ in results]), "proofs": _joined([each for _, each in results])}


def _joined(parts: Sequence[HostArray]) -> bytes:
    return b"".join(part.data for part in parts)
