"""Runs a worker's jobs, and keeps their leases."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import prometheus_client

from proofmill import Cancelled, Error, ResourceExhausted, Unavailable
from proofmill.v1 import jobs_pb2 as pb
from proofmill_kernels.runtime import CallBudget
from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_kernels.runtime.fair_queue import FairQueue
from proofmill_kernels.runtime.wakeup import Wakeup
from proofmill_server.core.caller import Caller
from proofmill_server.core.failures import public
from proofmill_server.core.shares import Holdings
from proofmill_server.resources.device import Device
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.threads import CallThreads
from proofmill_server.telemetry import logs, metrics
from proofmill_server.worker.jobs.ledger import Entry, Ledger, lost, report_progress

logger = logging.getLogger(__name__)

_ENDED = prometheus_client.Counter(
    "proofmill_ended_jobs", "Jobs that ended on their worker, by their gRPC code.", ["code"], registry=metrics.WORKER
)
for _code in "OK", "INTERNAL", "UNAVAILABLE":  # an alert sees no increase in a series that starts at its first failure
    _ENDED.labels(_code)

_RENEWALS_A_LEASE = 5
_SWEEP_SECONDS = 60
_RETRY_SECONDS = 1
# How long a job waits out a full device or a store that does not answer, as a client would.
_PATIENCE_SECONDS = 60


@dataclass(eq=False)
class Job:
    """A job that this worker has accepted."""

    entry: Entry
    method: str
    run: Callable[[Call], Any]
    call: Call
    holds: ExitStack
    """Its operands and its place among the worker's jobs."""
    ended: CancellationToken = field(default_factory=CancellationToken)

    @property
    def name(self) -> str:
        return self.entry.job.name

    @property
    def progress(self) -> pb.JobProgress:
        progress = self.call.progress
        count = progress.tally.count if progress.tally else 0
        return pb.JobProgress(item_count=count, witness_count=progress.witness_count, done_count=progress.done_count)


