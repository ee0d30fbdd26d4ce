"""Runs a call on a worker, and retries it on another if that one fails it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from proofmill import Error, Internal, InvalidInput
from proofmill.v1.cluster_pb2 import ConsumeRequest
from proofmill.v1.data_pb2 import Artifact, GetArtifactRequest
from proofmill_server.core import handles
from proofmill_server.resources.kinds import Kinds
from proofmill_server.rpc.api import Method
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.scheduler.placement import Demand
from proofmill_server.scheduler.routing.assignment import Assigner, Assignment, Constraints
from proofmill_server.scheduler.routing.inventory import Catalog, Inventory
from proofmill_server.scheduler.routing.operand_copy import TIDY_SECONDS, OperandCopier, lies_elsewhere
from proofmill_server.telemetry import metrics

logger = logging.getLogger(__name__)

T = TypeVar("T")

_FAULTS = ("DEVICE_FAULT", "DEVICE_MISCOMPUTED", "SELF_TEST_FAILED")
_MOST_FAULTS = 2
# A lost worker is not the input's doing, unless it keeps happening.
_MOST_ATTEMPTS = 12
_PAUSE_SECONDS = 0.02


class Envelope(NamedTuple):
    """Another method by which a request reaches its worker, and the function that puts it into that one's request."""

    method: Method
    enclose: Callable[[memoryview], Bytes]


@dataclass
class RoutedRequest:
    """A request on its way to a worker."""

    inventory: Inventory
    demand: Demand
    constraints: Constraints = field(default_factory=Constraints)
    is_piece: bool = False
    """Whether it is one piece of a split call, whose buffers the other pieces still need."""
    rest: Iterator[Bytes] | None = None
    """The further messages of a request that is a stream."""
    envelope: Envelope | None = None

    def send(self, worker: WorkerRecord, payload: Bytes, call: Call, **forwarded: Any) -> Bytes:
        if envelope := self.envelope:
            return worker.call(envelope.method, iter([envelope.enclose(memoryview(payload))]), call, **forwarded)
        return worker.call(self.inventory.method, chain([payload], self.rest or ()), call, **forwarded)


