"""Every program compiles for Hopper, and every source for the oldest and the newest cards. This needs no GPU."""

from itertools import product

import pytest

from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.ops.sources import all_units

pytestmark = pytest.mark.integration

FIRST_UNITS = [unit for unit in all_units() if unit.subject == unit.source.subjects[0]]
CASES = [(unit, (9, 0)) for unit in all_units()] + list(product(FIRST_UNITS, [(7, 5), (12, 0)]))


@pytest.mark.parametrize(("unit", "capability"), CASES, ids=[f"{unit}-sm_{a}{b}" for unit, (a, b) in CASES])
def test_compiles(unit, capability, tmp_path):
    nvrtc = pytest.importorskip("proofmill_kernels.devices.nvrtc")
    cubin = nvrtc.build(unit, capability, CompileCache(tmp_path))
    assert cubin.startswith(b"\x7fELF")
    assert unit.signatures()
    assert all(signature.entry_name.encode() in cubin for signature in unit.signatures())
