"""Assigns each call a worker, or queues it until one has room."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from proofmill import DeadlineExceeded, Error, NotFound
from proofmill.v1.common_pb2 import Placement
from proofmill.v1.data_pb2 import LoadArtifactRequest
from proofmill.v1.devices_pb2 import CallStatus
from proofmill_kernels.runtime.fair_queue import FairQueue
from proofmill_server.core.caller import Caller
from proofmill_server.core.residency import ArtifactKey
from proofmill_server.core.uuids import spellings
from proofmill_server.rpc.accounting import describe_call
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.conduit_link import worker_lost
from proofmill_server.scheduler import placement
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.scheduler.placement import Demand
from proofmill_server.scheduler.routing.claims import Claims
from proofmill_server.telemetry import metrics

# For the time of a call that waits while there is no worker to estimate it by: about a data-centre GPU.
_ASSUMED_SPEED = 60e9
# A call gives up waiting this long before its deadline, so that its caller still hears why.
_ANSWER_SECONDS = 0.1
# Nothing tells a frontend of the places that another frees, so it looks this often while it has calls waiting.
_LOOK_SECONDS = 0.005


@dataclass
class Constraints:
    """The limits on where a call may run, from the strongest to the weakest."""

    pinned: WorkerRecord | None = None
    local_only: bool = False
    placement: Placement = field(default_factory=Placement)
    suits: Callable[[WorkerRecord], bool] = lambda worker: True
    """Whether a worker is fit for the call. If none is, any will do."""
    preferred: WorkerRecord | None = None
    needs_room: bool = True
    """Whether the call takes one of the worker's places for operations."""


class Assignment(NamedTuple):
    """The worker that a call got, and the time that the call should take there."""

    worker: WorkerRecord
    seconds: float


@dataclass(eq=False)
class _Waiter:
    """A call in the queue."""

    demand: Demand
    constraints: Constraints
    call: Call
    outcome: Assignment | Error | None = None
    woken: threading.Event = field(default_factory=threading.Event)


