"""WHIR, which proves the values of all stacked columns at one point against their commitments."""

from collections.abc import Sequence
from typing import NamedTuple

from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.ntt import NttPasses, Powers
from proofmill_kernels.ops.stark import OpenVm, Shape, Tree
from proofmill_kernels.ops.stark.hashing import DIGEST_BYTES
from proofmill_kernels.ops.stark.matrices import kernels_of, sum_subsets
from proofmill_kernels.ops.stark.merkle import Merkle
from proofmill_kernels.ops.stark.schemes import Layout, batches
from proofmill_kernels.ops.swirl.key import Key
from proofmill_kernels.ops.swirl.parameters import FIELD, HASH
from proofmill_kernels.ops.swirl.transcript import Piece, Transcript, counted
from proofmill_kernels.ops.swirl.workspace import (
    ELEMENT,
    ELEMENT_PRODUCT_COST,
    WORD,
    Arguments,
    Workspace,
    entries,
    length,
)

# A table's index starts this many bits up in that of its words.
_ELEMENT_BITS = 2


class _Oracle(NamedTuple):
    """A committed codeword, whose rows are in bit-reversed order."""

    codeword: Buffer
    shape: Shape
    layers: Buffer


class _Opened(NamedTuple):
    """The rows and the Merkle paths of all of a round's queries to one oracle."""

    rows: Buffer
    paths: Buffer


def prove_openings(key: Key, space: Workspace, transcript: Transcript, trees: Sequence[Tree], u: Buffer) -> list[Piece]:
    """`trees` are the commitments, all of OpenVM's scheme and with their codewords, and `u` is the point."""
    parameters, (l_skip, n_stack, log_blowup, k) = key.parameters, key.parameters.stacking
    bits, domain_bits, last = l_skip + n_stack, l_skip + n_stack + log_blowup, len(parameters.queries) - 1
    mu_witness = transcript.grind(parameters.mu_pow_bits)
    f, weights = _batched_table(key, space, trees, transcript.draw()), space.zeros(1 << bits)
    _add_eq(space, weights, seeds=entries(u, 0), tail=u.view(ELEMENT), slope=2)
    powers = Powers(FIELD, max(0, domain_bits - 2), FIELD.root_of_unity(domain_bits - 1), reverse=True)
    twiddles = space.allocate(powers.nbytes)
    powers.compute(space.task, twiddles, *map(space.allocate, powers.scratch_sizes()))

    oracles = [
        _Oracle(tree.codewords, tree.scheme.codewords.shapes[0], tree.layers) for tree in trees if tree.codewords
    ]
    sums, roots, outside, folding_witnesses, query_witnesses, opened = [], [], [], [], [], []
    for number, count in enumerate(parameters.queries):
        for _ in range(k):
            with space.scope():
                sums.append(transcript.send(space.product_round(f, weights), 2))
            folding_witnesses.append(transcript.grind(parameters.folding_pow_bits))
            alpha = transcript.draw()
            f, weights = space.fold(f, alpha), space.fold(weights, alpha)
        queried, points = oracles, space.table(1 + count)
        if number == last:
            sum_subsets(space.task, FIELD, f, _ELEMENT_BITS, _ELEMENT_BITS + _bits(f), inverse=True)
            final = transcript.send(f)
        else:
            oracle, root, value = _commit(
                space, transcript, f, domain_bits - number - 1, k, twiddles, entries(points, 0)
            )
            oracles = [oracle]
            roots.append(root)
            outside.append(value)
        query_witnesses.append(transcript.grind(parameters.query_pow_bits))
        queries = _draw_queries(space, transcript, domain_bits - number - k, points.view(ELEMENT))
        opened.append([_open(space, oracle, queries, k) for oracle in queried])
        if number != last:
            _add_eq(space, weights, seeds=points, gamma=transcript.draw())

    first, later = opened[0], [own for (own,) in opened[1:]]
    pieces: list[Piece] = [mu_witness, len(sums), *sums, last, *roots, *outside, *folding_witnesses, *query_witnesses]
    pieces += [
        len(trees),
        parameters.queries[0],
        domain_bits - k,
        *(tree.scheme.codewords.shapes[0].width for tree in trees),
    ]
    pieces += [*(own.rows for own in first), *(own.paths for own in first)]
    for count, own in zip(parameters.queries[1:], later, strict=True):
        pieces += count, own.rows
    return [*pieces, domain_bits - k - 1 if later else 0, *(own.paths for own in later), *counted(final)]


def _bits(table: Buffer) -> int:
    return length(table).bit_length() - 1


