"""Known-answer tests of the short linear combinations."""

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.combination import Combinations, combine_by_block
from proofmill_kernels.ops.vectors import RawUpload
from proofmill_kernels.params import Group
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps
from proofmill_kernels.selftest.points import ANSWER, FACTORS


def combination(case: Case[Group]) -> bool:
    """Checks a combination with full-width scalars whose result is a small multiple of the generator."""
    engine, multiples = case.engine, case.multiples(case.subject)
    row = multiples.packed(FACTORS, internal=True), multiples.weights(FACTORS)
    return engine.run(Combinations(multiples.group, [row])) == [multiples.packed([ANSWER])]


def block_combination(case: Case[Group]) -> bool:
    """Checks the same combination on the device, and one that is infinity."""
    group, multiples = case.subject, case.multiples(case.subject)
    scalars = RawUpload(group.scalar, group.scalar.pack([*multiples.weights(FACTORS), *[0] * len(FACTORS)]))

    def steps(task: Task) -> Buffer:
        out = task.allocate(2 * group.nbytes)
        combine_by_block(task, group, multiples.points(FACTORS).run(task), scalars.run(task), out, is_shared=True)
        return out

    return case.engine.run(Steps(steps)) == multiples.packed([ANSWER, 0])
