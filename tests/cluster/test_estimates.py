"""What each plan says that it will take, against what it then asks of the device."""

import threading
from collections import Counter

import pytest

from proofmill_kernels.devices.memory import Pool, footprint
from proofmill_kernels.runtime import Engine
from proofmill_kernels.runtime.recordings import Recordings
from tests.integration import every_kernel
from tests.support import start

BACKENDS = [pytest.param("cpu", marks=pytest.mark.integration), pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("backend", BACKENDS)
def test_no_plan_takes_more_than_it_declares_or_much_less(backend, monkeypatch):
    """A replay declares its recording's memory beside the plan's own, and takes that whether or not it allocates it."""
    start(backend).close()
    asked, measured, run, allocate = threading.local(), [], Engine.run, Pool.allocate
    substitute, take = Recordings.substitute, Recordings._take

    def counting(pool, nbytes, refund=None):
        getattr(asked, "by_pool", Counter())[pool] += footprint(nbytes)
        return allocate(pool, nbytes, refund)

    def substituting(recordings, plan, budget):
        asked.plan = substitute(recordings, plan, budget)
        return asked.plan

    def taking(recordings, known):
        if recording := take(recordings, known):
            asked.by_pool[recording._memory] += recording.nbytes - recording._room
        return recording

    def measuring(engine, plan, budget=None):
        outer = dict(vars(asked))
        asked.by_pool, asked.plan = Counter(), plan
        try:
            result = run(engine, plan, budget)
            measured.append((type(plan).__name__, asked.plan.peak_bytes(), asked.by_pool[engine.memory]))
            return result
        finally:
            vars(asked).update(outer)

    monkeypatch.setattr(Pool, "allocate", counting)
    monkeypatch.setattr(Recordings, "substitute", substituting)
    monkeypatch.setattr(Recordings, "_take", taking)
    monkeypatch.setattr(Engine, "run", measuring)
    with every_kernel.in_this_process(backend) as mill:
        every_kernel.exercise(mill)
    plans = [plan for plan in measured if plan[0] != "Steps"]  # which is an exam's own
    assert {"Keep", "Download", "Msm", "BuildTables", "PointSum", "Pairings", "LoadKey", "Commit"} <= {
        plan[0] for plan in plans
    }
    assert [(name, declared, real) for name, declared, real in plans if not real <= declared <= 1.1 * real + 4096] == []
