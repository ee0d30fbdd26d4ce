"""Known-answer tests of the scalar kernels."""

from proofmill_kernels.ops.multiples.selftest import small_multiples
from proofmill_kernels.params import GROUPS, Field
from proofmill_kernels.selftest import Case


def plain_scalars(case: Case[Field]) -> bool:
    """Checks the decoding through a fixed-base multiplication, in the first group that has these scalars."""
    return small_multiples(case, next(group for group in GROUPS.values() if group.scalar == case.subject))
