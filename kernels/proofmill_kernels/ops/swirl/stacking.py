"""The stacked reduction, which turns the openings of all columns into one of each stacked column, at one point."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.swirl.key import Key
from proofmill_kernels.ops.swirl.matrices import point_count
from proofmill_kernels.ops.swirl.segment import Layout, Segment, starts_of
from proofmill_kernels.ops.swirl.transcript import Claim, Piece, Transcript, counted
from proofmill_kernels.ops.swirl.workspace import ELEMENT, Arguments, entries


def reduce_to_stack(key: Key, segment: Segment, transcript: Transcript, widths: Sequence[int], r: Buffer) -> Claim:
    """`widths` has the number of stacked columns of each commitment."""
    space, layout, matrices = segment.space, segment.layout, key.matrices
    l_skip, n_stack, chunks = layout.l_skip, key.parameters.stacking.n_stack, int(layout.chunks[-1])
    lambda_, u = transcript.draw(), space.record(ELEMENT * (1 + n_stack))
    numbers, places = _stacked_columns(layout, widths, n_stack)

    with space.scope():
        columns: Arguments = {"cells": segment.cells, "skip_bits": l_skip, "scales": space.powers(lambda_, 2 * numbers)}
        combined, row_weights = space.table(count := chunks << l_skip), space.table(count)
        space.launch(
            "combine_rows",
            count,
            **segment.over(layout.chunks),
            **columns,
            **{"lambda": lambda_},
            basis=space.lagrange_basis(matrices.inverse_dft, r),
            weights=segment.chunk_weights(r.view(ELEMENT)),
            combined=combined,
            row_weights=row_weights,
            count=count,
        )
        points = point_count(l_skip, 2)
        partials = space.table(lanes := points * min(chunks, -(-space.lanes // points)))
        first: Arguments = {
            "a": combined,
            "b": row_weights,
            "chunks": chunks,
            "skip_bits": l_skip,
            "bases": matrices.bases,
        }
        space.launch("chunk_product_round", lanes, **first, points=points, partials=partials, lanes=lanes)
        polynomial = space.multiply(matrices.product_coefficients, space.sum_rows(partials, ELEMENT * points))
        pieces: list[Piece] = [*counted(transcript.send(polynomial, drawing=entries(u, 0))), n_stack]

        stack, weights = space.zeros(sum(widths) << n_stack), space.zeros(sum(widths) << n_stack)
        basis = space.lagrange_basis(matrices.inverse_dft, u)
        starts = starts_of(trace.air.width << trace.chunk_bits for trace in layout.traces)
        space.launch(
            "stack_chunks",
            count := int(starts[-1]),
            **segment.over(starts),
            **columns,
            places=space.upload(places),
            basis=basis,
            weights=space.fold_chunks(row_weights, basis),
            stack=stack,
            stack_weights=weights,
            count=count,
        )
        for x in (entries(u, 1 + number) for number in range(n_stack)):
            with space.scope():
                pieces.append(transcript.send(space.product_round(stack, weights), 2, drawing=x))
            stack, weights = space.fold(stack, x), space.fold(weights, x)
        values = transcript.send(stack)
    pieces.append(len(widths))
    for start, width in zip(starts_of(widths).tolist(), widths, strict=False):
        pieces += counted(entries(values, start, width))
    return Claim(pieces, u)


def _stacked_columns(
    layout: Layout, widths: Sequence[int], n_stack: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns, for each trace's columns, their numbers among all that are committed, and their chunks in the stacks."""
    matrices = [
        [
            (start + first, width, trace.chunk_bits)
            for first, width in zip(starts_of(trace.air.widths), trace.air.widths, strict=False)
        ]
        for trace, start in zip(layout.traces, layout.columns, strict=False)
    ]
    commitments = [[own[0] for own in matrices], *([matrix] for own in matrices for matrix in own[1:])]
    numbers, places = np.empty((2, layout.columns[-1]), np.int64)
    number = 0
    for commitment, place in zip(commitments, (starts_of(widths) << n_stack).tolist(), strict=False):
        for first, width, bits in commitment:
            numbers[first : first + width] = number + np.arange(width)
            places[first : first + width] = place + (np.arange(width) << bits)
            number, place = number + width, place + (width << bits)
    return numbers, places