def _batched_table(key: Key, space: Workspace, trees: Sequence[Tree], mu: Buffer) -> Buffer:
    """Returns the table of all stacked columns times the powers of mu. Their sum is transformed, and not each."""
    stacking = key.parameters.stacking
    table = space.table(height := 1 << stacking.height_bits)
    with space.scope():
        combined = space.zeros(height)
        scales = space.powers(mu, sum(tree.scheme.codewords.shapes[0].width for tree in trees))
        for tree in trees:
            assert isinstance(tree.scheme, OpenVm)
            for first, batch in batches(tree.scheme.stack):
                with space.scope():
                    start, spare = WORD * first * height, space.allocate(batch.nbytes)
                    columns: Arguments = {
                        "matrix": tree.scheme.stacked(space.task, tree.traces, None, start, spare),
                        "width": batch.width,
                    }
                    space.launch("add_columns", height, **columns, scales=scales, table=combined, height=height)
                scales = scales.view(ELEMENT * batch.width)
        space.multiply(key.matrices.whir_chunk, combined, table)
    sum_subsets(space.task, FIELD, table, _ELEMENT_BITS + stacking.l_skip, _ELEMENT_BITS + stacking.height_bits)
    return table


def _add_eq(
    space: Workspace,
    table: Buffer,
    *,
    seeds: Buffer,
    tail: Buffer | None = None,
    gamma: Buffer | None = None,
    slope: int = 1,
) -> None:
    """Adds the eq table of each seed's point; see eq_halves in tables.c."""
    bits, points = _bits(table), length(seeds)
    with space.scope():
        halves = space.eq_halves(bits, seeds=seeds, tail=tail, gamma=gamma, slope=slope)
        cost, sizes = ELEMENT_PRODUCT_COST * (points << bits), {"points": points, "low_bits": bits // 2, "bits": bits}
        space.launch_in_steps("add_eq_tables", 1 << bits, cost, halves=halves, **sizes, table=table)


def _commit(
    space: Workspace, transcript: Transcript, table: Buffer, domain_bits: int, k: int, twiddles: Buffer, z: Buffer
) -> tuple[_Oracle, Buffer, Buffer]:
    """Commits to a table's polynomial, draws z, and returns the oracle with the root and the value that were sent."""
    task, shape, height = space.task, Shape(1 << domain_bits, ELEMENT // WORD), length(table)
    merkle = Merkle(HASH, Layout([shape]), k)
    oracle = _Oracle(space.allocate(shape.nbytes), shape, space.allocate(merkle.layers_bytes))
    with space.scope():
        # The table is a column-major matrix with a row for each coefficient of an element, and this transposes it.
        columns, transpose = space.table(height), kernels_of(task, FIELD)["extract_cells"]
        order = {"height_bits": _ELEMENT_BITS, "width": height, "is_reversed": 0, "by_columns": 0}
        task.launch(transpose, height << _ELEMENT_BITS, matrix=table, out=columns, **order)
        sum_subsets(task, FIELD, columns, 0, _bits(table), inverse=True)
        transform = NttPasses(FIELD, domain_bits, shape.cells, Flag(0), task.traits)
        transform.run(task, (columns, oracle.codeword, oracle.codeword), twiddles, source_bits=_bits(table))
        root = transcript.send(
            merkle.build(task, oracle.codeword, oracle.layers, space.allocate(merkle.work_bytes)), drawing=z
        )
        partials = space.table(lanes := min(height, space.lanes))
        space.launch("evaluate_rows", lanes, matrix=columns, height=height, x=z, partials=partials, lanes=lanes)
        return oracle, root, transcript.send(partials, 1)


def _draw_queries(space: Workspace, transcript: Transcript, bits: int, points: Buffer) -> Buffer:
    """Returns as many queries as there is room for their points."""
    count, root = length(points), FIELD.to_internal(FIELD.root_of_unity(bits))
    samples, queries = transcript.fill(space.allocate(WORD * count)), space.allocate(WORD * count)
    space.launch(
        "take_queries", count, samples=samples, bits=bits, root=root, queries=queries, points=points, count=count
    )
    return queries


def _open(space: Workspace, oracle: _Oracle, queries: Buffer, k: int) -> _Opened:
    kernels, depth = kernels_of(space.task, FIELD), oracle.shape.bits - k

    def read(kernel: str, words: int, **source: Buffer | int) -> Buffer:
        out = space.record(words * queries.nbytes)
        count = out.nbytes // WORD
        space.task.launch(kernels[kernel], count, **source, queries=queries, count=count, out=out, record=words)
        return out

    matrix = {"height_bits": oracle.shape.bits, "width": oracle.shape.width, "is_reversed": 1, "shift": 0}
    return _Opened(
        read("open_rows", oracle.shape.width << k, matrix=oracle.codeword, query_bits=k, **matrix),
        read("open_paths", DIGEST_BYTES // WORD * depth, layers=oracle.layers, depth=depth),
    )
