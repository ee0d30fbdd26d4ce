"""Load balancing by earliest estimated finish time. Nothing here waits, locks or reads a clock."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from proofmill_server.core.residency import ArtifactKey

CALL_SECONDS = 1e-3
"""The fixed cost of any call on its worker's host."""
SHORTEST_PIECE_SECONDS = 0.01

_LOAD_BYTES_PER_SECOND = 300e6
_LOAD_SECONDS = 0.05
_MOVE_BYTES_PER_SECOND = 1.5e9
_MOVE_SECONDS = 3e-3
# Loading into a full device evicts something that will have to be loaded again.
_EVICTION_FACTOR = 4
# A call shorter than this overtakes the others, and waits for only one kernel launch of each.
_EXPRESS_SECONDS = 5e-3
_LAUNCH_SECONDS = 0.02
# Splitting wastes a little work, so it must bring the finish this much nearer.
_WORTH_SPLITTING = 0.8
_MOST_UNITS = 256
_REGRET_HALF_LIFE_SECONDS = 30
_EXPECTATION_SECONDS = 1


@dataclass(frozen=True)
class Demand:
    """What a call needs of a worker: computation, resident artifacts and operands."""

    method: str
    products: float = 0
    """The work, in 256-bit field products."""
    artifacts: Mapping[ArtifactKey, int] = field(default_factory=dict)
    """The artifacts that must be resident, with their sizes in bytes."""
    buffers: Mapping[str, int] = field(default_factory=dict)
    """How many bytes of its operands each worker holds, by the worker's id."""


class Load(NamedTuple):
    """The calls that one process of a scheduler has on one worker, and the buffers whose calls it expects."""

    calls: int
    booked_seconds: float
    last_progress: float
    buffers: int
    buffer_seconds: float

    def seconds(self, now: float) -> float:
        """Returns the estimated work in hand. A call that overruns its estimate is not assumed to be about to end."""
        return max(self.booked_seconds - (now - self.last_progress), self.booked_seconds / 4) + self.buffer_seconds


@dataclass(eq=False)
class Candidate:
    """The cost model of one worker, from its last report and from this scheduler's own calls."""

    id: str
    nominal_speed: float = 1
    speeds: Mapping[str, float] = field(default_factory=dict)
    free_bytes: int = 0
    resident: set[ArtifactKey] = field(default_factory=set)
    warming: set[ArtifactKey] = field(default_factory=set)
    """The artifacts that it is loading ahead of future calls."""
    calls: int = 0
    other_calls: int = 0
    _other_seconds: float = 0
    _booked_seconds: float = 0
    _last_progress: float = 0
    _last_booked: float = 0
    _awaited: dict[ArtifactKey, int] = field(default_factory=dict)
    _expected: dict[str, tuple[float, float]] = field(default_factory=dict)

    def loads(self) -> list[Load]:
        """Returns the load from each process of this scheduler."""
        expected = sum([seconds for seconds, _ in self._expected.values()]) if self._expected else 0
        return [Load(self.calls, self._booked_seconds, self._last_progress, len(self._expected), expected)]

    def load_changed(self) -> None:
        """Does nothing. A subclass may tell the scheduler's other processes."""

    def book(self, demand: Demand, now: float) -> float:
        """Adds a call to the worker's load, and returns its estimated seconds, to be passed to `settle`."""
        seconds = self.run_seconds(demand) + self.load_seconds(demand)
        if not self.calls:
            self._last_progress = now
        self.calls, self._booked_seconds, self._last_booked = self.calls + 1, self._booked_seconds + seconds, now
        for key in demand.artifacts:
            self._awaited[key] = self._awaited.get(key, 0) + 1
        self.load_changed()
        return seconds

    def settle(self, demand: Demand, seconds: float, now: float, *, succeeded: bool) -> None:
        """Removes a call that has ended from the worker's load."""
        self.calls, self._last_progress = self.calls - 1, now
        self._booked_seconds = self._booked_seconds - seconds if self.calls else 0
        for key in demand.artifacts:
            if calls := self._awaited.pop(key) - 1:
                self._awaited[key] = calls
        if succeeded:
            self.resident.update(demand.artifacts)
        self.load_changed()

    def expect_call(self, buffer: str, seconds: float, now: float) -> None:
        """Counts a new buffer as load, for the operation that will follow it.

        Otherwise a burst of buffers would all be allocated on one worker.
        """
        self._expected[buffer] = seconds, now + _EXPECTATION_SECONDS
        self.load_changed()

    def stop_expecting(self, buffer: str) -> None:
        """Stops counting a buffer as load, now that its operation has arrived."""
        self._expected.pop(buffer, None)

    def learn_load(self, calls: int, seconds: float, now: float) -> None:
        """Works out other schedulers' load from a report, which counts the calls of all of them."""
        own = self.loads()
        self.other_calls = max(0, calls - sum(load.calls for load in own))
        self._other_seconds = max(0, seconds - sum(load.booked_seconds for load in own)) if self.other_calls else 0
        self._expected = {buffer: entry for buffer, entry in self._expected.items() if entry[1] > now}
        self.load_changed()

    def backlog_seconds(self, now: float) -> float:
        """Returns the estimated work in hand, from all schedulers."""
        return sum(load.seconds(now) for load in self.loads()) + self._other_seconds

    def run_seconds(self, demand: Demand) -> float:
        return CALL_SECONDS + demand.products / self.speeds.get(demand.method, self.nominal_speed)

    def lacks(self, demand: Demand) -> list[ArtifactKey]:
        """Returns the call's artifacts that are neither resident nor being loaded for another call."""
        return [r for r in demand.artifacts if r not in self.resident and r not in self._awaited]

    def load_seconds(self, demand: Demand) -> float:
        return sum(_LOAD_SECONDS + demand.artifacts[r] / _LOAD_BYTES_PER_SECOND for r in self.lacks(demand))

    def load_price(self, demand: Demand) -> float:
        """Returns the time to load what is lacking, with a penalty if that would evict something."""
        fits = sum(demand.artifacts.values()) <= self.free_bytes
        return self.load_seconds(demand) * (1 if fits else _EVICTION_FACTOR)

    def move_seconds(self, demand: Demand) -> float:
        far = sum(demand.buffers.values()) - demand.buffers.get(self.id, 0)
        return _MOVE_SECONDS + far / _MOVE_BYTES_PER_SECOND if far else 0

    def warm_finish(self, demand: Demand, now: float) -> float:
        """Returns in how many seconds the call would finish, if its artifacts were resident."""
        run, wait = self.run_seconds(demand), self.backlog_seconds(now)
        if run < _EXPRESS_SECONDS:
            ahead = self.other_calls + sum(load.calls + load.buffers for load in self.loads())
            wait = min(wait, ahead * _LAUNCH_SECONDS)
        return wait + run + self.move_seconds(demand)

    def rank(self, demand: Demand, now: float) -> tuple[int, float]:
        """Returns a sort key: the finish time in whole milliseconds, with ties broken round robin."""
        return int(1e3 * (self.warm_finish(demand, now) + self.load_price(demand))), self._last_booked


