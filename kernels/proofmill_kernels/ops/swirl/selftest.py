"""Known-answer tests of SWIRL's programs: a whole small proof, and each key's graphs against an interpreter."""

import hashlib
from collections.abc import Sequence
from random import Random

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.stark import Cells, Shape
from proofmill_kernels.ops.swirl.air import Air, Interaction, Node, Op
from proofmill_kernels.ops.swirl.batch import skip_round, table_round
from proofmill_kernels.ops.swirl.extension import Element, add, multiply, negate, of
from proofmill_kernels.ops.swirl.key import KeyData, load_key
from proofmill_kernels.ops.swirl.logup import write_leaves
from proofmill_kernels.ops.swirl.parameters import FIELD, Parameters, Stacking
from proofmill_kernels.ops.swirl.plan import Prove
from proofmill_kernels.ops.swirl.program import program_of
from proofmill_kernels.ops.swirl.segment import AirTrace, Layout, Placed, Segment
from proofmill_kernels.ops.swirl.workspace import NOTHING, TABLES, Workspace, entries, montgomery
from proofmill_kernels.runtime import CallBudget, HostBytes, Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps

SMALL_PARAMETERS = Parameters(Stacking(2, 4, 1, 2), 3, 2, 2, 2, 2, (3, 2))
SMALL_AIR = Air(
    "counts up from its public value, and receives on each row what it sends on the next",
    is_required=True,
    rotations=2,
    public_count=1,
    common_width=1,
    preprocessed_width=0,
    cached_widths=(),
    nodes=[
        Node(*node)
        for node in [
            *((Op.COLUMN, 0, 0), (Op.COLUMN, 0, 1), (Op.CONSTANT, 1, 0), (Op.NEG, 2, 0), (Op.PUBLIC, 0, 0)),
            *((Op.ADD, 0, 2), (Op.SUB, 5, 1), (Op.TRANSITION, 0, 0), (Op.MUL, 6, 7)),
            *((Op.SUB, 0, 4), (Op.FIRST, 0, 0), (Op.MUL, 9, 10)),
        ]
    ],
    constraints=[8, 11],
    interactions=[Interaction(5, 2, [0]), Interaction(5, 3, [1])],
)
SMALL_TRACE = range(7, 39)
_SMALL_PROOF_SHA256 = "a8bc3a0a9b10aec6deda4de59e73a22f0fd52b25d9f55c140f058177055fdb6c"

_SCRATCH_BYTES = 24 << 20


def small_proof(case: Case[object]) -> bool:
    """Proves a trace of 32 rows. That launches every kernel, and any wrong value changes all that follows it."""
    engine, cells = case.engine, HostBytes.of(FIELD.pack(SMALL_TRACE))
    key = load_key(engine, KeyData(SMALL_PARAMETERS, range(8), [SMALL_AIR], {}), CallBudget())
    with key.allocation:
        trace = AirTrace(0, Cells(FIELD, Shape(len(SMALL_TRACE), 1), cells, "the trace"), [], SMALL_TRACE[:1])
        return hashlib.sha256(engine.run(Prove(key, [trace], engine.traits))).hexdigest() == _SMALL_PROOF_SHA256


def graphs(airs: Sequence[Air], case: Case[object]) -> bool:
    """Evaluates every AIR on one random row, in each of the three views."""
    rng, layout = Random(0), Layout([Placed.of(air, number, 0, 0) for number, air in enumerate(airs)], 0)

    def draw(count: int, width: int = 4) -> list[list[int]]:
        return [[rng.randrange(FIELD.modulus) for _ in range(width)] + [0] * (4 - width) for _ in range(count)]

    cells, publics = draw(layout.cells[-1], 1), draw(layout.publics[-1], 1)
    tables, outputs, (alpha, beta, *factors) = draw(layout.table[-1]), draw(layout.weights[-1]), draw(4)
    leaves: list[Element] = []
    in_base, in_extension, broken = [], [], []
    for t, air in enumerate(airs):
        own, table, weights = publics[layout.publics[t] :], tables[layout.table[t] :], outputs[layout.weights[t] :]
        row = cells[layout.cells[t] : layout.cells[t + 1]]
        base = _interpret(air, own, [cell for cell in row[:-1] for _ in range(air.rotations)] + row[-1:] * 2)
        wide = _interpret(air, own, table)
        for bus, count, message in air.interactions:
            hashed = of(bus + 1)
            for node in reversed(message):
                hashed = add(multiply(hashed, beta), base[node])
            leaves += base[count], add(alpha, hashed)
        broken += [0 if any(base[node]) else NOTHING for node in air.constraints]
        in_base += _sums(air, base, weights)
        in_extension.append(add(*map(multiply, factors, _sums(air, wide, weights))))
    expected = montgomery(np.array(leaves + in_base + in_extension)).tobytes() + np.array(broken, np.uint32).tobytes()

    def steps(task: Task) -> Buffer:
        space = Workspace.of(task, [program_of(airs), TABLES.unit(FIELD)], _SCRATCH_BYTES, len(expected))
        on_row, on_publics = (space.upload(montgomery([value[0] for value in values])) for values in (cells, publics))
        segment = Segment(space, layout, space.upload(layout.descriptors()), on_row, on_publics)
        table, weights, challenges, ones = (
            space.upload(montgomery(values))
            for values in (tables, outputs, [alpha, beta, *factors], [of(1)] * len(airs))
        )
        task.upload_constant(result := space.allocate(len(expected)), np.full(len(expected), 0xFF, np.uint8))
        rest = result.view(entries(result, 0, len(leaves)).nbytes)
        write_leaves(
            segment,
            entries(challenges, 0),
            entries(challenges, 1),
            result,
            result.view(len(expected) - 4 * len(broken)),
        )
        for partials in (
            skip_round(segment, ones, 1, weights, ones),
            table_round(segment, table, 0, 1, (weights, ones, entries(challenges, 2, 2))),
        ):
            task.stream.copy(rest.view(0, partials.nbytes), partials)
            rest = rest.view(partials.nbytes)
        return result

    return case.engine.run(Steps(steps, 2 * _SCRATCH_BYTES)) == expected


def _interpret(air: Air, publics: Sequence[Element], table: Sequence[Element]) -> list[Element]:
    """Returns each node's value, given one row of the AIR's table."""
    values: list[Element] = []
    first, last = table[air.width * air.rotations :][:2]
    for op, a, b in air.nodes:
        match op:
            case Op.CONSTANT:
                value = of(a)
            case Op.PUBLIC:
                value = publics[a]
            case Op.COLUMN:
                value = table[a * air.rotations + b]
            case Op.FIRST | Op.LAST:
                value = first if op == Op.FIRST else last
            case Op.TRANSITION:
                value = add(of(1), negate(last))
            case Op.ADD:
                value = add(values[a], values[b])
            case Op.SUB:
                value = add(values[a], negate(values[b]))
            case Op.MUL:
                value = multiply(values[a], values[b])
            case _:
                value = negate(values[a])
        values.append(value)
    return values


def _sums(air: Air, values: Sequence[Element], weights: Sequence[Element]) -> list[Element]:
    """Returns the weighted sum of the buses' nodes, and that of the constraints."""
    nodes, buses = [*air.outputs.buses, *air.constraints], len(air.outputs.buses)
    terms = [multiply(weight, values[node]) for weight, node in zip(weights[1:], nodes, strict=False)]
    return [add(weights[0], *terms[:buses]), add(*terms[buses:])]
