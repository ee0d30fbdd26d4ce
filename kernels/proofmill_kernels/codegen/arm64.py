"""The generator of Montgomery arithmetic for arm64: arithmetic_portable.h, unrolled for one modulus.

From C, a compiler turns each carry into a number and back. Here it stays in the flag, along a whole row.
"""

from functools import cache

from proofmill_kernels.codegen.inline_assembly import each_limb, statement
from proofmill_kernels.params import Field


@cache
def header(field: Field) -> str:
    n = field.words // 2
    start = f"    u64 spare, {', '.join(each_limb(n, 't{j} = a->limbs[{j}]'))};\n"
    store = "".join(each_limb(n, "    out->limbs[{j}] = t{j};\n"))
    # As on x86-64, only the product is a function of its own, which keeps compiling quick.
    bodies = {
        "INLINE void limbs_add": start + _add(n, "b->limbs[{j}]") + _subtract(n, "arm_modulus.limbs[{j}]"),
        "INLINE void limbs_subtract": start + _subtract(n, "b->limbs[{j}]"),
        "NOINLINE void limbs_multiply": _multiply(n),
    }
    return "static const fe arm_modulus = {{MODULUS}};\n" + "".join(
        f"{head}(fe *out, const fe *a, const fe *b) {{\n{body}{store}}}\n" for head, body in bodies.items()
    )


def _limbs(n: int) -> list[str]:
    return each_limb(n, '[t{j}] "+&r"(t{j})')


def _operand(n: int, limb: str) -> list[str]:
    return each_limb(n, f'[b{{j}}] "r"({limb})')


def _add(n: int, limb: str) -> str:
    return statement(each_limb(n, "adds {t}, {t}, %[b{j}]", "adcs {t}, {t}, %[b{j}]"), _limbs(n), _operand(n, limb))


def _subtract(n: int, limb: str) -> str:
    """Subtracts, and adds the modulus back if that wraps."""
    lines = [*each_limb(n, "subs {t}, {t}, %[b{j}]", "sbcs {t}, {t}, %[b{j}]"), "ngc %[wrapped], xzr"]
    subtraction = statement(lines, [*_limbs(n), '[wrapped] "=r"(spare)'], _operand(n, limb))
    return subtraction + _add(n, "arm_modulus.limbs[{j}] & spare")


def _multiply(n: int) -> str:
    """Multiplies by the CIOS method. The modulus leaves the top bit free, so n + 1 limbs hold the running total."""
    shift = "    " + " ".join(f"t{j} = t{j + 1};" for j in range(n)) + f" t{n} = 0;\n"
    reduce = _add_row(n, "t0 * MONTGOMERY_FACTOR", "arm_modulus.limbs[{j}]") + shift
    rows = "".join(_add_row(n, f"b->limbs[{i}]", "a->limbs[{j}]") + reduce for i in range(n))
    last = f"    if (t{n - 1} >= arm_modulus.limbs[{n - 1}]) {{\n{_subtract(n, 'arm_modulus.limbs[{j}]')}    }}\n"
    return f"    u64 spare, {', '.join(each_limb(n + 1, 't{j} = 0'))};\n{rows}{last}"


def _add_row(n: int, factor: str, limb: str) -> str:
    """Adds one limb times an element to the total: the products' low halves in one chain, and their high in another."""

    def chain(multiply: str, first: int) -> list[str]:
        lines = []
        for j in range(n):
            total = f"%[t{first + j}]"
            lines += [f"{multiply} %[half], %[x], %[b{j}]", f"{'adcs' if j else 'adds'} {total}, {total}, %[half]"]
        return lines

    lines = [*chain("mul", 0), f"adc %[t{n}], %[t{n}], xzr", *chain("umulh", 1)]
    return statement(lines, [*_limbs(n + 1), '[half] "=&r"(spare)'], [f'[x] "r"((u64)({factor}))', *_operand(n, limb)])
