"""The batched constraint sumcheck, which reduces the constraints and LogUp's claim to an opening of each column."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.swirl.air import Use
from proofmill_kernels.ops.swirl.key import Key
from proofmill_kernels.ops.swirl.logup import STEP_COST, Logup
from proofmill_kernels.ops.swirl.matrices import point_count
from proofmill_kernels.ops.swirl.parameters import FIELD
from proofmill_kernels.ops.swirl.segment import Layout, Segment, starts_of
from proofmill_kernels.ops.swirl.transcript import Claim, Piece, Transcript, counted
from proofmill_kernels.ops.swirl.workspace import (
    ELEMENT,
    ELEMENT_PRODUCT_COST,
    NOTHING,
    Arguments,
    entries,
    length,
    montgomery,
)

# Even a CPU gets this many lanes, so that what one of them reads stays in the cache for the next.
_FEWEST_LANES = 1 << 14


def prove_constraints(key: Key, segment: Segment, transcript: Transcript, logup: Logup) -> Claim:
    space, layout, matrices = segment.space, segment.layout, key.matrices
    l_skip, rounds, points = layout.l_skip, layout.traces[0].chunk_bits, key.parameters.max_degree + 1
    size, given = 1 << l_skip, logup.claim.point
    xi = space.record(ELEMENT * max(length(given), l_skip + rounds, 1))
    if given.nbytes:
        space.stream.copy(xi.view(0, given.nbytes), given)
    transcript.fill(xi.view(given.nbytes, ELEMENT * max(0, l_skip + rounds - length(given))))
    lambda_, mu, r = transcript.draw(), space.record(ELEMENT), space.record(ELEMENT * (1 + rounds))
    transcript.send(logup.sums, drawing=mu)
    with space.scope():
        outputs = _output_weights(segment, logup, lambda_, mu)
        weights = segment.chunk_weights(xi.view(ELEMENT * l_skip))
        # Within a chunk, the buses are weighted by eq(xi) as in LogUp, and the constraints by the Lagrange basis.
        factors = space.table(2 * size)
        space.stream.copy(entries(factors, 0, size), entries(space.eq_suffixes(entries(xi, 0, l_skip)), size, size))
        space.lagrange_basis(matrices.inverse_dft, xi, entries(factors, size, size))

        with space.scope():
            count = point_count(l_skip, key.parameters.max_degree)
            values = space.sum_rows(skip_round(segment, matrices.bases, count, outputs, weights), 2 * count * ELEMENT)
            sums, product = space.multiply(matrices.constraint_coefficients, values), space.table(size + count - 1)
            polynomials = {"factors": space.multiply(matrices.inverse_dft, factors), "sums": sums}
            space.launch("multiply_polynomials", length(product), **polynomials, size=size, length=count, out=product)
            coefficients = transcript.send(product, drawing=entries(r, 0))

        basis = space.lagrange_basis(matrices.inverse_dft, r)
        factors, tables, sent = space.fold_chunks(factors, basis), _fold_cells(segment, basis), []
        for number in range(rounds):
            with space.scope():
                partials = table_round(segment, tables, number, points, (outputs, weights, factors))
                sent.append(transcript.send(partials, points, drawing=(x := entries(r, 1 + number))))
                _fold_tables(segment, tables, weights, number, x)
        openings = _open_columns(segment, transcript, tables)
    count = len(layout.traces)
    claimed = [entries(logup.sums, 2 * t + which) for which in range(2) for t in range(count)]
    return Claim([count, *claimed, *counted(coefficients), rounds, *[points] * bool(rounds), *sent, *openings], r)


def skip_round(segment: Segment, bases: Buffer, points: int, outputs: Buffer, weights: Buffer) -> Buffer:
    """Returns rows that add up to the buses' sum at each point, and then to the constraints'."""
    space, layout = segment.space, segment.layout
    starts = _shares(segment, points, [1 << trace.chunk_bits for trace in layout.traces])
    partials = space.table(2 * (lanes := int(starts[-1]) * points))
    interpolation = int(layout.table[-1]) << layout.l_skip
    space.launch_in_steps(
        "skip_round",
        lanes,
        STEP_COST * points * ((layout.work >> layout.l_skip) + interpolation),
        **segment.over(starts),
        cells=segment.cells,
        publics=segment.publics,
        skip_bits=layout.l_skip,
        bases=bases,
        points=points,
        output_weights=outputs,
        weights=weights,
        partials=partials,
    )
    return partials


def table_round(segment: Segment, tables: Buffer, number: int, points: int, all_weights: Sequence[Buffer]) -> Buffer:
    """Returns rows that add up to a later round's values, given the weights of the outputs, the chunks and the sums."""
    space, layout = segment.space, segment.layout
    starts = _shares(segment, points, [1 << max(0, trace.chunk_bits - number - 1) for trace in layout.traces])
    partials = space.table(lanes := int(starts[-1]) * points)
    space.launch_in_steps(
        "table_round",
        lanes,
        ELEMENT_PRODUCT_COST * points * (layout.work >> layout.l_skip + number + 1),
        **segment.over(starts),
        **dict(zip(("output_weights", "weights", "factors"), all_weights, strict=True)),
        tables=tables,
        publics=segment.publics,
        round=number,
        points=points,
        partials=partials,
    )
    return partials


