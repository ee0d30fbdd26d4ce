"""The heartbeat loop, which polls a worker for reports and detects its failure."""

import logging
import time
from collections.abc import Callable

from proofmill import DeadlineExceeded, Error, Unavailable
from proofmill.v1.cluster_pb2 import Forwarding, ReportRequest, ReportResponse
from proofmill.v1.devices_pb2 import WORKER_STATE_DOWN
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.failures import public
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.conduit_link import worker_lost
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.links import Link
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.record import WorkerRecord

logger = logging.getLogger(__name__)

REPORT_SECONDS = 0.5
# Missed reports are counted and not timed, so that a scheduler that was itself paused does not drop every worker.
_MAX_MISSED_REPORTS = 4


def watch(
    fleet: Fleet, endpoint: WorkerEndpoint, link: Link, timeout: float, on_report: Callable[[], None] = lambda: None
) -> Error:
    """Polls a worker until it fails or the endpoint closes, and returns why it was dropped or never answered."""
    worker: WorkerRecord | None = None
    cause: Error = worker_lost("the scheduler is stopping")
    missed = 0
    while not endpoint.is_closed:
        began = time.monotonic()
        try:
            report = _report(link, ReportRequest(tenants=fleet.tenants()), began + timeout / _MAX_MISSED_REPORTS)
            if worker and worker.id != report.worker_id:
                _drop(fleet, worker, worker_lost("a new process has taken its place"))
                worker = None
            if report.fault:
                raise Unavailable(report.fault, "DEVICE_FAULT")
            worker, missed = fleet.record_report(endpoint, link, report), 0
            on_report()
        except Exception as failure:  # whatever it is, somebody must go on watching
            error, missed = public(failure), missed + 1
            is_silent = isinstance(error, DeadlineExceeded) or error.reason == "OVERLOADED"
            if not is_silent or missed == _MAX_MISSED_REPORTS:
                cause = worker_lost(f"it was silent for {timeout:g} s") if is_silent else error
                break
            if worker:
                worker.state = WORKER_STATE_DOWN
        fleet.end_round(endpoint, began)
        if not missed:
            endpoint.pause(REPORT_SECONDS)
    if worker:
        _drop(fleet, worker, cause)
    return cause


def _drop(fleet: Fleet, worker: WorkerRecord, cause: Error) -> None:
    fleet.dismiss(worker, cause if cause.reason in ("DEVICE_FAULT", "WORKER_LOST") else worker_lost(cause.reason))
    if not worker.endpoint.is_closed:
        logger.warning("%s has left: %s", worker.endpoint.device, str(cause).removesuffix("; try again"))


def _report(link: Link, request: ReportRequest, deadline: float) -> ReportResponse:
    (answer,) = link.exchange(
        METHODS["Cluster/Report"], iter([request.SerializeToString()]), Forwarding(), Call(CallBudget(deadline))
    )
    return ReportResponse.FromString(bytes(answer))
