"""The queue behind dynamic batching, in which concurrent small calls are merged so that they share their launches."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate, takewhile
from typing import Any, TypeVar

from proofmill_kernels.errors import Cancelled
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.failures import ITEM_FAILURES
from proofmill_server.process import confinement
from proofmill_server.process.systems import system
from proofmill_server.rpc.threads import CallThreads

logger = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

Work = Callable[[Sequence[T], CallBudget], Sequence[R]]
"""Computes a result for each item. The items are those of one call or of several, and the budget is theirs."""

# A small batch leaves most of a card idle, so several overlap there. More would only make them smaller.
LANES = 3
# The numbers of calls that a batch may have. They are few, so that the engine meets the same shapes again.
_BATCH_SIZES = (64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2, 1)
# It only starts a thread when none is idle, and there are never more batches than calls.
_RUNNERS = CallThreads(1 << 16)


class Inconclusive(Exception):
    """The work on several calls cannot tell each its own result, so each must run alone."""


class _Turn(Enum):
    """The ways in which a call that has waited is told to do its own work."""

    IN_LANE = auto()
    """Its turn has come, and it has no company."""
    ASIDE = auto()
    """Its batch was inconclusive, or refused for some input or for memory. Only alone does it get its own answer."""


@dataclass(eq=False)
class _Member:
    """One call, from when it joins a queue until it has its answer."""

    items: Sequence[Any]
    fill: float
    """The part of a batch that it takes up."""
    work: Work[Any, Any]
    budget: CallBudget
    answered: threading.Condition
    arrived: float
    cores: set[int] = field(default_factory=system.own_cores)
    """Where its thread may run. Its batch runs there too."""
    batch: "_Batch | None" = None
    answer: Sequence[Any] | BaseException | _Turn | None = None


@dataclass(eq=False)
class _Batch:
    """Several calls whose items are computed together, under a budget that none of them can end alone."""

    members: list[_Member]
    budget: CallBudget
    present: list[_Member]
    """The members that still wait for their answers."""
    inherited: list[ExitStack] = field(default_factory=list)
    """What the other members held when they left. The device may still be reading it."""


@dataclass
class _Queue:
    """The calls that wait under one key, and how many calls are in each of that key's lanes that is in use."""

    running: list[int] = field(default_factory=list)
    waiting: list[_Member] = field(default_factory=list)

    def has_lane_for(self, calls: int) -> bool:
        """Returns whether so many calls may start.

        They do not start beside a larger batch. The device has work meanwhile, and a steady load then settles into
        equal batches, which replay one recording.
        """
        return len(self.running) < LANES and calls >= max(self.running, default=0)

    def next_batch(self) -> _Batch | None:
        """Gives a lane to as many of the waiting calls as a batch has room for. Returns that, if they are several."""
        if not (waiting := self.waiting) or not self.has_lane_for(len(waiting)):
            return None
        fitting = len([*takewhile(lambda total: total <= 1, accumulate(member.fill for member in waiting))])
        size = next(size for size in _BATCH_SIZES if size <= max(1, fitting))
        members, waiting[:size] = waiting[:size], []
        self.running.append(size)
        if size == 1:
            _answer(members[0], _Turn.IN_LANE)
            return None
        is_under_way = any(member.budget.is_under_way for member in members)
        batch = _Batch(members, CallBudget(owner=members[0].budget.owner, is_under_way=is_under_way), [*members])
        for member in members:
            member.batch = batch
        return batch


