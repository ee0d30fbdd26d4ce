"""The limit on how many plans run on a device at once, and the accounting of the device's time."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.fair_queue import FairQueue
from proofmill_kernels.runtime.wakeup import Wakeup

_EXPRESS_SLOTS = 2


@dataclass(eq=False)
class Slot:
    """One plan's right to queue work on the device."""

    budget: CallBudget
    is_express: bool
    granted: Wakeup | None = None
    """Wakes the plan's thread, if it has had to wait. Others that woke with it would only fight for the GIL."""


class DeviceSlots:
    """A fair semaphore that lets `count` plans run at a time.

    Short plans have an express queue and a few extra slots, so they do not wait behind long ones. They also use
    ordinary slots that no other plan wants.
    """

    def __init__(self, count: int, *, charges: bool = True) -> None:
        """`charges` says whether calls are charged for the time that they hold a slot."""
        self._charges = charges
        self.busy_seconds = 0.0
        self._count = count
        self._held: list[Slot] = []
        self._queue: FairQueue[Slot] = FairQueue()
        self._express_queue: FairQueue[Slot] = FairQueue()
        self._accounted_until = time.monotonic()
        self._lock = threading.RLock()
        self._became_idle = threading.Condition(self._lock)

    def acquire(self, budget: CallBudget, is_short: Callable[[], bool]) -> Slot:
        with self._lock:
            if len(self._held) < self._count:  # then both queues are empty
                self._start(slot := Slot(budget, is_express=False))
                return slot
            slot = Slot(budget, is_short(), granted := Wakeup())
            queue = self._express_queue if slot.is_express else self._queue
            queue.add(budget.owner, slot)
            self._dispatch()
        try:
            while slot not in self._held:
                granted.wait(budget)
        except BaseException:
            with self._lock:
                if slot in queue:
                    queue.remove(slot)
                else:
                    self.release(slot)
            raise
        return slot

    def release(self, slot: Slot) -> None:
        with self._lock:
            self._account()
            self._held.remove(slot)
            self._dispatch()
            if not self._held:
                self._became_idle.notify_all()

    @contextmanager
    def taken(self, budget: CallBudget) -> Iterator[None]:
        """Holds an ordinary slot for the length of the block."""
        slot = self.acquire(budget, bool)
        try:
            yield
        finally:
            self.release(slot)

    def running(self) -> list[CallBudget]:
        """Returns the budget of each plan that holds a slot."""
        return [slot.budget for slot in list(self._held)]

    def wait_until_idle(self, timeout: float) -> None:
        with self._lock:
            self._became_idle.wait_for(lambda: not self._held, timeout)

    def _dispatch(self) -> None:
        while len(self._held) < self._count + _EXPRESS_SLOTS:
            if self._queue and sum(not slot.is_express for slot in self._held) < self._count:
                queue = self._queue
            elif self._express_queue:
                queue = self._express_queue
            else:
                return
            queue.serve(slot := next(iter(queue)))
            self._start(slot)

    def _start(self, slot: Slot) -> None:
        self._account()
        slot.budget.last_checked = self._accounted_until  # or its wait for the slot would look like a hang
        self._held.append(slot)
        if slot.granted:
            slot.granted.set()

    def _account(self) -> None:
        """Divides the time since the last change among the plans that held slots."""
        now = time.monotonic()
        elapsed, self._accounted_until = now - self._accounted_until, now
        self.busy_seconds += elapsed * bool(self._held)
        for slot in self._held if self._charges else ():
            slot.budget.device_seconds += elapsed / len(self._held)
