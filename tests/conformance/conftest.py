"""One suite for every backend, through the client and a real service."""

import pytest

from proofmill._api.groth16 import compaction
from tests.support import BACKENDS, clear_out, start


@pytest.fixture(scope="session", params=[*BACKENDS, pytest.param("cpu-scheduled", marks=pytest.mark.integration)])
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
