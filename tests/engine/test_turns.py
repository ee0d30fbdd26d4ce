"""Plans that fill the device with a short input from a client run two at a time, and so do not all end together."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from proofmill_kernels.runtime import CallBudget, HostBytes, Replayable, Shape
from tests.support import eventually


class Streamed(HostBytes):
    is_streamed = True

    def __init__(self, mebibytes, *, has_come=True):
        super().__init__(np.empty(mebibytes << 20, np.uint8))
        self.come, self.is_awaited = threading.Event(), False
        if has_come:
            self.come.set()

    def has_arrived(self, nbytes, wakeup=None):
        return self.come.is_set()

    def wait_for(self, nbytes, budget):
        self.is_awaited = True
        self.come.wait()


class Held(Replayable):
    """A plan of a shape of its own, which runs until it is let go."""

    def __init__(self, data):
        self.data, self.has_started, self.end = data, False, threading.Event()

    def shape(self):
        return Shape((self,), [self.data], [])

    def peak_bytes(self):
        return 0

    def cost(self):
        return 1e15

    def queue(self, task):
        self.has_started = True
        self.end.wait()

    def finish(self, task, queued):
        return queued


@pytest.fixture
def submit(engine):
    plans = []

    def submit(data):
        plans.append(plan := Held(data))
        threads.submit(engine.run, plan, CallBudget(streamed_inputs=[data.is_complete]))
        return plan

    with ThreadPoolExecutor(5) as threads:
        yield submit
        for plan in plans:
            plan.data.come.set()
            plan.end.set()


def test_a_third_plan_waits_for_its_bytes_and_then_for_a_turn(submit):
    first, second = submit(Streamed(8)), submit(Streamed(64))
    eventually(lambda: first.has_started and second.has_started)
    third = submit(Streamed(32, has_come=False))
    eventually(lambda: third.data.is_awaited)
    third.data.come.set()
    small, long = submit(Streamed(1)), submit(Streamed(65, has_come=False))
    eventually(lambda: small.has_started and long.has_started)
    small.end.set()
    assert not third.has_started
    first.end.set()
    eventually(lambda: third.has_started)


def test_on_an_idle_device_a_plan_starts_while_its_bytes_arrive(submit):
    plan = submit(Streamed(32, has_come=False))
    eventually(lambda: plan.has_started)
    assert not plan.data.is_awaited
