"""Known-answer tests of fixed-base multiplication."""

from typing import Any

from proofmill_kernels.ops.multiples import FixedBase
from proofmill_kernels.params import Group
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import evaluate
from proofmill_kernels.selftest.points import FACTORS


def fixed_base(case: Case[Group]) -> bool:
    """Checks small multiples of the generator."""
    return small_multiples(case, case.subject)


def small_multiples(case: Case[Any], group: Group) -> bool:
    engine, multiples = case.engine, case.multiples(group)
    plan = FixedBase(multiples.points([1]), multiples.scalars(FACTORS), engine.traits, engine.scratch_bytes)
    return evaluate(engine, plan) == multiples.packed(FACTORS, internal=True)
