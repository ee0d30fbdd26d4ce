"""Admission control: a plan's device memory is reserved before the plan starts, so it cannot run out halfway."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from proofmill_kernels.devices.memory import Pool
from proofmill_kernels.errors import OutOfMemory
from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.cache import Cache, Tier
from proofmill_kernels.runtime.fair_queue import FairQueue
from proofmill_kernels.runtime.reservation import Reservation
from proofmill_kernels.runtime.wakeup import Wakeup

# A call may hold memory between two of its plans. What is still held this long after the last plan is held for good.
_SETTLE_SECONDS = 0.25
# After others have been held back in vain, for this long none is held back for memory that calls may hold for good.
_RESPITE_SECONDS = 5
# For this long after a plan has cancelled background work, such work leaves enough free for a plan of that size.
_HEADROOM_SECONDS = 60
# All background work waits as one owner.
_BACKGROUND = object()


class _Request(Reservation):
    """A reservation, with its state in the admission queue."""

    outcome: bool | OutOfMemory = False
    """True once it is granted, or the reason why it is refused."""
    overtook: "_Request | None" = None
    """The head of the queue, if this was granted ahead of it."""


class Admission:
    """A fair queue that grants device memory to plans.

    Memory that comes free is saved up for the head of the queue, so a large plan does not starve. There are three
    exceptions, which keep the device busy and prevent deadlock:

    - A plan that fits beside the head may overtake it.
    - If the head needs memory that calls hold between their plans, calls under way overtake it, so that they end.
    - A plan that needs the memory of one that is still receiving its input stands aside until that one ends.
      Meanwhile no other plan starts before its input is complete, or the wait could go on for ever.
    """

    def __init__(self, pool: Pool[Any], cache: Cache) -> None:
        self._pool = pool
        self._cache = cache
        self._running: list[_Request] = []
        self._waiting: FairQueue[_Request] = FairQueue()
        self._wakeups: dict[_Request, Wakeup] = {}
        self._last_ended = self._respite_until = -math.inf
        self._headroom, self._headroom_until = 0, -math.inf
        self._lock = threading.RLock()
        pool.release_listeners.append(self._wake_one)

    def lasting_free_bytes(self) -> int:
        """Returns what is free once the running plans are done. Background work is expected to keep what it has."""
        with self._lock:
            return (
                self._pool.limit - self._pool.reserved + sum(r.nbytes for r in self._running if not r.budget.background)
            )

    def could_grant(self, nbytes: int) -> bool:
        """Returns whether a call could get that much by waiting, evicting and cancelling background work."""
        with self._lock:
            missing = nbytes - (self._pool.limit - self._pool.reserved) - sum(r.nbytes for r in self._running)
            return missing <= 0 or missing <= self._cache.evictable_bytes()

    def has_room(self, nbytes: int) -> bool:
        """Returns whether that much is free right now, with no waiting and no evicting."""
        return nbytes <= self._pool.limit - self._pool.reserved

    def headroom_bytes(self) -> int:
        """Returns what background work should leave free, so as not to be cancelled again."""
        return self._headroom if time.monotonic() < self._headroom_until else 0

    def admit(self, budget: CallBudget) -> None:
        """Holds a new call back while the head of the queue waits for other calls to let go of memory.

        Use it before holding cached data. Otherwise a stream of calls could keep that data from ever being evicted.
        """
        if self._waiting and not budget.is_under_way:
            started = time.perf_counter()
            with self.reserve(0, budget):
                budget.queue_seconds += time.perf_counter() - started
        budget.is_under_way = True

    @contextmanager
    def reserve(self, nbytes: int, budget: CallBudget) -> Iterator[Reservation]:
        """Reserves memory for one plan, through the queue."""
        request = _Request(self._pool, budget, nbytes, self._wake_one)
        try:
            with self._lock:
                if not self._waiting and self._pool.try_reserve(nbytes):
                    self._start(request)
            if not request.outcome:
                self._wait(request)
            yield request
        finally:
            with self._lock:
                self._end(request)

    def _wait(self, request: _Request) -> None:
        """Queues the request, and returns once it is granted. Whichever waiter wakes up dispatches for them all."""
        budget, wakeup = request.budget, Wakeup()
        try:
            with self._lock:
                if request.nbytes > self._pool.limit:
                    raise self._shortage(request)
                self._wakeups[request] = wakeup
                self._waiting.add(_BACKGROUND if budget.background else budget.owner, request)
                timeout = self._reconsider(request, wakeup)
            while not request.outcome:
                wakeup.wait(budget, timeout)
                with self._lock:
                    timeout = self._reconsider(request, wakeup)
        finally:
            with self._lock:
                self._wakeups.pop(request, None)
            self._wake_one()  # in case a wake-up, or the timer, was this waiter's
        if isinstance(request.outcome, OutOfMemory):
            raise request.outcome

    def _reconsider(self, request: _Request, wakeup: Wakeup) -> float:
        """Dispatches, and returns after how many seconds the passing of time alone could change the outcome."""
        now = time.monotonic()
        if not request.outcome:
            request.budget.check()
            request.is_receiving = request.nbytes > 0 and request.budget.is_receiving(wakeup)
            self._dispatch()
        settled = self._last_ended + _SETTLE_SECONDS
        return settled - now if now < settled and not self._running else math.inf

    def _wake_one(self) -> None:
        """Has a waiter dispatch. This cannot take the lock: memory is released under others that come after it."""
        if self._wakeups:
            for wakeup in list(self._wakeups.values())[:1]:
                wakeup.set()

    def _start(self, request: _Request) -> None:
        request.budget.is_under_way = True
        self._running.append(request)
        self._answer(request, outcome=True)

    def _answer(self, request: _Request, outcome: bool | OutOfMemory) -> None:
        request.outcome = outcome
        if wakeup := self._wakeups.get(request):
            wakeup.set()

    def _end(self, request: _Request) -> None:
        if request.outcome is True:
            request.close()
            self._running.remove(request)
            self._last_ended = time.monotonic()
        elif request in self._waiting:
            self._waiting.remove(request)
        request.overtook, request.outcome = None, False  # a refusal's traceback would keep the plan alive
        self._dispatch()
        if not self._running:
            self._wake_one()  # to time the settling

    def _dispatch(self) -> None:
        """Answers every waiting plan that can be answered now."""
        if not self._waiting:
            return
        queue = deque(self._candidates())
        while queue:
            head = queue.popleft()
            try:
                if self._reserve_for_head(head):
                    self._start(head)
                elif time.monotonic() < self._respite_until and head.nbytes > self.lasting_free_bytes():
                    continue
                else:
                    self._overtake(head, queue)
                    break
            except OutOfMemory as refusal:
                self._answer(head, refusal)
                if queue and not head.budget.background:
                    self._last_ended = time.monotonic()  # what its call holds is about to come free
                    self._respite_until = self._last_ended + _RESPITE_SECONDS
            self._waiting.serve(head)

    def _candidates(self) -> list[_Request]:
        """Lists the waiting plans in the order of service, without those that stand aside for one that is receiving."""
        queue = list(self._waiting)
        if slow := sum(r.nbytes for r in self._running if r.is_receiving):
            lasting, evictable = self.lasting_free_bytes(), self._cache.evictable_bytes()
            # Only a plan that must evict in any case counts on what is evictable.
            unhindered = [r for r in queue if r.nbytes + slow <= lasting + (evictable if r.nbytes > lasting else 0)]
            if len(unhindered) < len(queue):
                return [r for r in unhindered if not r.is_receiving]
        return queue

    def _reserve_for_head(self, head: _Request) -> bool:
        """Returns False if the plan must wait. Waiting is better than evicting, and evicting in vain is worst."""
        while not self._pool.try_reserve(head.nbytes):
            missing = head.nbytes - self.lasting_free_bytes()
            if missing <= 0:
                return False
            if missing > self._cache.evictable_bytes(Tier.TABLE):
                if head.budget.background:
                    raise self._shortage(head)
                if self._cancel_background(head):
                    return False
                if missing > self._cache.evictable_bytes():
                    if self._running or time.monotonic() < self._last_ended + _SETTLE_SECONDS:
                        return False
                    raise self._shortage(head)
            self._cache.evict_one(Tier.TABLE if head.budget.background else Tier.ARTIFACT)
        return True

    def _cancel_background(self, head: _Request) -> bool:
        """Cancels background work for a plan that would evict its result anyway. Returns whether there was any."""
        budgets = [r.budget for r in (*self._running, *self._waiting) if r.budget.background and r.nbytes]
        for budget in budgets:
            self._headroom = max(head.nbytes, self.headroom_bytes())
            self._headroom_until = time.monotonic() + _HEADROOM_SECONDS
            budget.token.cancel()
        return bool(budgets)

    def _overtake(self, head: _Request, others: Iterable[_Request]) -> None:
        spare = self.lasting_free_bytes() - head.nbytes
        head_waits_for_calls = spare < 0
        spare -= sum(r.nbytes for r in self._running if r.overtook is head)
        for waiter in others:
            may_pass = waiter.nbytes <= spare or (waiter.budget.is_under_way and head_waits_for_calls)
            if may_pass and not waiter.budget.background and self._pool.try_reserve(waiter.nbytes):
                spare -= waiter.nbytes
                waiter.overtook = head
                self._start(waiter)
                # The owner keeps its place in the round robin, since the head may be its own.
                self._waiting.remove(waiter)

    def _shortage(self, request: _Request) -> OutOfMemory:
        nbytes, lasting = request.nbytes, self.lasting_free_bytes()
        obtainable = lasting + self._cache.evictable_bytes(Tier.TABLE if request.budget.background else Tier.ARTIFACT)
        return OutOfMemory(
            f"this needs {nbytes:,} bytes of device memory and {obtainable:,} of {self._pool.limit:,} can be"
            " had; release vectors, send less at once, or raise the memory limit",
            might_fit_later=nbytes <= lasting + self._cache.total_bytes(),
        )
