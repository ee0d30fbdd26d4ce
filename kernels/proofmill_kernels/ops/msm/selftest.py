"""Known-answer tests of the MSM kernels."""

from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.encodings import describer
from proofmill_kernels.ops.msm import Bases, Msm
from proofmill_kernels.ops.msm.resident import ResidentMsms
from proofmill_kernels.params import GROUPS, Field, Group
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps, raw_elements
from proofmill_kernels.selftest.points import ANSWER, FACTORS


def msm(case: Case[Group | Field | None], repeats: int = 5, *, batch_affine: bool = False) -> bool:
    """Checks an MSM with full-width scalars whose result is a small multiple of the generator.

    A program that is built for a scalar field, or for no subject, is tested with the first group that uses it.
    """
    group = next(group for group in GROUPS.values() if case.subject in (group, group.scalar, None))
    multiples, factors = case.multiples(group), FACTORS * repeats
    bases = Bases(multiples.points(factors), is_sparse=not batch_affine)
    plan = Msm(case.engine, [bases], [multiples.scalars(multiples.weights(factors))])
    return case.engine.run(plan) == [[multiples.packed([ANSWER])]]


def batch_affine_msm(case: Case[Group]) -> bool:
    """Checks an MSM that is long enough for the cost model to choose batch-affine additions."""
    return msm(case, 60, batch_affine=True)


def resident_msms(case: Case[Group]) -> bool:
    """Checks two MSMs whose windows are combined on the device. The second is infinity."""
    group, multiples = case.subject, case.multiples(case.subject)
    msms = ResidentMsms(case.engine, [Bases(multiples.points(FACTORS))], 2)
    scalars = raw_elements(group.scalar, [*multiples.weights(FACTORS), *[0] * len(FACTORS)])

    def steps(task: Task) -> Buffer:
        out, scratch = task.allocate(2 * group.nbytes), [*map(task.allocate, msms.scratch_sizes)]
        for (sums,) in msms.run(task, scalars.run(task), task.error_flag(describer("scalars", group)), scratch):
            sums.combine(task, out, Layout(0))
        return out

    return case.engine.run(Steps(steps, 8 << 20)) == multiples.packed([ANSWER, 0])
