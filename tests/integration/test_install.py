"""The distribution works away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.processes import program

pytestmark = pytest.mark.integration

SHARING_THROUGH_A_SCHEDULER = """
import proofmill

with proofmill.local("cpu", workers=1) as mill:
    array = mill.shared_array(3, "u4")
    array[:] = 2
    print(mill.is_shared(array), mill.field("babybear").sum(array).to_int())
"""


def run(*command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip = tmp_path / "venv/bin/pip"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(pip, "install", "--no-compile", next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    assert "Verified" in run(tmp_path / "venv/bin/proofmill", "demo")


def test_conda_forges_python_serves(tmp_path):
    """It is built for an old C library, so its `os` and `fcntl` lack names that other builds have."""
    python, packages = tmp_path / "env/bin/python", ["--channel", "conda-forge", "python=3.12", "pip"]
    run(program("micromamba"), "create", "--quiet", "--yes", "--prefix", tmp_path / "env", *packages)
    run(python, "-m", "pip", "install", "--no-compile", ROOT)
    assert run(python, "-c", SHARING_THROUGH_A_SCHEDULER) == "True 6\n"
