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

EVERY_SIGNATURE = """
import inspect, sys
from proofmill import *  # which imports the modules that are otherwise lazy

modules = [module for name, module in sys.modules.items() if name.startswith("proofmill._")]
classes = {kind for module in modules for kind in vars(module).values() if inspect.isclass(kind)}
for kind in (kind for kind in classes if kind.__module__.startswith("proofmill._")):
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        print(f"{kind.__name__}.{name}", inspect.signature(method))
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


def test_a_recent_python_from_conda_forge(tmp_path):
    """Built for an old C library, it lacks names in `os` and `fcntl`. And it reads annotations only when asked."""
    python, packages = tmp_path / "env/bin/python", ["--channel", "conda-forge", "python=3.14", "pip"]
    run(program("micromamba"), "create", "--quiet", "--yes", "--prefix", tmp_path / "env", *packages)
    run(python, "-m", "pip", "install", "--no-compile", ROOT)
    assert run(python, "-c", SHARING_THROUGH_A_SCHEDULER) == "True 6\n"
    assert "Artifacts.list (" in run(python, "-c", EVERY_SIGNATURE)
