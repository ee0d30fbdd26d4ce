"""LogUp-GKR, which proves that the interactions of all traces add up to zero. It also checks the constraints."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.swirl import extension
from proofmill_kernels.ops.swirl.segment import Segment
from proofmill_kernels.ops.swirl.transcript import Claim, Piece, Transcript
from proofmill_kernels.ops.swirl.workspace import (
    ELEMENT,
    NOTHING,
    WORD,
    Arguments,
    Workspace,
    canonical,
    entries,
    length,
)

STEP_COST = 0.1
"""What one step of a graph costs in the base field, in 256-bit products."""

_NODE = 2 * ELEMENT
_POINTS = 3  # as in gkr.c
_MOST_SUMMING_LANES = 1 << 19


class Logup(NamedTuple):
    """What LogUp-GKR leaves for the batched sumcheck."""

    claim: Claim
    beta: Buffer
    sums: Buffer
    """For each trace, the sums over its leaves of eq(point) times their counts, and times their hashes."""


def prove_logup(segment: Segment, transcript: Transcript, pow_bits: int) -> Logup:
    """Raises if a constraint is broken or a bus is out of balance, for which it waits for the device once."""
    space, layout = segment.space, segment.layout
    witness, challenges = transcript.grind(pow_bits), transcript.draw(2)
    alpha, beta, depth = entries(challenges, 0), entries(challenges, 1), int(layout.leaves[-1]).bit_length()
    sums = space.record(_NODE * len(layout.traces))
    with space.scope():
        paddings = space.powers(alpha, [1 << level for level in range(depth)])
        layers, broken_rows = [space.allocate(_NODE * int(layout.leaves[-1]))], _broken_rows(segment)
        write_leaves(segment, alpha, beta, layers[0], broken_rows)
        # Each layer is freed before the sumcheck of the one below, whose folded tables then take its place.
        scopes = [ExitStack() for _ in range(depth)]
        for level, scope in enumerate(scopes):
            scope.enter_context(space.scope())
            layers.append(parents := space.allocate(_NODE * -(-layers[-1].nbytes // _NODE // 2)))
            space.launch(
                "gkr_parents", parents.nbytes // _NODE, **_layer(layers[-2], entries(paddings, level)), out=parents
            )
        if not space.is_rehearsal:
            _require_satisfied(segment, broken_rows, layers)
        if not depth:
            return Logup(Claim([witness, 1, 0, 0, 0, 0], space.record(0)), beta, sums)

        root, point = transcript.send(entries(layers[-1], 1)), space.record(0)
        claims: list[Piece] = []
        rounds: list[Piece] = []
        for level in reversed(range(depth)):
            scopes[level].close()
            nodes, point = _descend(space, transcript, layers[level], entries(paddings, level), point, rounds)
            claims += [entries(nodes, index) for index in (0, 2, 1, 3)]
        space.stream.copy(sums, _leaf_sums(segment, layers[0], alpha, point))
    return Logup(Claim([witness, root, depth, *claims, *rounds], point), beta, sums)


def write_leaves(segment: Segment, alpha: Buffer, beta: Buffer, leaves: Buffer, broken_rows: Buffer) -> None:
    space, layout = segment.space, segment.layout
    longest = max((len(each.message) for trace in layout.traces for each in trace.air.interactions), default=0)
    starts = layout.chunks << layout.l_skip
    with space.scope():
        space.launch_in_steps(
            "write_leaves",
            int(starts[-1]),
            STEP_COST * layout.work,
            **segment.over(starts),
            cells=segment.cells,
            publics=segment.publics,
            skip_bits=layout.l_skip,
            alpha=alpha,
            betas=space.powers(beta, longest + 1),
            leaves=leaves,
            broken_rows=broken_rows,
        )


def _broken_rows(segment: Segment) -> Buffer:
    """Returns a word for each constraint and, so that there is one to fill, a spare one."""
    segment.space.stream.fill(rows := segment.space.allocate(WORD * int(segment.layout.constraints[-1] + 1)), NOTHING)
    return rows


def _layer(nodes: Buffer, padding: Buffer) -> Arguments:
    return {"nodes": nodes, "stored": nodes.nbytes // _NODE, "padding": padding}


def _descend(
    space: Workspace, transcript: Transcript, nodes: Buffer, padding: Buffer, xi: Buffer, rounds: list[Piece]
) -> tuple[Buffer, Buffer]:
    """Reduces a claim about a layer's parents at xi to one about the layer. Returns two nodes, and the new point."""
    bits = length(xi)
    point = space.record(ELEMENT * (bits + 1))
    with space.scope():
        if bits:
            # No fewer lanes than steps, so that the steps' weights are a short table.
            lane_bits = min(bits - 1, max(space.lanes.bit_length() - 1, bits // 2))
            suffixes = space.eq_suffixes(xi.view(ELEMENT * (1 + lane_bits)))
            fixed: Arguments = {
                "xi": xi,
                "bits": bits,
                "rhos": point.view(ELEMENT),
                "lambda": transcript.draw(),
                "suffixes": suffixes,
            }
            for number in range(bits):
                lane_bits = min(lane_bits, bits - 1 - number)
                folded = space.allocate(2 * _NODE * -(-nodes.nbytes // _NODE // 4)) if number else nodes
                with space.scope():
                    partials = space.table(_POINTS << lane_bits)
                    own: Arguments = {"folded": folded, "round": number, "partials": partials, "lane_bits": lane_bits}
                    space.launch("gkr_round", 1 << lane_bits, **_layer(nodes, padding), **fixed, **own)
                    rounds.append(transcript.send(partials, _POINTS, drawing=entries(point, 1 + number)))
                nodes = folded
        last = space.table(4)
        space.launch("gkr_claims", 2, **_layer(nodes, padding), rho=entries(point, bits) if bits else None, out=last)
        return transcript.send(last, drawing=entries(point, 0)), point


def _leaf_sums(segment: Segment, leaves: Buffer, alpha: Buffer, point: Buffer) -> Buffer:
    space, count = segment.space, len(segment.layout.traces)
    lanes = max(1, min(space.lanes, _MOST_SUMMING_LANES // count, int(np.diff(segment.layout.leaves).max()) // 16))
    halves, partials = space.eq_halves(length(point), tail=point), space.allocate(_NODE * count * lanes)
    space.launch(
        "leaf_sums",
        count * lanes,
        traces=segment.descriptors,
        trace_count=count,
        leaves=leaves,
        alpha=alpha,
        halves=halves,
        low_bits=length(point) // 2,
        partials=partials,
        lanes=lanes,
    )
    return space.sum_rows(partials, _NODE * count)


def _require_satisfied(segment: Segment, broken_rows: Buffer, layers: Sequence[Buffer]) -> None:
    read, layout = segment.space.task.read, segment.layout
    rows = read(broken_rows).view(np.uint32)
    if (broken := np.flatnonzero(rows != NOTHING)).size:
        owner = int(np.searchsorted(layout.constraints, broken[0], "right")) - 1
        trace, constraint = layout.traces[owner], broken[0] - layout.constraints[owner]
        message = (
            f"the trace of {trace.air.title(trace.number)} breaks constraint {constraint:,} on row {rows[broken[0]]:,}"
        )
        raise InvalidInput(message, "UNSATISFIED_WITNESS")
    if not layers[-1].nbytes or not read(entries(layers[-1], 0)).any():
        return
    # An interaction's leaves are a whole subtree, whose root has their sum.
    by_bus: defaultdict[int, list[extension.Fraction]] = defaultdict(list)
    for trace, first in zip(layout.traces, layout.leaves.tolist(), strict=False):
        if interactions := trace.air.interactions:
            roots = layers[trace.lifted_bits].view(_NODE * (first >> trace.lifted_bits), _NODE * len(interactions))
            for interaction, (p, q) in zip(
                interactions, canonical(read(roots)).reshape(-1, 2, 4).tolist(), strict=True
            ):
                by_bus[interaction.bus].append((p, q))
    buses = [str(bus) for bus in sorted(by_bus) if any(extension.sum_of_fractions(by_bus[bus])[0])]
    message = f"what is sent on bus {', '.join(buses[:16])} is not what is received there"
    raise InvalidInput(message, "UNSATISFIED_WITNESS")