C = TypeVar("C", bound=Candidate)


def choose(demand: Demand, candidates: Sequence[C], now: float) -> C:
    """Returns the worker that should finish the call first."""
    return candidates[0] if len(candidates) == 1 else min(candidates, key=lambda each: each.rank(demand, now))


def deal(demand: Demand, items: int, candidates: Sequence[C], now: float) -> list[tuple[C, float]]:
    """Divides work of `items` parts between workers so that all finish together. The shares add up to 1."""
    best = choose(demand, candidates, now)
    units = min(items, _MOST_UNITS, int(best.run_seconds(demand) / SHORTEST_PIECE_SECONDS))
    if units < 2:
        return [(best, 1)]
    each = [(c.run_seconds(demand) + c.move_seconds(demand)) / units for c in candidates]
    starts = [c.backlog_seconds(now) + c.load_price(demand) + CALL_SECONDS for c in candidates]
    heapq.heapify(next_finish := [(start + each[i], i) for i, start in enumerate(starts)])
    dealt: Counter[int] = Counter()
    for _ in range(units):
        finish, index = next_finish[0]
        dealt[index] += 1
        heapq.heapreplace(next_finish, (finish + each[index], index))
    if finish > _WORTH_SPLITTING * (best.warm_finish(demand, now) + best.load_price(demand)):
        return [(best, 1)]
    return [(candidates[index], count / units) for index, count in dealt.items()]


class _Regret(NamedTuple):
    """The delay that an artifact's calls have suffered for want of another replica, as of the time `at`."""

    seconds: float
    at: float


class ReplicationPolicy:
    """The policy for replicating an artifact on more workers.

    As in the ski-rental problem, it adds a replica once the delay that one would have saved equals the time to load it.
    """

    def __init__(self) -> None:
        self._regrets: dict[ArtifactKey, _Regret] = {}

    def after_choosing(
        self, chosen: C, demand: Demand, candidates: Sequence[C], now: float
    ) -> tuple[C, ArtifactKey] | None:
        """Returns a worker and an artifact to load on it, if a replica is due.

        The caller loads it, and then removes it from that candidate's `warming`.
        """
        if len(candidates) == 1 or len(demand.artifacts) != 1:
            return None
        if (artifact_key := next(iter(demand.artifacts))).is_part or chosen.lacks(demand):
            return None
        lacking = [c for c in candidates if c.lacks(demand)]
        cold = [c for c in lacking if artifact_key not in c.warming]
        # The copies at most double at a time, so that a short burst does not reach every worker.
        if not cold or len(lacking) - len(cold) >= len(candidates) - len(lacking):
            return None
        target = min(cold, key=lambda c: (c.load_price(demand), c.warm_finish(demand, now)))
        # With the work shared between them, a long call would also have run in half the time.
        gain = chosen.warm_finish(demand, now) - target.warm_finish(demand, now)
        if (run := chosen.run_seconds(demand)) > 2 * SHORTEST_PIECE_SECONDS:
            gain += run / 2 / (len(candidates) - len(lacking))
        if gain <= 0:
            return None
        before = self._regrets.pop(artifact_key, _Regret(0, now))
        regret = gain + before.seconds * 0.5 ** ((now - before.at) / _REGRET_HALF_LIFE_SECONDS)
        if regret < target.load_price(demand):
            self._regrets[artifact_key] = _Regret(regret, now)
            if now - next(iter(self._regrets.values())).at > 10 * _REGRET_HALF_LIFE_SECONDS:
                del self._regrets[next(iter(self._regrets))]
            return None
        target.warming.add(artifact_key)
        return target, artifact_key