def _shares(segment: Segment, points: int, rows: Sequence[int]) -> NDArray[np.int64]:
    """Cuts the rows into shares of about equal work, for `points` lanes each, and returns each trace's first share."""
    works = [count * trace.work for count, trace in zip(rows, segment.layout.traces, strict=True)]
    each = -(-sum(works) * points // max(2 * segment.space.lanes, _FEWEST_LANES))
    return starts_of(min(count, -(-work // each)) for count, work in zip(rows, works, strict=True))


def _terms(layout: Layout) -> Iterator[NDArray[np.int64]]:
    """Yields each trace's terms, as batch.c has them."""
    for t, trace in enumerate(layout.traces):
        use, interaction, exponent, factor = trace.air.outputs.terms.T
        is_constraint = use == Use.CONSTRAINT
        factor = montgomery(np.where(use == Use.COUNT, factor * trace.count_scale % FIELD.modulus, factor))
        mu_exponent = np.where(is_constraint, 2 * len(layout.traces) + t, 2 * t + use)
        block, bits = (layout.leaves[t] >> trace.lifted_bits) + interaction, np.full_like(use, trace.lifted_bits)
        yield np.column_stack([is_constraint, exponent, factor, mu_exponent, block, bits])


def _output_weights(segment: Segment, logup: Logup, lambda_: Buffer, mu: Buffer) -> Buffer:
    space, layout, xi = segment.space, segment.layout, logup.claim.point
    out = space.table(count := int(layout.weights[-1]))
    with space.scope():
        terms = space.upload(np.concatenate([*_terms(layout)]))
        starts = space.upload(starts_of(n for trace in layout.traces for n in trace.air.outputs.lengths))
        challenges: Arguments = {"beta": logup.beta, "lambda": lambda_, "mu": mu, "xi": xi, "leaf_bits": length(xi)}
        space.launch("output_weights", count, terms=terms, starts=starts, **challenges, out=out, count=count)
    return out


def _fold_cells(segment: Segment, basis: Buffer) -> Buffer:
    space, layout = segment.space, segment.layout
    tables = space.table(count := int(layout.table[-1]))
    source: Arguments = {"cells": segment.cells, "basis": basis, "skip_bits": layout.l_skip}
    space.launch("fold_cells", count, **segment.over(layout.table), **source, tables=tables, count=count)
    return tables


def _fold_tables(segment: Segment, tables: Buffer, weights: Buffer, number: int, x: Buffer) -> None:
    starts = starts_of(
        trace.table_width + 1 << trace.chunk_bits - number - 1 if number < trace.chunk_bits else 1
        for trace in segment.layout.traces
    )
    count = int(starts[-1])
    segment.space.launch(
        "fold_tables", count, **segment.over(starts), tables=tables, weights=weights, round=number, x=x, count=count
    )


def _open_columns(segment: Segment, transcript: Transcript, tables: Buffer) -> list[Piece]:
    """Sends what is left of each column. The transcript takes the common ones first, and a pair for each."""
    space, layout = segment.space, segment.layout
    pairs: list[list[NDArray[np.int64]]] = []
    for trace, start in zip(layout.traces, layout.table.tolist(), strict=False):
        places = np.full((trace.air.width, 2), NOTHING)
        opened = start + (np.arange(trace.table_width - 2) << trace.chunk_bits)
        places[:, : trace.air.rotations] = opened.reshape(-1, trace.air.rotations)
        pairs.append(np.split(places, np.cumsum(trace.air.widths[:-1])))

    def gather(parts: Sequence[NDArray[np.int64]], into: Buffer) -> Buffer:
        indices = space.upload(np.concatenate(parts, axis=None))
        space.launch("gather_entries", length(into), table=tables, indices=indices, out=into, count=length(into))
        return into

    observed = [own[0] for own in pairs] + [part for own in pairs for part in own[1:]]
    transcript.send(gather(observed, space.table(2 * int(layout.columns[-1]))))
    encoded = [[part[part != NOTHING] for part in own] for own in pairs]
    flat = [part for own in encoded for part in own]
    rest = gather(flat, space.record(ELEMENT * sum(map(len, flat))))
    pieces: list[Piece] = []
    for own in encoded:
        pieces.append(len(own))
        for part in own:
            pieces += counted(entries(rest, 0, len(part)))
            rest = rest.view(ELEMENT * len(part))
    return pieces
