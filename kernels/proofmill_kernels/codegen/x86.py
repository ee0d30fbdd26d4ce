"""The generator of Montgomery arithmetic for x86-64 with ADX: arithmetic_portable.h, unrolled for one modulus.

A Montgomery product has two carry chains side by side. The processor has a flag for each, but C cannot say so.
"""

from functools import cache

from proofmill_kernels.codegen.inline_assembly import each_limb, statement
from proofmill_kernels.params import Field


@cache
def header(field: Field) -> str:
    n = field.words // 2
    text = "static const fe x86_modulus = {{MODULUS}};\nstatic const u64 x86_factor = MONTGOMERY_FACTOR;\n"
    return text + _add_and_subtract(n) + _multiplication(n)


def _add_and_subtract(n: int) -> str:
    """Writes both as inline functions that work in registers. A trip through memory would take longer than they do."""
    limbs = each_limb(n, '[t{j}] "+&r"(t{j})')

    def plus(limb: str) -> str:
        return statement(
            each_limb(n, "addq %[b{j}], {t}", "adcq %[b{j}], {t}"), limbs, each_limb(n, f'[b{{j}}] "rm"({limb})')
        )

    def minus(limb: str) -> str:
        """Subtracts, and adds the modulus back if that wraps."""
        lines = [*each_limb(n, "subq %[b{j}], {t}", "sbbq %[b{j}], {t}"), "sbbq %[wrapped], %[wrapped]"]
        subtraction = statement(lines, [*limbs, '[wrapped] "=r"(wrapped)'], each_limb(n, f'[b{{j}}] "rm"({limb})'))
        return subtraction + plus("x86_modulus.limbs[{j}] & wrapped")

    load = f"    u64 wrapped, {', '.join(each_limb(n, 't{j} = a->limbs[{j}]'))};\n"
    store = "".join(each_limb(n, "    out->limbs[{j}] = t{j};\n"))
    bodies = {
        "limbs_add": plus("b->limbs[{j}]") + minus("x86_modulus.limbs[{j}]"),
        "limbs_subtract": minus("b->limbs[{j}]"),
    }
    return "".join(
        f"INLINE void {name}(fe *out, const fe *a, const fe *b) {{\n{load}{body}{store}}}\n"
        for name, body in bodies.items()
    )


def _multiplication(n: int) -> str:
    """Writes the product as a function of its own: inlining hundreds of them costs minutes of compile time."""
    inputs = ['[a] "r"(a)', '[b] "r"(b)', '[p] "r"(&x86_modulus)', '[factor] "m"(x86_factor)']
    product = statement(_multiply(n), each_limb(n + 1, '[t{j}] "=&r"(t[{j}])'), inputs, '"rax", "rdx", "cc", "memory"')
    store = "".join(each_limb(n, "    out->limbs[{j}] = t[{j}];\n"))
    reduce = f"    if (t[{n - 1}] >= x86_modulus.limbs[{n - 1}]) limbs_subtract(out, out, &x86_modulus);\n"
    head = "NOINLINE void limbs_multiply(fe *out, const fe *a, const fe *b)"
    return f"{head} {{\n    u64 t[{n + 1}];\n{product}{store}{reduce}}}\n"


def _multiply(n: int) -> list[str]:
    """Multiplies by the CIOS method: a row of the product, then a row of the Montgomery reduction.

    The lowest register, once cleared, becomes the highest. The result is below twice the modulus.
    """
    t = [f"%[t{j}]" for j in range(n + 1)]
    t = t[1:] + t[:1]  # n rotations of n + 1 registers then bring the result to the first n
    lines = [f"xorq {register}, {register}" for register in t[:n]]
    for i in range(n):
        lines += [f"movq {8 * i}(%[b]), %%rdx", "xorl %%eax, %%eax"]
        for j in range(n):
            lines += [f"adcxq {t[n]}, {t[j]}"] * (j > 0) + [
                f"mulxq {8 * j}(%[a]), %%rax, {t[n]}",
                f"adoxq %%rax, {t[j]}",
            ]
        lines += ["movl $0, %%eax", f"adcxq %%rax, {t[n]}", f"adoxq %%rax, {t[n]}"]

        # The first product's low half only carries, which it does unless the lowest limb is zero.
        lines += [
            f"movq {t[0]}, %%rdx",
            "imulq %[factor], %%rdx",
            "xorl %%eax, %%eax",
            "notq %%rax",
            f"adoxq %%rax, {t[0]}",
        ]
        for j in range(n):
            lines += [
                f"mulxq {8 * j}(%[p]), %%rax, {t[0]}",
                *[f"adoxq %%rax, {t[j]}"] * (j > 0),
                f"adcxq {t[0]}, {t[j + 1]}",
            ]
        lines += ["movl $0, %%eax", f"adoxq %%rax, {t[n]}"]
        t = t[1:] + t[:1]
    return lines
