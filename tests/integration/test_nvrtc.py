"""Every program compiles for Hopper, and every source for the oldest and the newest cards. This needs no GPU."""

from itertools import product, starmap

import pytest

from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.ops.sources import all_units
from proofmill_kernels.ops.swirl.program import program_of
from proofmill_kernels.ops.swirl.selftest import SMALL_AIR
from tests.support import ALIKE

pytestmark = pytest.mark.integration

UNITS = [*all_units(), program_of([SMALL_AIR])]
FIRST_UNITS = [unit for unit in UNITS if unit.subject == unit.source.subjects[0]]


def case(unit, capability):
    is_slow = capability == (12, 0) or getattr(unit.subject, "name", "").startswith(ALIKE)
    return pytest.param(unit, capability, id="{}-sm_{}{}".format(unit, *capability), marks=[pytest.mark.slow] * is_slow)


CASES = starmap(case, [*product(UNITS, [(9, 0)]), *product(FIRST_UNITS, [(7, 5), (12, 0)])])


@pytest.mark.parametrize(("unit", "capability"), [*CASES])
def test_compiles(unit, capability, tmp_path):
    nvrtc = pytest.importorskip("proofmill_kernels.devices.nvrtc")
    cubin = nvrtc.build(unit, capability, CompileCache(tmp_path))
    assert cubin.startswith(b"\x7fELF")
    assert unit.signatures()
    assert all(signature.entry_name.encode() in cubin for signature in unit.signatures())
