"""An AIR: the graph of its expressions, and which of those are its constraints and its interactions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.swirl.parameters import FIELD


class Op(IntEnum):
    """The kind of a node, whose two numbers are called a and b."""

    CONSTANT = 0
    PUBLIC = 1
    FIRST = 2
    LAST = 3
    TRANSITION = 4
    ADD = 5
    SUB = 6
    MUL = 7
    NEG = 8
    COLUMN = 9
    """Column a of the common, preprocessed and cached matrices side by side, on the row that is b further."""


class Use(IntEnum):
    """A role in which a node enters the batched sumcheck."""

    COUNT = 0
    MESSAGE = 1
    CONSTRAINT = 2


class Node(NamedTuple):
    op: int
    a: int
    b: int

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.a, self.b) if Op.ADD <= self.op <= Op.MUL else (self.a,) if self.op == Op.NEG else ()


class Interaction(NamedTuple):
    """What each row puts on a bus. The count and the message are nodes."""

    bus: int
    multiplicity: int
    message: Sequence[int]


class Outputs(NamedTuple):
    """The weighted sums that a graph gives the sumcheck. Weight 0 is the buses' constant, and the others follow."""

    buses: Sequence[int]
    """The nodes that interactions use, each once, but for constants."""
    terms: NDArray[np.int64]
    """What makes up the weights, one after another: rows of a Use, an interaction, an exponent and a factor."""
    lengths: Sequence[int]
    """The number of each weight's terms."""


@dataclass(frozen=True)
class Air:
    """An AIR as a key has it. Nothing but `require_valid` may look at one that has not passed that."""

    name: str
    is_required: bool
    rotations: int
    """2 if its columns are also opened on the next row, and otherwise 1."""
    public_count: int
    common_width: int
    preprocessed_width: int
    cached_widths: Sequence[int]
    nodes: Sequence[Node]
    constraints: Sequence[int]
    interactions: Sequence[Interaction]

    @property
    def widths(self) -> list[int]:
        """The width of each of its matrices, in the order of a proof."""
        return [self.common_width, *filter(None, [self.preprocessed_width]), *self.cached_widths]

    @cached_property
    def width(self) -> int:
        return sum(self.widths)

    def title(self, index: int) -> str:
        return f"AIR {index} ({self.name[:120]!r})"

    def require_valid(self, index: int, max_degree: int) -> None:
        def malformed(problem: str) -> InvalidInput:
            return InvalidInput(f"the key's {self.title(index)} {problem}", "MALFORMED_FILE")

        if not min(self.widths):
            raise malformed("has a matrix with no column")
        bounds = {
            Op.CONSTANT: (FIELD.modulus, 1),
            Op.PUBLIC: (self.public_count, 1),
            Op.COLUMN: (self.width, self.rotations),
        }
        for number, node in enumerate(self.nodes):
            if node.op > max(Op):
                raise malformed(f"has node {number:,} of an unknown kind")
            if any(operand >= number for operand in node.operands):
                raise malformed(f"has node {number:,}, which uses one that is not before it")
            if (bound := bounds.get(Op(node.op))) and (node.a >= bound[0] or node.b >= bound[1]):
                raise malformed(f"has node {number:,}, whose {Op(node.op).name.lower()} or rotation is out of range")
        if any(bus + 1 >= FIELD.modulus for bus, _, _ in self.interactions):
            raise malformed("has a bus whose number is no field element")
        for kind, groups in (
            ("constraint", [[node] for node in self.constraints]),
            ("interaction", [[count, *message] for _, count, message in self.interactions]),
        ):
            for number, nodes in enumerate(groups):
                if max(nodes) >= len(self.nodes):
                    raise malformed(f"has {kind} {number:,}, which names a node that it lacks")
                if max(self.degrees[node] for node in nodes) > max_degree:
                    raise malformed(f"has {kind} {number:,}, whose degree is above max_degree, {max_degree}")

    @cached_property
    def degrees(self) -> list[int]:
        """The degree of each node, which stops growing far above any that is allowed."""
        degrees: list[int] = []
        for node in self.nodes:
            if own := [degrees[operand] for operand in node.operands]:
                degrees.append(min(sum(own), 1 << 16) if node.op == Op.MUL else max(own))
            else:
                degrees.append(int(node.op not in (Op.CONSTANT, Op.PUBLIC)))
        return degrees

    @cached_property
    def outputs(self) -> Outputs:
        by_node: defaultdict[int | None, list[tuple[int, int, int, int]]] = defaultdict(list, {None: []})
        for number, (bus, count, message) in enumerate(self.interactions):
            by_node[None].append((Use.MESSAGE, number, len(message), bus + 1))
            for use, exponent, node in (Use.COUNT, 0, count), *((Use.MESSAGE, *entry) for entry in enumerate(message)):
                op, value, _ = self.nodes[node]
                by_node[None if op == Op.CONSTANT else node].append(
                    (use, number, exponent, value if op == Op.CONSTANT else 1)
                )
        weights = [*by_node.values()]
        weights += ([(Use.CONSTRAINT, 0, number, 1)] for number in range(len(self.constraints)))
        terms = np.array([term for weight in weights for term in weight], np.int64).reshape(-1, 4)
        return Outputs([node for node in by_node if node is not None], terms, [*map(len, weights)])
