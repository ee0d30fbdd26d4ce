"""A builder of inline PTX: straight-line code on 32-bit words, with carry chains, as one `asm` statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

Word = str | int
"""A register's name, or a constant."""

PREDICATE = "condition"


@dataclass(frozen=True)
class Instruction:
    """One PTX instruction."""

    opcode: str
    target: str
    sources: tuple[Word, ...]
    is_conditional: bool = False
    """Whether it runs only if the routine's one predicate is set."""

    def __str__(self) -> str:
        guard = f"@{PREDICATE} " if self.is_conditional else ""
        return f"{guard}{self.opcode} {', '.join(map(str, (self.target, *self.sources)))};"


def chained(operation: str, *, carry_in: bool, carry_out: bool) -> str:
    """Returns the opcode for a link of a carry chain: `add` becomes `addc.cc.u32`, `mad.lo` `madc.lo.cc.u32`."""
    verb, dot, half = operation.partition(".")
    return f"{verb}{'c' * carry_in}{dot}{half}{'.cc' * carry_out}.u32"


class Assembly:
    """A PTX routine. Each instruction but a conditional one writes a new register, and ptxas does the allocation."""

    def __init__(self, words: int, operands: str) -> None:
        self.words = words
        self.operands = operands
        self.instructions: list[Instruction] = []
        self.result: list[Word] = []
        """The words of one element, or of the two that make an `fe_pair`."""

    def inputs(self) -> list[list[Word]]:
        """Returns the words of each operand."""
        return [[f"{operand}{i}" for i in range(self.words)] for operand in self.operands]

    def emit(self, opcode: str, *sources: Word) -> str:
        target = f"t{len(self.instructions)}"
        self.instructions.append(Instruction(opcode, target, sources))
        return target

    def chain(self, operation: str, a: Sequence[Word], b: Sequence[Word]) -> list[Word]:
        """Emits a + b or a - b, as long as the longer of them. Append a zero word to keep the carry or borrow."""
        pairs = list(zip_longest(a, b, fillvalue=0))
        return [
            self.emit(chained(operation, carry_in=i > 0, carry_out=i < len(pairs) - 1), x, y)
            for i, (x, y) in enumerate(pairs)
        ]

    def add_if(self, condition: Word, value: Sequence[Word], addend: Sequence[Word]) -> None:
        """Emits value += addend in place, unless `condition` is zero. That takes half the instructions of masking."""
        self.instructions.append(Instruction("setp.ne.u32", PREDICATE, (condition, 0)))
        for i, pair in enumerate(zip(value, addend, strict=True)):
            opcode = chained("add", carry_in=i > 0, carry_out=i < len(value) - 1)
            self.instructions.append(Instruction(opcode, str(pair[0]), pair, is_conditional=True))

    def function(self, name: str) -> str:
        """Writes the routine as one statement, because between two the compiler may clobber the carry flag."""
        results, operands = len(self.result), [word for operand in self.inputs() for word in operand]
        lines = [f".reg .u32 t<{len(self.instructions)}>, {', '.join(map(str, operands))};", f".reg .pred {PREDICATE};"]
        lines += [f"mov.u32 {word}, %{results + i};" for i, word in enumerate(operands)]
        lines += map(str, self.instructions)
        lines += [f"mov.u32 %{i}, {word};" for i, word in enumerate(self.result)]
        body = "\n".join(f'        "{line}\\n"' for line in ["{", *lines, "}"])
        kind, parts = ("fe", ["out"]) if results == self.words else ("fe_pair", ["out.first", "out.second"])
        outputs = ", ".join(f'"=r"({part}.words[{i}])' for part in parts for i in range(self.words))
        inputs = ", ".join(f'"r"({operand}.words[{i}])' for operand in self.operands for i in range(self.words))
        parameters = ", ".join(f"fe {operand}" for operand in self.operands)
        return (
            f"INLINE {kind} {name}({parameters}) {{\n    {kind} out;\n"
            f"    asm(\n{body}\n        : {outputs}\n        : {inputs});\n"
            "    return out;\n}\n"
        )
