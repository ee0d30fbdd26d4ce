"""The generated PTX, run by an interpreter, so that a wrong carry shows without a GPU."""

import random

import pytest

from proofmill_kernels.codegen import ptx
from proofmill_kernels.codegen.prelude import split_words
from proofmill_kernels.params import FIELDS
from tests.reference.fields import carry_prone

MASK = 2**32 - 1


def execute(code, *operands):
    registers = {}
    for names, operand in zip(code.inputs(), operands, strict=True):
        registers.update(zip(names, split_words(operand, code.words), strict=True))
    carry = None
    for instruction in code.instructions:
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
            "and": a & b,
            "slct": b if c >> 31 else a,
            "shf": (b << 32 | a) << c % 32 >> 32,
        }[verb]
        if "cc" in modifiers:
            carry = int(not 0 <= value <= MASK)
        registers[instruction.target] = value & MASK
    return sum(registers[word] << 32 * i for i, word in enumerate(code.result))


@pytest.mark.parametrize("field", [f for f in FIELDS.values() if ptx.suits(f)], ids=lambda field: field.name)
def test_routines_agree_with_integers(field):
    p, rng = field.modulus, random.Random(field.name)
    unscale = pow(field.radix, -1, p)
    expected = {
        "fe_add": lambda a, b: a + b,
        "fe_sub": lambda a, b: a - b,
        "fe_mul": lambda a, b: a * b * unscale,
        "fe_square": lambda a: a * a * unscale,
        "fe_dot2": lambda a, b, c, d: (a * b + c * d) * unscale,
    }
    routines = ptx.routines(field)
    complement = routines.pop("fe_complement")
    for a in [0, *(carry_prone(p, rng) for _ in range(20))]:
        assert execute(complement, a) == p - a
        if "fe_dot2" in routines:
            assert execute(routines["fe_dot2"], p - 1, p - 1, p - a, p - 1) == (1 + a) * unscale % p
        assert execute(routines["fe_mul"], p - a, p - 1) == a * unscale % p
    for name, code in routines.items():
        cases = [[p - 1] * len(code.operands)]
        cases += [[carry_prone(p, rng) for _ in code.operands] for _ in range(100)]
        for operands in cases:
            assert execute(code, *operands) == expected[name](*operands) % p, (name, operands)
