"""Works out the linearized polynomial, which is PLONK's identity with some of its polynomials evaluated at zeta."""

from collections.abc import Sequence
from math import prod

from proofmill_kernels.ops.plonk.columns import WIRES
from proofmill_kernels.ops.plonk.key import FIRST_ROW, QCP, QK, QL, QM, QO, QR, S1, S2, S3, Key
from proofmill_kernels.ops.plonk.proof import COMMITTED, GRAND_PRODUCT, QUOTIENT_PARTS, Proof, Term


def opened(key: Key) -> list[Term]:
    """Returns the polynomials that are opened at zeta after the linearized one."""
    of_the_key = S1, S2, *range(QCP, QCP + key.committed_columns)
    return [*(Term(1, False, wire) for wire in range(WIRES)), *(Term(1, True, number) for number in of_the_key)]


def linearize(key: Key, proof: Proof, fixed: Sequence[int], wires: Sequence[int], shifted: int) -> list[Term]:
    """Returns the linearized polynomial. `fixed` and `wires` are values at zeta, and `shifted` is Z(w zeta)."""
    (a, b, c), (beta, gamma), alpha, zeta, r = wires, proof.permutation, proof.alpha, proof.zeta, key.field.modulus
    names = proof.permutation.on_coset(key.field, zeta)[-WIRES:]
    numerator = prod(wire + name + gamma for wire, name in zip(wires, names, strict=True))
    denominator = (a + beta * fixed[S1] + gamma) * (b + beta * fixed[S2] + gamma)
    vanishing, part_shift = pow(zeta, key.size, r) - 1, pow(zeta, key.size + 2, r)
    of_the_key = {QL: a, QR: b, QM: a * b, QO: c, QK: 1, S3: alpha * beta * shifted * denominator}
    of_the_proof = {
        GRAND_PRODUCT: alpha * (alpha * fixed[FIRST_ROW] - numerator),
        **{COMMITTED + j: selector for j, selector in enumerate(fixed[QCP:])},
        **{proof.first_part + k: -vanishing * part_shift**k for k in range(QUOTIENT_PARTS)},
    }
    return [
        Term(weight % r, weights is of_the_key, number)
        for weights in (of_the_key, of_the_proof)
        for number, weight in weights.items()
    ]
