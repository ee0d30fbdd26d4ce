"""Known-answer tests of PLONK's own kernels."""

from math import prod

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.plonk.columns import (
    CosetQuotient,
    Patched,
    Permutation,
    PermutationFactors,
    Remainders,
    SparseColumn,
    elements,
)
from proofmill_kernels.ops.vectors import Joined
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps, internal, sample

_BIT_REVERSED = 0, 2, 1, 3


def elementwise_steps(case: Case[Field]) -> bool:
    """Runs each kernel on random columns of four rows, for a circuit with one commitment."""
    field, (beta, gamma, alpha, shift, *_) = case.subject, sample(case.subject, 7, seed=2)
    fixed, own, root, r = sample(field, 40), sample(field, 24, seed=1), field.root_of_unity(2), field.modulus
    assert field.generator is not None
    names, permutation = [field.generator**k for k in range(3)], Permutation(beta, gamma)

    def steps(task: Task) -> Buffer:
        twiddles, key, proof = elements(field, [1, root]).run(task), elements(field, fixed), elements(field, own)
        wires = elements(field, own[:12])
        parts = [
            Patched(elements(field, own[:2]), 4, SparseColumn.of(field, {1: alpha, 3: beta})),
            Remainders(elements(field, own[:5]), 1, 2, shift),
            PermutationFactors(wires, None, twiddles, permutation),
            PermutationFactors(wires, elements(field, fixed[20:32]), twiddles, permutation),
            CosetQuotient(
                key, proof, size=4, commitments=1, twiddles=twiddles, shift=shift, permutation=permutation, alpha=alpha
            ),
        ]
        result = Joined(parts).run(task)
        task.drain()  # the parts hold the arrays that are being uploaded
        return result

    def numerator(i: int, x: int) -> int:
        return prod(own[4 * k + i] + beta * names[k] * x + gamma for k in range(3))

    def denominator(i: int) -> int:
        return prod(own[4 * k + i] + beta * fixed[20 + 4 * k + i] + gamma for k in range(3))

    def quotient(i: int, row: int) -> int:
        (ql, qr, qm, qo, qk, _, _, _, first_row, qcp), (a, b, c, z, public, committed) = fixed[i::4], own[i::4]
        gate = ql * a + qr * b + qm * a * b + qo * c + qk + public + qcp * committed
        step = own[12 + _BIT_REVERSED[(row + 1) % 4]] * denominator(i) - z * numerator(i, shift * root**row)
        return (gate + alpha * step + alpha**2 * first_row * (z - 1)) * pow(shift**4 - 1, -1, r)

    expected = [own[0], own[1] + alpha, 0, beta, own[0] + shift * (own[2] + shift * own[4]), own[1] + shift * own[3]]
    expected += [numerator(i, root**i) for i in range(4)] + [*map(denominator, range(4))]
    expected += [quotient(i, row) for i, row in enumerate(_BIT_REVERSED)]
    return case.engine.run(Steps(steps)) == internal(field, expected)
