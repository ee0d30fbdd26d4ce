"""Compiles the graphs of a key's AIRs into the C that constraints.h declares. Only checked numbers reach the source."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files
from pkgutil import resolve_name
from typing import Literal, NamedTuple

from proofmill_kernels.codegen import Source, Unit
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.swirl.air import Air, Op
from proofmill_kernels.ops.swirl.parameters import FIELD

MAX_STATEMENTS = 1 << 20
MAX_FUNCTION_STATEMENTS = 1 << 16

# A compiler's time grows faster than a function does, so a graph is cut into functions of about this many statements.
# Each computes again what it shares with earlier ones, and so is also several times as long as its first output.
_FUNCTION_STATEMENTS, _FIRST_OUTPUTS = 600, 4
_ARITHMETIC = {Op.ADD: "add", Op.SUB: "sub", Op.MUL: "mul"}

View = Literal["row", "chunk", "pair"]


class _Output(NamedTuple):
    """Statements that use some nodes, whose variables go into their placeholders."""

    nodes: Sequence[int]
    statements: Sequence[str]


def program_of(airs: Sequence[Air]) -> Unit:
    """Returns the program for these AIRs, or raises if it is too long to compile."""
    parts, statements = [(files(__package__) / "constraints.h").read_text(encoding="utf-8")], 0
    views: Sequence[View] = "row", "chunk", "pair"
    for view in views:
        result, total, finish = ("void", "", "") if view == "row" else ("sums", ", sums total", "    return total;\n")
        cases = []
        for index, air in enumerate(airs):
            calls = []
            for number, body in enumerate(_Graph(air, view).functions(air.title(index))):
                require_at_most(
                    (statements := statements + len(body)), MAX_STATEMENTS, "the key's program", "statements"
                )
                name, lines = f"{view}_{index}_{number}", "".join(f"    {line}\n" for line in body)
                parts.append(f"NOINLINE {result} {name}({view}_view at{total}) {{\n{lines}{finish}}}\n")
                calls.append(f"total = {name}(at, total);" if total else f"{name}(at);")
            cases.append(f"    case {index}: {' '.join(calls)} break;\n")
        head = f"INLINE {result} evaluate_{view}(u32 air, {view}_view at{total})"
        parts.append(f"{head} {{\n    switch (air) {{\n{''.join(cases)}    }}\n{finish}}}\n")
    self_test = partial(resolve_name(f"{__package__}.selftest:graphs"), airs)
    source = Source.generated("constraints.c", "\n".join(parts), subjects=[FIELD], self_test=self_test, beside=__name__)
    return source.unit(FIELD)


class _Graph:
    """The statements that evaluate an AIR in one view. A pair's columns are in the extension, and all else is not."""

    def __init__(self, air: Air, view: View) -> None:
        self._air, self._view = air, view

    def functions(self, title: str) -> Iterator[list[str]]:
        """Yields each function's statements. A node is computed just before its first use, which saves registers."""
        body: list[str] = []
        known: set[int] = set()
        enough = _FUNCTION_STATEMENTS
        for output in self._row_outputs() if self._view == "row" else self._weighted_outputs():
            if len(body) >= enough:
                yield body
                body, known = [], set()
            pending, is_first = [*reversed(output.nodes)], not body
            while pending:
                missing = [operand for operand in self._air.nodes[pending[-1]].operands if operand not in known]
                if missing:
                    pending += reversed(missing)
                elif (node := pending.pop()) not in known:
                    known.add(node)
                    body.append(f"{'ext' if self._is_wide(node) else 'fe'} n{node} = {self._expression(node)};")
            body += output.statements
            if is_first:
                enough = min(max(_FUNCTION_STATEMENTS, _FIRST_OUTPUTS * len(body)), MAX_FUNCTION_STATEMENTS // 2)
            require_at_most(len(body), MAX_FUNCTION_STATEMENTS, f"one expression of the key's {title}", "nodes")
        if body:
            yield body

    def _row_outputs(self) -> Iterator[_Output]:
        for number, node in enumerate(self._air.constraints):
            yield _Output([node], [f"check_constraint(at.broken_rows + {number}, at.row, n{node});"])
        for number, (bus, count, message) in enumerate(self._air.interactions):
            values = [*(f"n{node}" for node in message), _constant(bus + 1)]
            hashing = (f"q{number} = add_scaled(q{number}, at.betas + {j}, {value});" for j, value in enumerate(values))
            leaf = (
                f"write_leaf(at.leaves + ({number} << at.lifted_bits) + at.row, n{count}, at.count_scale, q{number});"
            )
            yield _Output([count, *message], [f"ext q{number} = *at.alpha;", *hashing, leaf])

    def _weighted_outputs(self) -> Iterator[_Output]:
        outputs = [("buses", node) for node in self._air.outputs.buses]
        outputs += [("constraints", node) for node in self._air.constraints]
        for weight, (name, node) in enumerate(outputs, 1):
            add = "add_product" if self._is_wide(node) else "add_scaled"
            yield _Output([node], [f"total.{name} = {add}(total.{name}, at.weights + {weight}, n{node});"])

    def _is_wide(self, node: int) -> bool:
        return self._view == "pair" and self._air.degrees[node] > 0

    def _expression(self, node: int) -> str:
        op, a, b = self._air.nodes[node]
        kind, field = ("wide", "ext") if self._is_wide(node) else ("base", "fe")
        match op:
            case Op.CONSTANT:
                return _constant(a)
            case Op.PUBLIC:
                return f"at.publics[{a:d}]"
            case Op.COLUMN:
                return self._cell(a, b)
            case Op.FIRST | Op.LAST:
                return self._cell(self._air.width, int(op == Op.LAST))
            case Op.TRANSITION:
                return f"{kind}_sub({field}_one(), {self._cell(self._air.width, 1)})"
            case Op.NEG:
                return f"{kind}_sub({field}_zero(), n{a:d})"
            case Op.MUL if self._is_wide(a) != self._is_wide(b):
                return f"wide_scale(n{a:d}, n{b:d})" if self._is_wide(a) else f"wide_scale(n{b:d}, n{a:d})"
        operands = (f"n{x:d}" if self._is_wide(x) == self._is_wide(node) else f"ext_of(n{x:d})" for x in (a, b))
        return f"{kind}_{_ARITHMETIC[Op(op)]}({', '.join(operands)})"

    def _cell(self, column: int, rotation: int) -> str:
        if self._view == "pair":
            return f"pair_cell({column * self._air.rotations + rotation:d})"
        return f"{self._view}_cell({column:d}, {rotation:d})"


def _constant(value: int) -> str:
    return f"fe_of({FIELD.to_internal(value):d}u)"