class Coalescer:
    """A set of queues that merge waiting calls into batches.

    A call runs at once, on its own thread, unless its key's lanes are all in use or one holds a batch. The calls that
    gather meanwhile run as one batch. That has a thread of its own, so any of its calls can leave at any time.
    """

    def __init__(self, on_batch: Callable[[int], object]) -> None:
        """`on_batch` is told the number of calls in each batch of several."""
        self._on_batch = on_batch
        self._queues: dict[Hashable, _Queue] = {}
        self._lock = threading.RLock()

    def waiting(self) -> int:
        """Returns how many calls wait for a lane."""
        with self._lock:
            return sum(len(queue.waiting) for queue in self._queues.values())

    def run(
        self,
        key: Hashable,
        items: Sequence[T],
        fill: float,
        work: Work[T, R],
        budget: CallBudget,
        holds: ExitStack,
        is_sound: Callable[[], bool] | None = None,
    ) -> Sequence[R]:
        """Returns the results of `work` for this call's items, which take up the part `fill` of a batch.

        Calls with the same key must have one owner and equivalent `work`. `holds` keeps alive all that the items and
        `work` refer to. `is_sound` is asked before the call gets company, and says that it will not fail a batch.
        """
        if not self._take_lane(key):
            if is_sound is not None and not is_sound():
                return work(items, budget)
            member = _Member(items, fill, work, budget, threading.Condition(self._lock), time.perf_counter())
            answer = self._wait(key, member, holds)
            if isinstance(answer, BaseException):
                raise answer
            if not isinstance(answer, _Turn):
                return answer
            budget.queue_seconds += time.perf_counter() - member.arrived
            if answer is _Turn.ASIDE:
                return work(items, budget)
        try:
            return work(items, budget)
        finally:
            self._free_lane(key)

    def _take_lane(self, key: Hashable) -> bool:
        with self._lock:
            if (queue := self._queues.get(key)) is None:
                queue = self._queues[key] = _Queue()
            if is_free := not queue.waiting and queue.has_lane_for(1):
                queue.running.append(1)
            return is_free

    def _free_lane(self, key: Hashable) -> None:
        """Ends a call that has run alone in a lane."""
        self._submit(key, self._pass_lane(key, 1))

    def _submit(self, key: Hashable, batch: _Batch | None) -> None:
        if batch:
            _RUNNERS.submit(self._run_batches, key, batch)

    def _pass_lane(self, key: Hashable, size: int) -> _Batch | None:
        """Frees the lane of a batch of so many calls, and returns the next batch."""
        with self._lock:
            (queue := self._queues[key]).running.remove(size)
            if not queue.running and not queue.waiting:
                del self._queues[key]
            return queue.next_batch()

    def _wait(self, key: Hashable, member: _Member, holds: ExitStack) -> Sequence[Any] | BaseException | _Turn:
        """Queues a call, and returns its answer. Raises if it is cancelled or its deadline passes first."""
        with self._lock:
            if self._take_lane(key):  # which came free while the call's input was looked at
                return _Turn.IN_LANE
            (queue := self._queues[key]).waiting.append(member)
            self._submit(key, queue.next_batch())
            try:
                while member.answer is None:
                    member.budget.wait(member.answered)
            except BaseException:
                self._leave(key, member, holds)
                raise
            answer, member.answer = member.answer, None
            return answer

    def _leave(self, key: Hashable, member: _Member, holds: ExitStack) -> None:
        """Lets a call go without its answer. The last to leave a batch cancels it, and waits until it has stopped."""
        if member.answer is _Turn.IN_LANE:
            self._free_lane(key)
        elif member.answer is None:
            if (batch := member.batch) is None:
                self._queues[key].waiting.remove(member)
            elif len(batch.present) > 1:
                batch.present.remove(member)
                batch.inherited.append(holds.pop_all())
            else:
                batch.budget.token.cancel()
                member.answered.wait_for(lambda: member.answer is not None)
        if member.answer is None:
            member.budget.queue_seconds += time.perf_counter() - member.arrived
        member.answer = None  # an error's traceback would keep the batch alive

    def _run_batches(self, key: Hashable, batch: _Batch | None) -> None:
        """Runs a lane's batches for as long as one follows another, which spares the device a change of threads."""
        while batch:
            batch = self._run_batch(key, batch)

    def _run_batch(self, key: Hashable, batch: _Batch) -> _Batch | None:
        """Answers a batch's calls, and returns the lane's next batch."""
        started, answers = time.perf_counter(), _answers(batch)
        total = sum(member.fill for member in batch.members)
        with self._lock:
            for holds in batch.inherited:
                try:
                    holds.__exit__(Cancelled, Cancelled("the call left its batch"), None)
                except Exception:
                    logger.exception("could not release what a call held")
            for member, answer in zip(batch.members, answers, strict=True):
                member.batch = None
                if member in batch.present:
                    if answer is not _Turn.ASIDE:
                        member.budget.queue_seconds += started - member.arrived
                        _charge(member.budget, batch.budget, member.fill / total)
                    _answer(member, answer)
            self._on_batch(len(batch.members))
            return self._pass_lane(key, len(batch.members))


def _answers(batch: _Batch) -> Sequence[Sequence[Any] | BaseException | _Turn]:
    """Computes a batch, and returns the answer to each of its members."""
    members = batch.members
    confinement.adopt(members[0].cores)
    try:
        with batch.budget.timed_as_one():
            results = iter(members[0].work([item for member in members for item in member.items], batch.budget))
        return [[next(results) for _ in member.items] for member in members]
    except (Inconclusive, *ITEM_FAILURES):
        return [_Turn.ASIDE] * len(members)
    except BaseException as error:
        return [error] * len(members)


def _answer(member: _Member, answer: Sequence[Any] | BaseException | _Turn) -> None:
    member.answer = answer
    member.answered.notify()


def _charge(budget: CallBudget, common: CallBudget, share: float) -> None:
    """Charges a call for its batch: all the time that passed, and its share of the work and of the device's time."""
    budget.queue_seconds += common.queue_seconds
    budget.compute_seconds += common.compute_seconds
    budget.device_seconds += share * common.device_seconds
    budget.products += share * common.products
    budget.is_cold |= common.is_cold