class Assigner:
    """Keeps the books of which calls are on which worker, and the fair queue of those that wait for one."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._replication = placement.ReplicationPolicy()
        self._waiting: FairQueue[_Waiter] = FairQueue()
        self._claims = Claims(fleet.board)
        self._has_waiting = threading.Event()
        fleet.on_change = self._serve_waiting
        if fleet.board.is_shared:
            threading.Thread(target=self._keep_looking, name="queue", daemon=True).start()

    @property
    def waiting_calls(self) -> int:
        return len(self._waiting)

    def waiting(self, tenant: str) -> list[CallStatus]:
        """Returns one tenant's waiting calls, in the order of service."""
        with self._fleet.changed:
            own = [waiter for waiter in self._waiting if waiter.call.tenant == tenant]
        return [describe_call(waiter.demand.method, waiter.call) for waiter in own]

    def queued_seconds(self) -> tuple[float, float]:
        """Returns the work that waits here, and the work that workers have, each in seconds of one device."""
        with self._fleet.changed:
            now, workers = time.monotonic(), [m for m in self._fleet.workers.values() if m.is_up]
            speed = sum(m.nominal_speed for m in workers) / len(workers) if workers else _ASSUMED_SPEED
            waiting = sum(placement.CALL_SECONDS + waiter.demand.products / speed for waiter in self._waiting)
            return waiting, sum(worker.backlog_seconds(now) for worker in workers)

    @contextmanager
    def assigned(self, demand: Demand, constraints: Constraints, call: Call) -> Iterator[Assignment]:
        with self._fleet.changed:
            self._serve_waiting()  # since those come first for a place that another frontend has freed
            if (assignment := self._try(demand, constraints, call.caller)) is None:
                self._waiting.add(call.tenant, waiter := _Waiter(demand, constraints, call))
                self._has_waiting.set()
        assignment, succeeded = assignment or self._wait(waiter, call), False
        try:
            call.check()
            yield assignment
            succeeded = constraints.needs_room
        finally:
            with self._fleet.changed:
                assignment.worker.settle(demand, assignment.seconds, time.monotonic(), succeeded=succeeded)
                assignment.worker.places.remove(call.tenant, int(constraints.needs_room))
                self._serve_waiting()

    def deal(
        self, demand: Demand, items: int, constraints: Constraints, caller: Caller
    ) -> Sequence[tuple[WorkerRecord, float]]:
        """Proposes each worker's share of a split call, and books nothing. It is empty while none has room."""
        with self._fleet.changed:
            workers = [worker for worker in self.eligible(constraints) if self._has_room(worker, caller)]
            return placement.deal(demand, items, workers, time.monotonic()) if workers else ()

    def eligible(self, constraints: Constraints) -> list[WorkerRecord]:
        named = self._named(constraints.placement.device) if constraints.placement.device else None
        if constraints.pinned is not None:
            if not constraints.pinned.is_up:
                raise worker_lost("it holds an operand, and has stopped answering")
            return [constraints.pinned]
        ready = [
            m
            for m in list(self._fleet.workers.values())
            if m.is_ready and m.endpoint.is_local >= constraints.local_only
        ]
        if named is not None:
            return [worker for worker in named if worker in ready]
        ready = [worker for worker in ready if not worker.endpoint.is_standby] or ready
        ready = [worker for worker in ready if constraints.suits(worker)] or ready
        if ready and (key := constraints.placement.affinity):
            # Every scheduler finds the same worker, and few keys move when workers come and go.
            return [max(ready, key=lambda worker: hashlib.sha256(f"{worker.endpoint.device} {key}".encode()).digest())]
        return ready

    def _named(self, device: str) -> list[WorkerRecord]:
        workers, endpoints = list(self._fleet.workers.values()), self._fleet.endpoints()
        found = [
            each for each in workers if device in (each.endpoint.device, *spellings(each.report.status.device.uuid))
        ]
        if not found and workers and device not in (endpoint.device for endpoint in endpoints):
            known = ", ".join(sorted(worker.endpoint.device for worker in workers)[:16])
            raise NotFound(f"there is no device {device[:60]!r}; this service has {known}", "DEVICE_NOT_FOUND")
        return found

    def _try(self, demand: Demand, constraints: Constraints, caller: Caller) -> Assignment | None:
        eligible, now = self.eligible(constraints), time.monotonic()
        workers = [worker for worker in eligible if not constraints.needs_room or self._has_room(worker, caller)]
        if not workers:
            return None
        chosen = constraints.preferred if constraints.preferred in workers else None
        chosen = chosen or placement.choose(demand, workers, now)
        if constraints.needs_room:
            chosen.places.add(caller.tenant)
            if chosen.free_places < 0:
                chosen.places.remove(caller.tenant)
                return None
            self._claims.served()
        if spread := self._replication.after_choosing(chosen, demand, eligible, now):
            threading.Thread(target=self._warm, args=spread, name="spread", daemon=True).start()
        return Assignment(chosen, chosen.book(demand, now))

    def _wait(self, waiter: _Waiter, call: Call) -> Assignment:
        started = time.monotonic()
        with call.token.on_cancel(lambda error: waiter.woken.set()):
            allowed = min(call.budget.deadline - started, threading.TIMEOUT_MAX)
            waiter.woken.wait(allowed - min(allowed / 10, _ANSWER_SECONDS))
        call.budget.queue_seconds += (waited := time.monotonic() - started)
        metrics.WAIT_TIME.observe(waited)
        with self._fleet.changed:
            if waiter.outcome is None:
                self._waiting.remove(waiter)
        if isinstance(waiter.outcome, Assignment):
            return waiter.outcome
        call.token.check()
        message = "no worker was ready, or had room, before the deadline; see `proofmill status`, or allow more time"
        raise waiter.outcome or DeadlineExceeded(message, "NO_WORKER_IN_TIME")

    def _serve_waiting(self) -> None:
        """Gives free places to waiting calls. Tenants take turns, and each one's calls go in order of arrival."""
        if not self._waiting:
            return
        has_room: dict[str, bool] = {}
        for waiter in list(self._waiting):
            if (caller := waiter.call.caller).tenant not in has_room:
                has_room[caller.tenant] = self._any_room(caller)
            if has_room[caller.tenant] or waiter.constraints.pinned or not waiter.constraints.needs_room:
                try:
                    waiter.outcome = self._try(waiter.demand, waiter.constraints, caller)
                except Error as error:
                    waiter.outcome = error
                if waiter.outcome is not None:
                    self._waiting.serve(waiter)
                    waiter.woken.set()
                    has_room.clear()

    def _keep_looking(self) -> None:
        while self._has_waiting.wait():
            with self._fleet.changed:
                self._serve_waiting()
                self._claims.claim(self._awaited_workers())
                if not self._waiting:
                    self._has_waiting.clear()
            time.sleep(_LOOK_SECONDS)

    def _awaited_workers(self) -> Iterator[WorkerRecord]:
        """Yields the workers on which the first waiting call of some tenant lacks only a free place."""
        for waiter in self._waiting.heads():
            with suppress(Error):
                yield from (m for m in self.eligible(waiter.constraints) if m.is_within_share(waiter.call.caller))

    def _has_room(self, worker: WorkerRecord, caller: Caller) -> bool:
        return worker.free_places > self._claims.ahead(worker) and worker.is_within_share(caller)

    def _any_room(self, caller: Caller) -> bool:
        workers = [worker for worker in self._fleet.workers.values() if worker.is_ready]
        return any(self._has_room(m, caller) for m in [m for m in workers if not m.endpoint.is_standby] or workers)

    def _warm(self, worker: WorkerRecord, artifact_key: ArtifactKey) -> None:
        with suppress(Error):
            worker.ask(
                "Data/LoadArtifact",
                LoadArtifactRequest(artifact=artifact_key.id),
                Call(caller=Caller(artifact_key.tenant)),
            )
            worker.resident.add(artifact_key)
        worker.warming.discard(artifact_key)
