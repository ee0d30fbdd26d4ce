"""From a witness's five sums to its proof, on the host."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from proofmill_kernels.ops.combination import Combinations
from proofmill_kernels.ops.groth16.key import KeyHeader
from proofmill_kernels.ops.groth16.verifier import Proof
from proofmill_kernels.runtime import Engine, Job


class Sums(NamedTuple):
    """The MSMs are in Montgomery form."""

    a: bytes
    b1: bytes
    b2: bytes
    c: bytes
    h: bytes
    public: bytes


def blind(host: Engine, key: KeyHeader, batch: Sequence[Sums], draw: Callable[[int], int], job: Job) -> list[Proof]:
    """`draw(n)` gives a secret number below n."""
    order, in_g1, in_g2 = key.curve.g1.scalar.modulus, [], []
    for sums in batch:
        r, s = draw(order), draw(order)
        points = key.alpha1 + sums.a + key.beta1 + sums.b1 + key.delta1 + sums.c + sums.h
        # C is c + h + s A + r B1 - r s delta, written out so that it need not wait for A.
        in_g1 += [(points, [1, 1, 0, 0, r, 0, 0]), (points, [s, s, r, r, r * s % order, 1, 1])]
        in_g2 += [(key.beta2 + sums.b2 + key.delta2, [1, 1, s])]
    ac, b = host.run(Combinations(key.curve.g1, in_g1), job), host.run(Combinations(key.curve.g2, in_g2), job)
    return [Proof(ac[2 * i], b[i], ac[2 * i + 1], sums.public) for i, sums in enumerate(batch)]
