"""The router, which estimates an operation, splits it if that pays, runs the pieces and joins their responses."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from proofmill import Error, InvalidInput
from proofmill.v1.common_pb2 import Execution
from proofmill.wire.limits import MAX_INLINE_BYTES
from proofmill_server.core.handles import worker_of
from proofmill_server.core.residency import ArtifactKey, is_oversized, shard_length
from proofmill_server.operations.common import Operation, Shards, Sizes, Split
from proofmill_server.operations.common.sizes import BAD_REQUEST
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.scheduler.placement import SHORTEST_PIECE_SECONDS, Demand
from proofmill_server.scheduler.routing.assignment import Assigner, Constraints
from proofmill_server.scheduler.routing.inventory import Catalog, Inventory, inline_bytes
from proofmill_server.scheduler.routing.retry import Envelope, Retrier, RoutedRequest
from proofmill_server.telemetry import logs, metrics


class _Piece(NamedTuple):
    """A run of a split request's things, and the worker that it should go to."""

    start: int
    stop: int
    worker: WorkerRecord | None = None


class _Pieces(NamedTuple):
    """How one request is cut, and how many of its pieces may run at once."""

    split: Split
    pieces: Sequence[_Piece]
    at_once: int


class Router:
    """Takes any operation through a scheduler, knowing nothing of it but its descriptor."""

    def __init__(self, fleet: Fleet, assigner: Assigner, retrier: Retrier, operations: Mapping[str, Operation]) -> None:
        self._fleet = fleet
        self._assigner = assigner
        self._retrier = retrier
        self._operations = operations

    def route(self, operation: Operation, received: Any, call: Call) -> Any:
        """Returns the response to a request, which is `received` as bytes, or as the messages of a stream."""
        is_stream = operation.method.descriptor.client_streaming
        routed = self._routed(operation, bytes(next(received, b"")) if is_stream else received, call)
        routed.rest = received if is_stream else None
        return self._run(routed, call)

    def route_enclosed(self, operation: Operation, payload: Bytes, envelope: Envelope, call: Call) -> Any:
        """Places a request, whole, and returns the response to the envelope in which the worker gets it."""
        routed = self._routed(operation, payload, call)
        routed.envelope = envelope
        return self._run(routed, call)

    def _run(self, routed: RoutedRequest, call: Call) -> Any:
        with self._fleet.changed:
            for part in routed.inventory.buffers:
                if holder := self._fleet.workers.get(worker_of(part.handle) or ""):
                    holder.stop_expecting(part.handle)
        is_consumed = False
        try:
            if not routed.envelope and (pieces := self._pieces(routed, call)):
                metrics.SPLITS.inc()
                return self._run_pieces(routed.inventory.operation, pieces, call)
            response, is_consumed = self._retrier.run(routed, call), True
            return response
        finally:
            if not is_consumed:
                self._retrier.consume(routed.inventory, call)

    def _routed(self, operation: Operation, payload: Bytes, call: Call) -> RoutedRequest:
        catalog = self._retrier.catalog
        inventory = Inventory(operation, payload, self._fleet, catalog, call)
        call.artifact_ids.update(artifact.id for artifact in inventory.artifacts.values())
        nbytes = self._resident_bytes(inventory)
        largest = max((worker.memory_limit for worker in self._assigner.eligible(Constraints())), default=1 << 62)
        constraints = Constraints(suits=lambda worker: not is_oversized(nbytes, worker.memory_limit))
        return RoutedRequest(inventory, _demand(inventory, catalog, largest), constraints)

    def _resident_bytes(self, inventory: Inventory) -> int:
        """Returns what a call needs on the device. A small range of a large artifact can be loaded alone."""
        if shards := _shards(inventory):
            return shards.points * shards.point_bytes
        return sum(map(self._retrier.catalog.device_bytes, inventory.artifacts.values()))

    def _pieces(self, routed: RoutedRequest, call: Call) -> _Pieces | None:
        """Decides whether to split a request: it must be if its points fit no device, and may be to finish sooner."""
        inventory, split_of = routed.inventory, routed.inventory.operation.split
        if not (split_of or inventory.operation.shards):
            return None
        if len(known := list(self._fleet.workers.values())) == 1 and routed.constraints.suits(known[0]):
            return None
        if not self._assigner.eligible(Constraints()) and self._resident_bytes(inventory):
            self._retrier.on_any(lambda worker: None, call)  # only a device can tell whether they fit
        try:
            workers = self._assigner.eligible(constraints := self._retrier.constraints(routed, call))
        except Error:
            return None  # which running it whole will wait out, or report
        if workers and not any(map(constraints.suits, workers)):
            return _by_shards(inventory, workers)
        if len(workers) < 2 or max(m.run_seconds(routed.demand) for m in workers) < 2 * SHORTEST_PIECE_SECONDS:
            return None
        if split_of is None or (split := _valid_split(inventory, split_of)) is None:
            return None
        shares = self._assigner.deal(routed.demand, split.count, constraints, call.caller)
        cuts = [0, *map(split.cut_at, accumulate(share for _, share in shares[:-1])), split.count]
        pieces = [
            _Piece(*span, share[0]) for span, share in zip(pairwise(cuts), shares, strict=False) if span[0] < span[1]
        ]
        return _Pieces(split, pieces, len(pieces)) if len(pieces) > 1 else None

    def _run_pieces(self, operation: Operation, plan: _Pieces, call: Call) -> Any:
        split, refused_from, lock = plan.split, [plan.split.count], threading.Lock()

        def run_piece(piece: _Piece) -> Any:
            """Runs one piece. Those before a bad one still finish, so that the first bad element is reported."""
            try:
                if piece.start > refused_from[0]:
                    return None
                with together.branch() as part:
                    return self._run_part(operation, split.piece(piece.start, piece.stop), part, piece.worker)
            except InvalidInput as error:
                with lock:
                    refused_from[0] = min(refused_from[0], piece.start)
                return split.renumber(error, piece.start)
            except Error as error:
                together.token.cancel(error)
                return error

        with (
            call.branch() as together,
            ThreadPoolExecutor(plan.at_once, "piece", logs.request_id.set, (call.request_id,)) as threads,
        ):
            outcomes = list(threads.map(run_piece, plan.pieces))
        together.check()
        if errors := [outcome for outcome in outcomes if isinstance(outcome, Error)]:
            raise errors[0]
        parts = [(piece.start, response) for piece, response in zip(plan.pieces, outcomes, strict=True)]
        whole = split.join(parts, lambda name, request: self._run_part(self._operations[name], request, call))
        whole.execution.CopyFrom(_joint_execution(plan.pieces, [response.execution for response in outcomes]))
        return whole

    def _run_part(self, operation: Operation, request: Any, call: Call, preferred: WorkerRecord | None = None) -> Any:
        routed = self._routed(operation, request.SerializeToString(), call)
        routed.constraints.preferred, routed.is_piece = preferred, True
        return operation.method.response.FromString(self._retrier.run(routed, call))


