"""Device memory and slots go to those who wait in a fair order."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from proofmill_kernels.devices.memory import Allocation, Pool
from proofmill_kernels.errors import Cancelled, EngineError, OutOfMemory
from proofmill_kernels.runtime import CallBudget, admission
from proofmill_kernels.runtime.admission import Admission
from proofmill_kernels.runtime.cache import Cache, Tier
from proofmill_kernels.runtime.slots import DeviceSlots
from proofmill_server.resources.buffers import Arriving, HostBuffer
from tests.support import eventually

KIB = 1024


class Caller(threading.Thread):
    """Asks for a resource and holds it until told to finish. Once made, it has its answer or is waiting."""

    def __init__(self, budget, holding):
        super().__init__(daemon=True)
        self.budget, self._holding = budget, holding
        self.held = self.error = None
        self._asked, self._may_finish = threading.Event(), threading.Event()
        wait = budget.wait
        budget.wait = lambda *arguments: (self._asked.set(), wait(*arguments))
        self.start()
        assert self._asked.wait(30)

    def run(self):
        try:
            with self._holding as self.held:
                self._asked.set()
                self._may_finish.wait()
        except EngineError as error:
            self.error = error
        self._asked.set()

    def is_served(self):
        """Waits for the answer."""
        eventually(lambda: self.held or self.error)
        return self.error is None

    def finish(self):
        self.budget.token.cancel()
        self._may_finish.set()
        self.join()


class Memory:
    """Sixteen KiB, which callers ask for by the KiB."""

    def __init__(self, cleanup):
        self.pool, self.cache = Pool(bytearray, lambda _: None, 16 * KIB), Cache()
        self.admission = Admission(self.pool, self.cache)
        self._cleanup = cleanup

    def ask(self, size, budget=None, **settings):
        budget = budget or CallBudget(**settings)
        caller = Caller(budget, self.admission.reserve(size * KIB, budget))
        self._cleanup.callback(caller.finish)
        return caller

    def keep(self, size, budget):
        with self.admission.reserve(size * KIB, budget) as reservation:
            return reservation.allocate(size * KIB).retain()

    @property
    def reserved(self):
        self.admission.lasting_free_bytes()  # takes the lock, so whoever has just asked has been considered
        return self.pool.reserved // KIB


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def memory(cleanup):
    return Memory(cleanup)


@pytest.mark.parametrize("later_owner", ["same", "other"])
def test_a_large_plan_gets_its_turn(memory, later_owner):
    first, large = memory.ask(2), memory.ask(15, owner="same")
    later = memory.ask(2, owner=later_owner)
    assert memory.reserved == 2
    first.finish()
    assert (large.is_served(), memory.reserved) == (True, 15)
    large.finish()
    assert later.is_served()


def test_owners_take_turns_for_memory(memory):
    first = memory.ask(16)
    a1, a2, a3, b1, b2 = (memory.ask(16, owner=owner) for owner in "aaabb")
    first.finish()
    for caller in a1, b1, a2, b2, a3:
        assert caller.is_served()
        caller.finish()


def test_plans_overtake_only_while_together_they_fit_beside_the_head(memory):
    first, large = memory.ask(6), memory.ask(12)
    small = [memory.ask(2) for _ in range(3)]
    assert memory.reserved == 6 + 2 + 2
    small[0].finish()
    assert small[2].is_served()
    first.finish()
    assert large.is_served()


def test_a_head_that_gives_up_lets_the_others_go(memory):
    _, large, small = memory.ask(2), memory.ask(16), memory.ask(2)
    large.finish()
    assert isinstance(large.error, Cancelled)
    assert small.is_served()


def test_a_call_that_holds_memory_between_plans_finishes_before_the_head(memory, monkeypatch):
    monkeypatch.setattr(admission, "_SETTLE_SECONDS", 60)
    proof = CallBudget()
    with memory.keep(4, proof):
        large, _ = memory.ask(15), memory.ask(2)
        assert memory.reserved == 4
        step = memory.ask(8, proof)
        assert (step.is_served(), memory.reserved) == (True, 12)
        step.finish()
    assert large.is_served()


def test_new_calls_cannot_keep_cached_data_in_use_against_the_head(memory, monkeypatch, cleanup):
    monkeypatch.setattr(admission, "_SETTLE_SECONDS", 60)
    with memory.keep(8, CallBudget()) as allocation:
        memory.cache.put(Tier.ARTIFACT, "bases", SimpleNamespace(allocation=allocation))

    @contextmanager
    def using(budget):
        memory.admission.admit(budget)
        with memory.cache.use(Tier.ARTIFACT, "bases") as bases:
            yield bases or "evicted"

    early, large = Caller(budget := CallBudget(), using(budget)), memory.ask(15)
    cleanup.callback((late := Caller(budget := CallBudget(), using(budget))).finish)
    early.finish()
    assert large.is_served()
    assert (late.is_served(), late.held) == (True, "evicted")


def test_a_plan_that_cannot_fit_is_refused_and_its_retry_holds_nobody_back(memory, monkeypatch):
    monkeypatch.setattr(admission, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(admission, "_RESPITE_SECONDS", 60)
    with memory.keep(4, CallBudget()):
        first, hopeless, small = memory.ask(2), memory.ask(15), memory.ask(2)
        assert not memory.ask(17).is_served()
        first.finish()
        assert not hopeless.is_served()
        assert isinstance(hopeless.error, OutOfMemory)
        assert small.is_served()
        memory.ask(15)
        assert memory.ask(2).is_served()


def test_a_slow_sender_holds_up_only_those_that_need_its_memory(memory):
    slow = memory.ask(4)
    slow.held.mark_receiving()
    large, small = memory.ask(15), memory.ask(2)
    assert small.is_served()

    buffer = HostBuffer(Allocation(np.zeros(1, np.uint8), 1, lambda: None), 1)
    streamed = memory.ask(2, streamed_inputs=[Arriving(buffer, 0, 1, 60).is_complete])
    assert memory.reserved == 4 + 2, "a second slow sender could keep the large plan waiting for ever"
    buffer.write(0, memoryview(b"x"))
    assert streamed.is_served()

    slow.finish()
    memory.ask(2)
    small.finish()
    streamed.finish()
    assert (large.is_served(), memory.reserved) == (True, 15)


def test_a_slow_sender_does_not_delay_a_plan_that_can_evict(memory):
    with memory.keep(10, CallBudget()) as allocation:
        memory.cache.put(Tier.ARTIFACT, "bases", SimpleNamespace(allocation=allocation))
    memory.ask(4).held.mark_receiving()
    assert memory.ask(8).is_served()


def test_background_work_gets_memory_and_keeps_it_while_calls_can_run(memory):
    first, build, second = memory.ask(6), memory.ask(12, background=True), memory.ask(6)
    second.finish()
    assert second.held is None
    first.finish()
    assert build.is_served()
    third, fourth = memory.ask(4), memory.ask(4)
    third.finish()
    assert fourth.is_served()
    assert not build.budget.token.is_cancelled


def test_background_work_gives_way_to_a_call_that_cannot_run_beside_it(memory):
    build, call = memory.ask(12, background=True), memory.ask(6)
    eventually(lambda: build.budget.token.is_cancelled)
    build.finish()
    assert call.is_served()
    assert memory.admission.headroom_bytes() == 6 * KIB


def test_a_mixed_load_ends_and_gives_all_memory_back(memory, monkeypatch):
    monkeypatch.setattr(admission, "_SETTLE_SECONDS", 60)

    def calls(seed):
        draw = random.Random(seed)
        for _ in range(25):
            budget = CallBudget(deadline=time.monotonic() + 60, owner=seed % 3)
            # Together, the eight callers never hold so much that one of them could not go on.
            held, needed = draw.choice([(1, 2), (1, 8), (0, 1), (0, 16)])
            with ExitStack() as holds:
                if held:
                    holds.enter_context(memory.keep(held, budget))
                with memory.admission.reserve(needed * KIB, budget) as reservation:
                    if draw.random() < 0.2:
                        reservation.mark_receiving()
                    time.sleep(0.0005)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(calls, range(8)))
    assert memory.reserved == 0


def test_a_plan_that_begins_to_wait_for_its_input_lets_others_pass_the_head(memory):
    with memory.admission.reserve(4 * KIB, CallBudget()) as reservation:
        _, small = memory.ask(15), memory.ask(2)
        assert small.held is None
        reservation.mark_receiving()
        assert small.is_served()


def test_a_waiter_is_refused_once_held_memory_has_settled(memory, monkeypatch):
    monkeypatch.setattr(admission, "_SETTLE_SECONDS", 0.02)
    with memory.keep(4, CallBudget()):
        running, hopeless = memory.ask(0), memory.ask(15)
        running.finish()
        assert not hopeless.is_served()


@pytest.fixture
def take_slot(cleanup):
    slots = DeviceSlots(1)

    @contextmanager
    def holding(budget, is_short):
        slot = slots.acquire(budget, lambda: is_short)
        yield slot
        slots.release(slot)

    def take(owner=None, is_short=False):
        caller = Caller(budget := CallBudget(owner=owner), holding(budget, is_short))
        cleanup.callback(caller.finish)
        return caller

    yield take
    cleanup.close()
    assert not slots.running()


@pytest.mark.parametrize("is_short", [False, True])
def test_owners_take_turns_on_the_device(take_slot, is_short):
    *_, last = (take_slot(is_short=is_short) for _ in range(3 if is_short else 1))
    a1, a2, a3, b1, b2 = (take_slot(owner, is_short) for owner in "aaabb")
    last.finish()
    for caller in a1, b1, a2, b2, a3:
        assert caller.is_served()
        caller.finish()


def test_short_plans_pass_long_ones_but_do_not_starve_them(take_slot):
    first, long = take_slot(), take_slot()
    short = [take_slot(is_short=True) for _ in range(4)]
    assert all(caller.is_served() for caller in short[:2])
    first.finish()
    assert long.is_served()
