"""The queue behind dynamic batching, with a gate in place of a device."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from proofmill_kernels.errors import Cancelled, DeadlineExceeded, DeviceFault, InvalidInput
from proofmill_kernels.runtime import CallBudget
from proofmill_server.operations.common.coalescing import LANES, Coalescer
from tests.support import eventually


class Bench:
    """A queue whose lanes are taken until `open`. Its work squares numbers, and refuses negative ones."""

    def __init__(self, threads):
        self.sizes, self.runs, self.released, self.threads = [], [], [], threads
        self.coalescer, self.lanes, self.gate = Coalescer(self.sizes.append), threading.Semaphore(0), threading.Event()
        self.gate.set()
        self.during = lambda budget: None
        taken = threading.Semaphore(0)

        def block(items, budget):
            taken.release()
            self.lanes.acquire()
            return items

        for _ in range(LANES):
            threads.submit(self.coalescer.run, "key", [0], 0.1, block, CallBudget(), ExitStack())
            taken.acquire()

    def work(self, items, budget):
        self.runs.append(list(items))
        self.during(budget)
        while not self.gate.wait(0.01):
            budget.check()
        if min(items) < 0:
            raise InvalidInput(f"has {len(items)} items", "NEGATIVE", items.index(min(items)))
        return [item * item for item in items]

    def call(self, *items, fill=1 / 64, key="key", is_sound=None):
        """Returns once the call has queued or ended."""
        budget, before = CallBudget(owner="acme"), self.coalescer.waiting()

        def run():
            with ExitStack() as holds:
                holds.callback(self.released.append, items[0])
                return self.coalescer.run(key, items, fill * len(items), self.work, budget, holds, is_sound)

        future = self.threads.submit(run)
        future.budget = budget
        eventually(lambda: future.done() or self.coalescer.waiting() > before)
        return future

    def open(self):
        """Frees one lane, so that the batches run in order."""
        self.lanes.release()


@pytest.fixture
def bench():
    with ThreadPoolExecutor(32) as threads:
        yield (bench := Bench(threads))
        bench.gate.set()
        bench.lanes.release(LANES)
    assert not bench.coalescer._queues


def test_a_call_with_a_free_lane_runs_at_once_on_its_own_thread():
    budget, work = CallBudget(), lambda items, given: [(threading.current_thread(), given)]
    assert Coalescer(pytest.fail).run("key", [1], 0.1, work, budget, ExitStack()) == [
        (threading.current_thread(), budget)
    ]


def test_waiting_calls_share_batches_of_bounded_and_few_sizes(bench):
    calls = [bench.call(i, i + 100, fill=1 / 14) for i in range(12)]
    assert bench.call(3, key="other").result() == [9]
    bench.open()
    assert [call.result() for call in calls] == [[i * i, (i + 100) ** 2] for i in range(12)]
    assert bench.sizes == [6, 6]  # and not seven, which would fit


def test_calls_do_not_start_beside_a_larger_batch(bench):
    bench.gate.clear()
    calls = [bench.call(i) for i in range(3)]
    bench.lanes.release(LANES)
    eventually(lambda: bench.coalescer._queues["key"].running == [3])
    calls += [bench.call(3), bench.call(4)]
    assert bench.coalescer.waiting() == 2
    calls.append(bench.threads.submit(bench.coalescer.run, "key", [5], 0.1, bench.work, CallBudget(), ExitStack()))
    eventually(lambda: bench.runs == [[0, 1, 2], [3, 4, 5]])
    bench.gate.set()
    assert [call.result() for call in calls] == [[i * i] for i in range(6)]


def test_a_refused_batch_leaves_each_call_its_own_answer(bench):
    good, bad = bench.call(1, 2), bench.call(3, -4, 5)
    bench.open()
    assert good.result() == [1, 4]
    assert (str(bad.exception()), bad.exception().index) == ("has 3 items", 1)


def test_a_call_that_is_known_to_be_bad_joins_no_batch(bench):
    first, bad, second = bench.call(1), bench.call(-2, is_sound=lambda: False), bench.call(3, is_sound=lambda: True)
    assert bad.exception().index == 0
    bench.open()
    assert (first.result(), second.result(), bench.runs) == ([1], [9], [[-2], [1, 3]])


def test_a_fault_fails_the_whole_batch_and_is_not_tried_again(bench):
    def fail(budget):
        raise DeviceFault("broken")

    calls, bench.during = [bench.call(1), bench.call(2)], fail
    bench.open()
    assert [type(call.exception()) for call in calls] == [DeviceFault] * 2
    assert bench.runs == [[1, 2]]


def test_a_call_that_gives_up_in_the_queue_is_not_computed(bench):
    calls = [bench.call(i) for i in range(3)]
    calls[1].budget.token.cancel()
    assert isinstance(calls[1].exception(), Cancelled)
    bench.open()
    assert (calls[0].result(), calls[2].result(), bench.runs) == ([0], [4], [[0, 2]])


@pytest.mark.parametrize("error", [Cancelled("gone"), DeadlineExceeded("late")])
def test_a_call_leaves_a_running_batch_at_once_and_what_it_held_outlasts_the_batch(bench, error):
    bench.gate.clear()
    first, second = bench.call(1), bench.call(2)
    bench.open()
    eventually(lambda: bench.runs)
    first.budget.token.cancel(error)
    assert (type(first.exception()), bench.released) == (type(error), [])
    bench.gate.set()
    assert (second.result(), bench.released) == ([4], [1, 2])


def test_a_batch_that_all_have_left_is_cancelled(bench):
    bench.gate.clear()
    calls = [bench.call(1), bench.call(2)]
    bench.open()
    eventually(lambda: bench.runs)
    for call in calls:
        call.budget.token.cancel()
        assert isinstance(call.exception(), Cancelled)
    assert bench.released == [1, 2]


def test_calls_are_charged_for_their_wait_and_for_their_share_of_a_batch(bench, monkeypatch):
    clock = SimpleNamespace(perf_counter=lambda: clock.now, monotonic=time.monotonic, now=0)
    monkeypatch.setattr("proofmill_server.operations.common.coalescing.time", clock)
    monkeypatch.setattr("proofmill_kernels.runtime.budget.time", clock)

    def spend(budget):
        assert budget.owner == "acme"
        clock.now += 10
        budget.queue_seconds, budget.device_seconds, budget.products, budget.is_cold = 2, 4, 400, True

    calls, bench.during, clock.now = [bench.call(1), bench.call(1, 2, 3)], spend, 5
    bench.open()
    budgets = [call.result() and call.budget for call in calls]
    charges = [(b.queue_seconds, b.compute_seconds, b.device_seconds, b.products, b.is_cold) for b in budgets]
    assert charges == [(5 + 2, 8, 1, 100, True), (5 + 2, 8, 3, 300, True)]
