"""Cluster membership: the workers that a scheduler knows, and which of them holds a handle."""

import logging
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterable

from proofmill import Error
from proofmill.v1.cluster_pb2 import ReportResponse
from proofmill.v1.devices_pb2 import WORKER_STATE_DOWN
from proofmill_server.core import handles
from proofmill_server.process.board import Board
from proofmill_server.rpc.call import Call
from proofmill_server.scheduler.fleet.endpoint import Poller, WorkerEndpoint
from proofmill_server.scheduler.fleet.links import Link
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.telemetry import metrics

logger = logging.getLogger(__name__)

_REMEMBERED_DEPARTURES = 4096


class Fleet:
    """The set of known workers, which the polling loops keep current from the workers' reports."""

    def __init__(self, tenants: Callable[[], Collection[str]] = tuple, board: Board | None = None) -> None:
        self.board = board or Board()
        """Where the scheduler's frontends keep each other informed of their calls."""
        self.tenants = tenants
        """The tenants that this scheduler serves, of which it tells its workers."""
        self.changed = threading.Condition()
        """Guards the fleet and the load recorded for each worker. It is notified when the membership may differ."""
        self.workers: dict[str, WorkerRecord] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._store = ""
        self._pollers: list[Poller] = []
        self._departed: OrderedDict[str, None] = OrderedDict()

    def endpoints(self) -> list[WorkerEndpoint]:
        return [poller for poller in self._pollers if isinstance(poller, WorkerEndpoint)]

    def add(self, poller: Poller) -> None:
        with self.changed:
            self._pollers = [*self._pollers, poller]

    def remove(self, poller: Poller) -> None:
        with self.changed:
            self._pollers = [other for other in self._pollers if other is not poller]
            self.changed.notify_all()

    def record_report(self, endpoint: WorkerEndpoint, link: Link, report: ReportResponse) -> WorkerRecord | None:
        """Records a report, and returns the worker's record, or None if it is known under another address."""
        with self.changed:
            if (worker := self.workers.get(report.worker_id)) is None:
                worker = self.workers[report.worker_id] = WorkerRecord(endpoint, link, report, self.board)
                self._departed.pop(worker.id, None)
                endpoint.restarts += (is_new := endpoint.last_worker not in (None, worker.id))
                metrics.RESTARTS.inc(is_new)
                endpoint.last_worker, own_id = worker.id, report.status.device.id
                endpoint.device = endpoint.device if endpoint.is_local else f"{endpoint.address}/{own_id}"
                logger.info("%s (%s) has joined", endpoint.device, report.status.device.name)
            if worker.endpoint is not endpoint:
                return None
            worker.learn(report, time.monotonic())
            self._compare_stores()
            self.on_change()
            return worker

    def dismiss(self, worker: WorkerRecord, error: Error) -> None:
        """Removes a worker, and ends its calls with `error`."""
        with self.changed:
            worker.state = WORKER_STATE_DOWN
            worker.withdraw_load()
            del self.workers[worker.id]
            self._departed[worker.id] = None
            if len(self._departed) > _REMEMBERED_DEPARTURES:
                self._departed.popitem(last=False)
            self._compare_stores()
            self.on_change()
            self.changed.notify_all()
        worker.gone.cancel(error)

    def end_round(self, poller: Poller, began: float) -> None:
        """Records that a poll which began at that time is complete."""
        with self.changed:
            poller.checked = began
            self.changed.notify_all()

    def holder(self, handle: str, call: Call) -> WorkerRecord:
        """Returns the worker that holds a handle, and waits for it if it is not up.

        Another scheduler may have met that worker first, so the handle counts as lost only if the worker is known to
        have left, or every endpoint has been polled since the call began.
        """
        if (worker_id := handles.worker_of(handle)) is None:
            raise handles.not_found(handle)
        has_asked = False
        with self.changed:
            while not ((worker := self.workers.get(worker_id)) and worker.is_up):
                has_looked = all(poller.checked > call.began for poller in self._pollers)
                if not worker and (worker_id in self._departed or has_looked):
                    raise handles.lost(handle)
                if not has_asked:
                    self._wake([worker.endpoint] if worker else self._pollers)
                    has_asked = True
                call.token.wait(self.changed, min(call.budget.deadline - time.monotonic(), threading.TIMEOUT_MAX))
                call.check()
            return worker

    def refresh(self, seconds: float) -> None:
        """Waits up to `seconds` for a new report from each worker that is up."""
        with self.changed:
            workers = [worker for worker in self.workers.values() if worker.is_up]
            asked = self._wake(worker.endpoint for worker in workers)
            self.changed.wait_for(lambda: all(m.endpoint.checked > asked for m in workers if m.is_up), seconds)

    def poll(self, pollers: Collection[Poller], seconds: float) -> None:
        """Waits up to `seconds` for each of these to have looked for its worker anew."""
        with self.changed:
            asked = self._wake(pollers)
            self.changed.wait_for(lambda: all(poller.checked > asked for poller in pollers), seconds)

    def _compare_stores(self) -> None:
        """Excludes each worker whose store is not that of the majority. In a tie, the store in use stays."""
        known = [worker for worker in self.workers.values() if worker.report.store]
        votes = Counter(worker.report.store for worker in [m for m in known if not m.endpoint.is_standby] or known)
        self._store = max(votes, key=lambda store: (votes[store], store == self._store), default=self._store)
        for worker in known:
            if (is_odd := worker.report.store != self._store) == worker.is_excluded:
                continue
            worker.exclude(is_odd)
            if is_odd:
                logger.warning(
                    "%s is left out: its store is not that of the other workers, so it would not find their"
                    " artifacts; give all workers the same PROOFMILL_STORE",
                    worker.endpoint.device,
                )
            else:
                logger.info("%s is in use again: its store is that of most workers", worker.endpoint.device)

    def _wake(self, pollers: Iterable[Poller]) -> float:
        now = time.monotonic()
        for poller in pollers:
            poller.wake()
        return now
