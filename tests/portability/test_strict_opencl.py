"""Every program is OpenCL C 1.2 with no extension, which is all that Apple's GPUs take."""

import pytest

from proofmill_kernels.ops.sources import all_units
from proofmill_kernels.ops.swirl.program import program_of
from proofmill_kernels.ops.swirl.selftest import SMALL_AIR
from tests.processes import output_of, program

pytestmark = pytest.mark.integration

# A driver defines the macro, which a bare compiler leaves out.
LANGUAGE = "-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "--target=spir64", "-Xclang", "-cl-ext=-all"


@pytest.mark.parametrize("unit", [*all_units(), program_of([SMALL_AIR])], ids=str)
def test_clang_has_no_complaint(unit):
    text = pytest.importorskip("proofmill_kernels.devices.opencl").program_text(unit, use_ptx=False)
    output_of(program("clang"), *LANGUAGE, "-pedantic-errors", "-Werror", "-fsyntax-only", "-", stdin=text)