def _demand(inventory: Inventory, catalog: Catalog, memory_limit: int) -> Demand:
    """Returns what a request asks of a worker. `memory_limit` is that of the largest device."""
    products = 0.0
    with suppress(*BAD_REQUEST):
        products = inventory.operation.estimate(inventory.request, inventory)
    artifacts = {}
    for part in inventory.stored:
        if (artifact := inventory.artifacts.get(part.handle)) and (nbytes := catalog.device_bytes(artifact)):
            key = ArtifactKey(inventory.tenant, artifact.id)
            if is_oversized(nbytes, memory_limit) and part.HasField("length"):
                key = key._replace(offset=part.offset, length=part.length)
                nbytes = nbytes * min(part.length, artifact.count) // artifact.count
            artifacts[key] = nbytes
    return Demand(inventory.method.name, products, artifacts, inventory.lengths_by_worker(inventory.buffers))


def _shards(inventory: Inventory) -> Shards | None:
    with suppress(*BAD_REQUEST):
        return inventory.operation.shards(inventory.request, inventory) if inventory.operation.shards else None
    return None


def _valid_split(inventory: Inventory, split_of: Callable[[Any, Sizes], Split]) -> Split | None:
    """Returns None for a request that must run whole, because it is malformed or past a limit."""
    request = inventory.whole()
    with suppress(*BAD_REQUEST):
        if inline_bytes(request) <= MAX_INLINE_BYTES and (split := split_of(request, inventory)).is_valid():
            return split
    return None


def _by_shards(inventory: Inventory, workers: Sequence[WorkerRecord]) -> _Pieces | None:
    """Cuts a request whose points fit no device at the boundaries of their artifact's shards."""
    if (shards := _shards(inventory)) is None or (split := _valid_split(inventory, shards.split)) is None:
        return None
    length = shard_length(shards.point_bytes, min(worker.memory_limit for worker in workers))
    cuts = [0, *range(length - shards.offset % length, split.count, length), split.count]
    return _Pieces(split, [_Piece(*span) for span in pairwise(cuts)], len(workers))


def _joint_execution(pieces: Sequence[_Piece], executions: Sequence[Execution]) -> Execution:
    """Merges the pieces' executions. The times are those of the device that took longest."""
    shares: Counter[str] = Counter()
    nanoseconds: Counter[str] = Counter()
    for piece, execution in zip(pieces, executions, strict=True):
        shares[execution.device] += piece.stop - piece.start
        nanoseconds[execution.device] += execution.compute_time.ToNanoseconds()
    first, *others = (device for device, _ in shares.most_common())
    joint = Execution(device=first, other_devices=others, fallback=any(e.fallback for e in executions))
    joint.compute_time.FromNanoseconds(max(nanoseconds.values()))
    joint.queue_time.FromNanoseconds(max(execution.queue_time.ToNanoseconds() for execution in executions))
    return joint
