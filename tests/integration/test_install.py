"""The distribution works away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.services import RELEASED_COMMIT
from tests.circuits import DEMO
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

PROVING_FROM_INPUTS = """
import sys
from importlib.resources import files
import proofmill

address, demo = sys.argv[1:]
with proofmill.Client(address) as mill:
    circuit, key = mill.circom.upload(f"{demo}/factors.wasm"), mill.groth16.upload(f"{demo}/factors.zkey")
    print(mill.groth16.verify(key, mill.groth16.full_prove(key, circuit, f"{demo}/input.json")))
print((files("proofmill") / "proto/proofmill/v1/groth16.proto").is_file())
try:
    proofmill.local()
except proofmill.Unavailable as error:
    print(error.reason)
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

NVRTC_VERSION = "from proofmill_kernels.devices import nvrtc; print(nvrtc.version())"


def run(*command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "source", ["wheel", *(pytest.param(name, marks=pytest.mark.slow) for name in ("git", "upgrade"))]
)
def test_the_service_runs_its_demo_and_proves_from_inputs(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, command = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/proofmill"
    if source == "upgrade":
        run(pip, "install", "--no-compile", f"git+{ROOT.as_uri()}@{RELEASED_COMMIT}")
    if source != "git":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(pip, "install", "--no-compile", f"git+{ROOT.as_uri()}" if source == "git" else next(tmp_path.glob("*.whl")))
    assert "Verified" in run(command, "demo")
    outputs = tmp_path / "proof.json", tmp_path / "public.json"
    run(command, "fullprove", *(DEMO / name for name in ("input.json", "factors.wasm", "factors.zkey")), *outputs)
    assert json.loads(outputs[1].read_text()) == [str(2**64 + 1)]


@pytest.mark.parametrize(
    "source", [ROOT / "client/python", f"git+{ROOT.as_uri()}#subdirectory=client/python"], ids=["folder", "git"]
)
def test_the_light_client_proves_from_inputs(source, tmp_path, processes):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-compile", source)
    assert len(run(python, "-m", "pip", "freeze").splitlines()) <= 7
    printed = run(python, "-c", PROVING_FROM_INPUTS, processes.proofmill("serve").address, DEMO)
    assert printed.splitlines() == ["True", "True", "SERVICE_DID_NOT_START"]


@pytest.mark.slow
def test_make_cuda_needs_no_toolkit_and_sets_up_the_version_asked_for(tmp_path):
    """CUDA 12 comes second, since a newer NVRTC that is left over would be loaded in its place."""
    run(program("git"), "clone", ROOT, clone := tmp_path / "clone")
    for major in 13, 12:
        run(program("make"), "-C", clone, "cuda", f"CUDA={major}", f"PYTHON={sys.executable}")
        assert run(clone / ".venv/bin/python", "-c", NVRTC_VERSION).startswith(f"{major}.")
        (library,) = (path.read_bytes() for path in clone.glob(".venv/lib/*/site-packages/pycuda/_driver.*"))
        assert b"libcuda.so.1" in library
        assert b"libcurand" not in library


def test_a_recent_python_from_conda_forge(tmp_path):
    """Built for an old C library, it lacks names in `os` and `fcntl`. And it reads annotations only when asked."""
    python, packages = tmp_path / "env/bin/python", ["--channel", "conda-forge", "python=3.14", "pip"]
    run(program("micromamba"), "create", "--quiet", "--yes", "--prefix", tmp_path / "env", *packages)
    run(python, "-m", "pip", "install", "--no-compile", ROOT)
    assert run(python, "-c", SHARING_THROUGH_A_SCHEDULER) == "True 6\n"
    assert "Artifacts.list (" in run(python, "-c", EVERY_SIGNATURE)
