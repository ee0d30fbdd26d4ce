import os
from pathlib import Path

import pytest


def _customize_workers(patch, variable, value):
    patch.setenv(variable, value)
    patch.setenv("PYTHONPATH", str(Path(__file__).parent / "faults"), prepend=os.pathsep)


@pytest.fixture(scope="module")
def _nominal_speeds():
    """On a busy machine, equal workers measure such different speeds that splitting may rightly not pay."""
    with pytest.MonkeyPatch.context() as patch:
        _customize_workers(patch, "NOMINAL_SPEEDS", "1")
        yield


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    """Call it for how many resident points the workers have checked so far."""
    (log := tmp_path_factory.mktemp("inspections") / "log").touch()
    with pytest.MonkeyPatch.context() as patch:
        _customize_workers(patch, "INSPECTIONS", str(log))
        yield lambda: sum(map(int, log.read_text().split()))


@pytest.fixture(params=[0, 2], ids=["one process", "frontends"])
def _either_layout(request, monkeypatch):
    monkeypatch.setenv("PROOFMILL_FRONTENDS", str(request.param))


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """Call it with how often workers should misbehave; it gives how many of those times are left."""
    (folder := tmp_path / "faults").mkdir()
    _customize_workers(monkeypatch, "FAULTS", str(folder))

    def arm(times=0):
        for number in range(times):
            (folder / str(number)).touch()
        return len(list(folder.iterdir()))

    return arm