class JobRunner:
    """The queue of a worker's jobs. Tenants take turns, and jobs take at most half of the worker's places."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._settings = device.settings
        self._most_running = max(1, device.settings.max_calls // 2)
        self._threads = CallThreads(self._most_running)
        self._places = Holdings()
        self._queue: FairQueue[Job] = FairQueue()
        self._running: set[Job] = set()
        self._jobs: dict[tuple[str, str], Job] = {}
        self._ledgers: dict[str, Ledger] = {}
        self._leased: set[str] = set()
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._closed = threading.Event()
        self._start_keeping = cache(self._keep)

    @property
    def counts(self) -> dict[str, int]:
        return {"running": len(self._running), "queued": len(self._queue)}

    def queued_seconds(self) -> float:
        """Returns the estimated work of the jobs that wait."""
        with self._lock:
            return sum(job.call.forwarding.seconds for job in self._queue if job.call.forwarding)

    def ledger(self, tenant: str) -> Ledger:
        if tenant not in self._ledgers:
            seconds = self._settings.worker_timeout_seconds, self._settings.job_retention_seconds
            self._ledgers.setdefault(tenant, Ledger(self._device.artifacts.stores[tenant].records, *seconds))
            with self._lock:
                self._start_keeping()
        return self._ledgers[tenant]

    def own(self, tenant: str, name: str) -> Job | None:
        return self._jobs.get((tenant, name))

    @contextmanager
    def place(self, caller: Caller) -> Iterator[None]:
        """Holds one of the worker's places for jobs, or refuses."""
        with self._lock:
            limit, tenant = self._settings.max_jobs, caller.tenant
            if self._places.total >= limit or not self._places.is_within_share(tenant, caller.share, limit):
                message = f"the worker has {self._places.total:,} unfinished jobs (PROOFMILL_MAX_JOBS); try again"
                raise ResourceExhausted(message, "TOO_MANY_JOBS", retry_after=_RETRY_SECONDS)
            self._places.add(tenant)
        try:
            yield
        finally:
            with self._lock:
                self._places.remove(tenant)

    def add(self, job: Job) -> None:
        with self._lock:
            if earlier := self.own(job.call.tenant, job.name):  # which others have taken for lost
                self.stop(earlier)
            self._jobs[job.call.tenant, job.name] = job
            self._queue.add(job.call.tenant, job)
            self._dispatch()

    def stop(self, job: Job, error: Error | None = None) -> None:
        """Stops a job here. Whoever calls this has seen to its record."""
        job.call.token.cancel(error or Cancelled("the job was cancelled"))
        with self._lock:
            if job in self._queue:
                self._queue.remove(job)
                self._forget(job)

    def close(self, grace_seconds: float) -> None:
        """Gives the jobs that long to finish. The rest are lost."""
        with self._lock:
            self._changed.wait_for(lambda: not self._jobs, grace_seconds)
            self._closed.set()
            for job in list(self._jobs.values()):
                self.stop(job, lost())
            self._changed.wait_for(lambda: not self._running)
        self._renew()

    def _dispatch(self) -> None:
        running = Counter(job.call.tenant for job in self._running)
        while len(self._running) < self._most_running and not self._closed.is_set():
            allowed = (j for j in self._queue.heads() if running[j.call.tenant] < (j.call.caller.max_calls or math.inf))
            if (job := next(allowed, None)) is None:
                return
            self._queue.serve(job)
            self._running.add(job)
            running[job.call.tenant] += 1
            self._threads.submit(self._run, job)

    def _run(self, job: Job) -> None:
        logs.request_id.set(job.call.request_id)
        ledger, fields = (
            self.ledger(job.call.tenant),
            {"job": job.name, "method": job.method, "tenant": job.call.tenant},
        )
        try:
            outcome = _outcome(job, ledger)
            report_progress(job.entry.job, job.progress)
            _patiently(partial(ledger.finish, job.entry, outcome), CallBudget(), self._closed)
            failure = {"code": outcome.code.name, "reason": outcome.reason} if isinstance(outcome, Error) else {}
            _ENDED.labels(failure.get("code", "OK")).inc()
            logger.info("job", extra={"fields": fields | {"code": "OK"} | failure})
        except Exception as error:
            logger.warning("the outcome of %s could not be stored, so it is lost: %s", job.name, public(error))
        finally:
            logs.request_id.set("")
            with self._lock:
                self._running.remove(job)
                self._forget(job)
                self._dispatch()

    def _forget(self, job: Job) -> None:
        if self.own(job.call.tenant, job.name) is job:
            del self._jobs[job.call.tenant, job.name]
        job.holds.close()
        job.ended.cancel()
        self._changed.notify_all()

    def _keep(self) -> None:
        """Starts the upkeep. A long sweep must not hold up the leases, so each has a thread."""

        def repeat(work: Callable[[], None], seconds: float) -> None:
            work()
            while not self._closed.wait(seconds):
                work()

        renewing = self._renew, self._settings.worker_timeout_seconds / _RENEWALS_A_LEASE
        for arguments in renewing, (self._sweep, min(_SWEEP_SECONDS, self._settings.job_retention_seconds)):
            threading.Thread(target=repeat, args=arguments, name="jobs", daemon=True).start()

    def _renew(self) -> None:
        """Renews each tenant's lease, and stops the running jobs that were ended through another worker."""
        with self._lock:
            jobs, running = list(self._jobs.values()), list(self._running)
            tenants, self._leased = self._leased, {job.call.tenant for job in jobs}
        for tenant in tenants | self._leased:
            with suppress(Error):
                progress = {job.name: job.progress for job in jobs if job.call.tenant == tenant}
                self.ledger(tenant).renew(self._device.worker_id, progress)
        for job in running:
            with suppress(Error):
                if not self.ledger(job.call.tenant).is_unchanged(job.entry):
                    self.stop(job)

    def _sweep(self) -> None:
        for ledger in list(self._ledgers.values()):
            with suppress(Error):
                ledger.sweep()


def _outcome(job: Job, ledger: Ledger) -> Any:
    """Returns a job's response or its error."""

    def attempt() -> Any:
        if not ledger.is_unchanged(job.entry):
            raise Cancelled("the job was cancelled")
        job.call.progress.witness_count = job.call.progress.done_count = 0
        with job.call.holds:
            return job.run(job.call)

    job.call.budget.queue_seconds += time.monotonic() - job.call.began
    try:
        return _patiently(attempt, job.call.budget)
    except Error as error:
        error.metadata["request_id"], error.retry_after = job.call.request_id, None
        # The next try would find another worker, or this one's successor.
        return lost() if isinstance(error, Unavailable) or error.reason == "DEVICE_MISCOMPUTED" else error


def _patiently(attempt: Callable[[], Any], budget: CallBudget, closed: threading.Event | None = None) -> Any:
    """Repeats an attempt while its error says that waiting may help."""
    deadline = None
    while True:
        try:
            budget.check()
            return attempt()
        except Exception as cause:
            error, deadline = public(cause), deadline or time.monotonic() + _PATIENCE_SECONDS
            if error.retry_after is None or time.monotonic() > deadline or (closed and closed.is_set()):
                raise error from None
        with suppress(Exception):  # the next check raises it
            Wakeup().wait(budget, error.retry_after)
