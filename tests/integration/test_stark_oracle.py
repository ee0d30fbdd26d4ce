"""OpenVM's and Plonky3's own crates, live."""

import copy
import json

import pytest

import proofmill
from tests.stark_cases import CASES, ORACLE, commit, our_answer, summary, upstream_answers

pytestmark = pytest.mark.integration


@pytest.mark.timeout(2400)
def test_upstream_computes_the_same_and_accepts_our_openings_but_no_others():
    cases, ours = [], []
    with proofmill.local("cpu") as mill:
        for case in CASES.values():
            with commit(mill, case) as tree:
                ours.append(our_answer(tree, case))
            cases.append({**case, "openings": copy.deepcopy(ours[-1]["openings"])})
            row = cases[-1]["openings"][-1]["rows"][0][0]
            row[0] = int(not row[0])
    theirs = upstream_answers(cases)
    assert [answer.pop("accepted") for answer in theirs] == [[True, True, True, True, False]] * len(cases)
    assert theirs == ours
    assert dict(zip(CASES, map(summary, theirs), strict=True)) == json.loads((ORACLE / "expected.json").read_text())
