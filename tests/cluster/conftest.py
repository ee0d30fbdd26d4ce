import os
from pathlib import Path

import pytest


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """Call it with how often workers should misbehave; it gives how many of those times are left."""
    (folder := tmp_path / "faults").mkdir()
    monkeypatch.setenv("FAULTS", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "faults"), prepend=os.pathsep)

    def arm(times=0):
        for number in range(times):
            (folder / str(number)).touch()
        return len(list(folder.iterdir()))

    return arm
