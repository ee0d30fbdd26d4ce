"""Which cores the threads that serve small calls run on, and that they get the others back."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from proofmill_server.process import confinement
from proofmill_server.process.confinement import Confinement, adopt
from proofmill_server.process.systems import system

CORES = frozenset(os.sched_getaffinity(0))


@pytest.fixture
def new(monkeypatch):
    """Makes confinements, whose claims do not meet those of other tests' processes."""
    monkeypatch.setattr(confinement, "_LEAST_CORES", 1)
    monkeypatch.setattr(confinement, "_LASTS_SECONDS", 600)
    monkeypatch.setattr(confinement, "_CLAIM_PREFIX", f"\0proofmill-test-{os.getpid()}-")
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Confinement()))


@pytest.fixture
def on_thread():
    """Runs a function on one other thread, and returns the cores that this has afterwards."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda work=bool: thread.submit(lambda: (work(), system.own_cores())[1]).result()


def test_a_thread_has_one_core_until_it_is_released(new, on_thread):
    core = new()
    assert len(on_thread(core.confine)) == 1
    core.tidy()
    assert (len(on_thread()), system.own_cores()) == (1, CORES)
    assert on_thread(core.release) == CORES


def test_a_thread_that_has_not_asked_lately_is_released(new, on_thread, monkeypatch):
    on_thread((core := new()).confine)
    monkeypatch.setattr(confinement, "_LASTS_SECONDS", -1)
    core.tidy()
    assert on_thread() == CORES
    assert len(on_thread(core.confine)) == 1


@pytest.mark.parametrize("is_parent_released", [False, True])
def test_a_thread_that_inherited_the_core_is_released(new, on_thread, is_parent_released):
    core = new()
    with ThreadPoolExecutor(1) as child:
        confined = on_thread(lambda: (core.confine(), child.submit(threading.get_native_id).result()))
        assert child.submit(system.own_cores).result() == confined
        on_thread(core.release if is_parent_released else bool)
        core.tidy()
        assert child.submit(system.own_cores).result() == CORES


def test_a_thread_takes_the_cores_of_one_that_it_works_for(on_thread):
    assert on_thread(lambda: adopt({min(CORES)})) == {min(CORES)}
    assert on_thread(lambda: adopt(set(CORES))) == CORES


def test_workers_get_different_cores_while_there_are_any(new, on_thread):
    cores = [new() for _ in CORES]
    assert on_thread(new().confine) == CORES
    taken = [on_thread(core.confine) for core in cores]
    assert set().union(*taken) == CORES
    cores[0].close()
    assert on_thread(new().confine) == taken[0]


def test_a_host_with_few_cores_confines_nothing(new, on_thread, monkeypatch):
    monkeypatch.setattr(confinement, "_LEAST_CORES", len(CORES) + 1)
    assert on_thread(new().confine) == CORES
