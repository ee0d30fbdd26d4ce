"""One suite for every backend, through the client and a real service."""

import pytest

from proofmill._api.groth16 import compaction
from tests.support import ALIKE, BACKENDS, clear_out, start

# Portable C differs only in its limb arithmetic, which these exercise in every field. OpenCL runs the rest on it too.
_OF_ARITHMETIC = "test_field_ops.py", "test_points.py", "test_pairing.py"
_SCHEDULED = pytest.param("cpu-scheduled", marks=pytest.mark.integration)
_EMULATED = pytest.param("cpu-arm64", marks=pytest.mark.slow)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in (item for item in items if item.path.parent.name == "conformance" and "service" in item.fixturenames):
        slow = [backend for marker in item.iter_markers("slow_on") for backend in marker.args]
        slow += ["cpu-portable"] * (item.path.name not in _OF_ARITHMETIC)
        if any(name in item.callspec.id for name in ALIKE):
            slow += "cpu-portable", "cpu-scheduled", "opencl"
        if item.callspec.params["service"] in slow:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", params=[*BACKENDS, _SCHEDULED, _EMULATED])
def service(request):
    workers = {"workers": 3} if request.param.endswith("-scheduled") else {}
    with start(request.param, memory_limit="4GiB", **workers) as mill:
        yield mill


@pytest.fixture
def mill(service, monkeypatch):
    """Whatever a test does, it must leave no memory behind."""
    monkeypatch.setattr(compaction, "_LEAST_BYTES", 32)  # so that small circuits test compact witnesses too
    yield service
    clear_out(service)
