"""What only a card can show."""

import shutil
import subprocess
import sys

import pytest

from proofmill_kernels.devices import discover
from tests.conftest import ROOT
from tests.processes import free_address, scrape
from tests.support import start

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("backend", ["cuda", "opencl-gpu"])
def test_an_nvidia_card_reports_its_readings(backend):
    with start(backend) as mill:
        (device,) = mill.devices()
    if device.compute_capability is None:
        pytest.skip("not an NVIDIA card")
    assert device.uuid.startswith("GPU-")
    assert 0 <= device.utilization_percent <= 100
    assert 0 < device.temperature_celsius < 120
    assert device.power_watts > 0
    assert [info.uuid for info in discover("auto")].count(device.uuid) == 1


def test_its_readings_are_exported():
    with start("cuda", workers=1, metrics=(metrics := free_address())):
        text = scrape(metrics)
    for name in ("memory_used_bytes", "utilization_ratio", "temperature_celsius", "power_watts"):
        assert f'proofmill_device_{name}{{device="cuda:0"}} ' in text


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(tool):
    start("cuda").close()
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    program = [sys.executable, "-m", "tests.integration.every_kernel"]
    # cuda.bindings probes the driver for functions that it may lack. Every status of ours is checked anyway.
    flags = ["--tool", tool, "--report-api-errors", "no"]
    # The only child is the C compiler, and following it crashes a process that runs gRPC.
    flags += ["--target-processes", "application-only"]
    done = subprocess.run(["compute-sanitizer", *flags, *program], cwd=ROOT, capture_output=True, text=True)
    assert "every kernel ran" in done.stdout, done.stdout[-3000:] + done.stderr[-3000:]
    assert "SUMMARY: 0 " in done.stdout, done.stdout[-3000:]