class Retrier:
    """Sends requests to the workers that the assigner picks, until one succeeds or another try would not help."""

    def __init__(self, fleet: Fleet, assigner: Assigner, kinds: Kinds) -> None:
        self._fleet = fleet
        self._assigner = assigner
        self.catalog = Catalog(self._get_artifact, kinds)

    def run(self, routed: RoutedRequest, call: Call) -> Bytes:
        # A result in shared memory may have overwritten an operand, so only the client can tell if another try is safe.
        # A stream is not kept, so only the client can send it again.
        is_repeatable = not routed.inventory.outputs and routed.rest is None
        return self.with_retries(
            routed.demand,
            lambda: self.constraints(routed, call),
            lambda assignment: self._attempt(routed, assignment, call),
            call,
            is_repeatable=is_repeatable,
        )

    def with_retries(
        self,
        demand: Demand,
        constraints: Callable[[], Constraints],
        attempt: Callable[[Assignment], T],
        call: Call,
        *,
        is_repeatable: bool = True,
    ) -> T:
        failures = _Failures(call)
        while True:
            worker, wanted = None, None
            try:
                wanted = constraints()
                with self._assigner.assigned(demand, failures.narrow(wanted), call) as assignment:
                    worker = assignment.worker
                    try:
                        return attempt(assignment)
                    except Error as error:
                        if error.reason == "OVERLOADED" and wanted.needs_room:
                            worker.other_calls = worker.report.max_calls  # until its next report
                        raise
            except Error as error:
                if error.reason == "NO_WORKER_IN_TIME":
                    raise
                call.check()
                is_worth_repeating = failures.note(error, worker, self._assigner.eligible(Constraints()), wanted)
                if not is_worth_repeating or (worker and not is_repeatable):
                    if is_worth_repeating and error.retry_after is None:
                        error.retry_after = _PAUSE_SECONDS
                    if call.device_faults:
                        error.metadata["device_faults"] = str(call.device_faults)
                    raise
                metrics.RETRIES.labels(error.reason).inc()
                logger.info("trying %s again after %s", demand.method, error.reason)
            time.sleep(_PAUSE_SECONDS * failures.count)

    def on_any(self, attempt: Callable[[WorkerRecord], T], call: Call, demand: Demand | None = None) -> T:
        """Sends a small request to any worker. It takes no place among that worker's operations."""
        demand = demand or Demand("a small request")
        return self.with_retries(
            demand, lambda: Constraints(needs_room=False), lambda assignment: attempt(assignment.worker), call
        )

    def constraints(self, routed: RoutedRequest, call: Call) -> Constraints:
        """Returns where a request may run. A lost vector is reported before a lost buffer, which could be resent."""
        inventory, holder = routed.inventory, self._fleet.holder
        named = dict.fromkeys(part.handle for part in (*inventory.vectors, *inventory.outputs, *inventory.buffers))
        holders = {handle: holder(handle, call) for handle in named if handles.worker_of(handle)}
        pins = {holders[part.handle] for part in inventory.outputs if part.handle in holders}
        pins |= {holder(handle, call) for handle in inventory.handles}
        if len(pins) > 1:
            message = (
                "the call's handles and the shared memory of its results are on different workers; use an affinity"
            )
            raise InvalidInput(message, "NOT_LOCAL")
        if not pins and not inventory.placement.device and (held := inventory.lengths_by_worker(inventory.vectors)):
            pins = {worker for worker in holders.values() if worker.id == max(held, key=held.__getitem__)}
        own, pinned = routed.constraints, next(iter(pins), None)
        return Constraints(pinned, placement=inventory.placement, suits=own.suits, preferred=own.preferred)

    def consume(self, inventory: Inventory, call: Call) -> None:
        """Releases the single-use buffers that their workers have not released."""
        for worker_id in inventory.lengths_by_worker(inventory.buffers):
            if (worker := self._fleet.workers.get(worker_id)) and worker.is_up:
                own = {part.handle for part in inventory.buffers if not lies_elsewhere(part, worker)}
                with suppress(Error):
                    worker.ask("Cluster/Consume", ConsumeRequest(handles=own), call.aside(TIDY_SECONDS))

    def _attempt(self, routed: RoutedRequest, assignment: Assignment, call: Call) -> Bytes:
        worker, inventory = assignment.worker, routed.inventory
        metrics.FALLBACKS.inc(worker.endpoint.is_standby)
        forwarded = {
            "queued_seconds": call.budget.queue_seconds,
            "products": routed.demand.products,
            "seconds": assignment.seconds,
            "device_faults": call.device_faults,
            "keep_buffers": routed.is_piece,
        }
        if not any(lies_elsewhere(part, worker) for part in (*inventory.vectors, *inventory.buffers)):
            return routed.send(worker, inventory.payload, call, **forwarded)
        with call.branch() as part, OperandCopier(self._fleet, worker, part) as copier:
            response = routed.send(worker, copier.copy_operands(inventory), part, **forwarded)
        if not routed.is_piece:
            self.consume(inventory, call)
        return response

    def _get_artifact(self, reference: str, call: Call) -> Artifact:
        request = GetArtifactRequest(artifact=reference)
        artifact: Artifact = self.on_any(lambda worker: worker.ask("Data/GetArtifact", request, call), call).artifact
        return artifact


class _Failures:
    """The failures of one call so far, which decide whether and where it is tried again."""

    def __init__(self, call: Call) -> None:
        self.count = 0
        self._call = call
        self._avoided: set[WorkerRecord] = set()

    def narrow(self, constraints: Constraints) -> Constraints:
        if not self._avoided:
            return constraints
        return replace(constraints, suits=lambda worker: worker not in self._avoided and constraints.suits(worker))

    def note(
        self, error: Error, worker: WorkerRecord | None, ready: list[WorkerRecord], constraints: Constraints | None
    ) -> bool:
        """Returns whether to try again."""
        if error.reason == "OVERLOADED":
            return bool(worker and constraints and constraints.needs_room)
        self.count += 1
        if worker and error.reason in _FAULTS:
            self._call.device_faults += 1
            self._avoided.add(worker)
            if self._call.device_faults >= _MOST_FAULTS:
                raise _given_up(error)
            return True
        if worker and constraints and error.reason == "OUT_OF_MEMORY":
            is_passing = error.retry_after is not None
            self._avoided |= {worker} if is_passing else {m for m in ready if m.memory_limit <= worker.memory_limit}
            is_free = not (constraints.pinned or constraints.placement.device)
            return self.count < _MOST_ATTEMPTS and (is_passing or (is_free and bool(set(ready) - self._avoided)))
        if worker and constraints and error.reason == "STORE_UNAVAILABLE":
            self._avoided.add(worker)  # another may have the artifact at hand
            is_free = not (constraints.pinned or constraints.placement.device)
            return self.count < _MOST_ATTEMPTS and is_free and any(map(constraints.suits, set(ready) - self._avoided))
        return error.reason == "WORKER_LOST" and self.count < _MOST_ATTEMPTS


def _given_up(last: Error) -> Internal:
    if last.reason != "DEVICE_FAULT":
        return Internal(f"two workers failed this call, the second with: {last}", last.reason)
    message = f"this input caused a device fault on two workers, and is not passed to a third; the second said: {last}"
    return Internal(message, "INPUT_FAULTS_DEVICE")
