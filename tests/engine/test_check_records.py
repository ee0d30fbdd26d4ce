"""Points remember the checks that they have been through, so that each is checked once."""

from datetime import UTC, datetime
from random import Random

import numpy as np
import pytest

from proofmill_kernels.codegen.constants import Check, Flaw
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.check_record import CheckRecord
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.inspection import Inspection, require_passing
from proofmill_kernels.ops.multiples import FixedBase
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Keep, Resident
from proofmill_kernels.params import GROUPS
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.operations.common import Loading
from proofmill_server.operations.msm.bases import BASES
from proofmill_server.store import Manifest

G1 = GROUPS["bn254.g1"]
GOOD, BAD = G1.base.pack([1, 2]), G1.base.pack([5, 0])


def test_findings_agree_with_a_list_of_every_point():
    rng, count = Random(0), 12
    for _ in range(100):
        truth = np.array(rng.choices([0, Flaw.OFF_CURVE, Flaw.OUTSIDE_SUBGROUP], [20, 1, 1], k=count), np.uint8)
        seen_by = {Check.NONE: truth * 0, Check.CURVE: truth * (truth == Flaw.OFF_CURVE), Check.SUBGROUP: truth}
        checks, levels = CheckRecord(GROUPS["bn254.g2"], count, Check.NONE), [Check.NONE] * count
        for _ in range(8):
            span, check = range(*sorted(rng.choices(range(count + 1), k=2))), rng.choice(list(Check))
            missing = [i for i in span if levels[i] < check]
            assert checks.unexamined(span, check) == (range(missing[0], missing[-1] + 1) if missing else range(0))
            passing = [c for c in Check if all(levels[i] >= c and not seen_by[c][i] for i in span)]
            assert checks.passed(span) == max(passing)
            flaws = seen_by[check][span.start : span.stop]
            checks.record(span, check, flaws)
            levels[span.start : span.stop] = [max(levels[i], check) for i in span]
            assert checks.flaws(span, check).tolist() == (flaws.tolist() if flaws.any() else [])


def test_results_inherit_the_check_of_their_points(engine):
    scalars = Scalars.packed(G1.scalar, HostBytes.of(b"\2\3"), Encoding.LE, 1)
    for check, passed in (Check.NONE, Check.NONE), (Check.CURVE, Check.SUBGROUP):
        base = engine.run(Keep(upload(G1, HostBytes.of(GOOD), Encoding.LE, "base", check)))
        multiples = engine.run(Keep(FixedBase(Resident(base), scalars, engine.traits, engine.scratch_bytes)))
        copy = engine.run(Keep(Resident(multiples, 1)))
        with base.allocation, multiples.allocation, copy.allocation:
            assert Resident(copy).passed() == passed


def test_an_inspection_in_several_steps_finds_every_flaw(engine):
    data = HostBytes.of(b"".join(BAD if i in (0, 4, 7) else GOOD for i in range(8)))
    points = engine.run(Keep(upload(G1, data, Encoding.LE, "points", Check.NONE)))
    with points.allocation:
        inspection = Inspection(Resident(points, 1), Check.CURVE, 3 * G1.nbytes)
        assert np.flatnonzero(inspection.flaws(engine, CallBudget())).tolist() == [3, 6]


@pytest.mark.parametrize("stored_under", ["none", "subgroup"])
def test_stored_bases_are_checked_once_across_shards_and_reloads(engine, stored_under):
    content = memoryview(GOOD * 5 + (BAD if stored_under == "none" else GOOD))
    facts = {"id": "id", "kind": "bases", "group": G1.name, "encoding": "le", "count": 6, "size_bytes": content.nbytes}
    manifest = Manifest(**facts, check=stored_under, create_time=datetime.now(UTC))

    def work(offset, length):
        loading = Loading(manifest, {}, content, False, engine, engine, None, CallBudget(), offset, length)
        budget, shard = CallBudget(), BASES.load(loading)
        with shard.allocation:
            require_passing(engine, Resident(shard), Check.SUBGROUP, budget)
        return budget.products

    assert (work(2, 3) > 0, work(0, 2) > 0) == (stored_under == "none",) * 2
    assert work(1, 4) == work(2, 3) == 0
    if stored_under == "none":
        with pytest.raises(InvalidInput, match=r"\[2\] is not on the curve"):
            work(3, 3)
