"""The sanitizers can vouch only for the kernels that their program launches, which a CPU can count."""

import sys

import pytest

from tests.conftest import ROOT
from tests.processes import output_of


@pytest.mark.integration
def test_the_sanitized_program_launches_every_kernel(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert output_of(sys.executable, "-m", "tests.integration.every_kernel", "cpu") == "every kernel ran\n"
