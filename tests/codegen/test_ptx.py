"""The generated PTX, run by an interpreter, so that a wrong carry shows without a GPU."""

import random
from itertools import product

import pytest

from proofmill_kernels.codegen import ptx
from proofmill_kernels.codegen.assembly import PREDICATE
from proofmill_kernels.codegen.prelude import split_words
from proofmill_kernels.params import FIELDS, GROUPS
from tests.reference.fields import carry_prone

MASK = 2**32 - 1


def execute(code, *operands):
    registers = {}
    for names, operand in zip(code.inputs(), operands, strict=True):
        registers.update(zip(names, split_words(operand, code.words), strict=True))
    carry = None
    for instruction in code.instructions:
        if instruction.is_conditional and not registers[PREDICATE]:
            continue
        verb, *modifiers = instruction.opcode.split(".")
        a, b, c = [*(registers[s] if isinstance(s, str) else s for s in instruction.sources), 0][:3]
        incoming = 0
        if verb in ("addc", "subc", "madc"):
            assert carry is not None, f"{instruction} reads a carry that nothing set"
            verb, incoming, carry = verb[:-1], carry, None
        half = a * b >> 32 if "hi" in modifiers else a * b & MASK
        value = {
            "add": a + b + incoming,
            "sub": a - b - incoming,
            "mul": half,
            "mad": half + c + incoming,
            "setp": int(a != b),
            "slct": b if c >> 31 else a,
            "shf": (b << 32 | a) << c % 32 >> 32,
        }[verb]
        if "cc" in modifiers:
            carry = int(not 0 <= value <= MASK)
        registers[instruction.target] = value & MASK
    words = [registers[word] for word in code.result]
    elements = (words[start : start + code.words] for start in range(0, len(words), code.words))
    return [sum(word << 32 * i for i, word in enumerate(element)) for element in elements]


NONRESIDUES = {group.base: group.nonresidue for group in GROUPS.values() if group.degree == 2}
CASES = [
    pytest.param(field, is_lazy, id=f"{field.name}-{'lazy' if is_lazy else 'strict'}")
    for field in filter(ptx.suits, FIELDS.values())
    for is_lazy in {False, ptx.can_be_lazy(field)}
]


@pytest.mark.parametrize(("field", "is_lazy"), CASES)
def test_routines_agree_with_integers(field, is_lazy):
    p, rng, nonresidue = field.modulus, random.Random(field.name), NONRESIDUES.get(field)
    unscale = pow(field.radix, -1, p)
    expected = {
        "fe_add": lambda a, b: [a + b],
        "fe_sub": lambda a, b: [a - b],
        "fe_mul": lambda a, b: [a * b * unscale],
        "fe_square": lambda a: [a * a * unscale],
        "fe_dot2": lambda a, b, c, d: [(a * b + c * d) * unscale],
        "fe_mul_complex": lambda a, b, c, d: [(a * c + nonresidue * b * d) * unscale, (a * d + b * c) * unscale],
        "fe_reduce": lambda a: [a],
    }
    routines = ptx.Routines(field, nonresidue, is_lazy=is_lazy)
    bound, written = routines.bound, routines.by_name()
    complement = written.pop("fe_complement")
    for a in [0, *(carry_prone(bound, rng) for _ in range(20))]:
        assert execute(complement, a) == [bound - a]
    for name, code in written.items():
        # The complement of zero is the bound itself, and may be a factor.
        ends = [0, p % bound, bound if name.startswith(("fe_mul", "fe_dot")) else bound - 1]
        cases = [*product(ends, repeat=len(code.operands))]
        cases += [[carry_prone(bound, rng) for _ in code.operands] for _ in range(60)]
        for operands in cases:
            results = execute(code, *operands)
            assert max(results) < (p if name == "fe_reduce" else bound), (name, operands)
            assert [x % p for x in results] == [x % p for x in expected[name](*operands)], (name, operands)
