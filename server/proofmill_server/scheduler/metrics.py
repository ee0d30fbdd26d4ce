"""A scheduler's metrics, merged with those of its child workers. Remote workers are scraped where they run."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import Metric
from prometheus_client.parser import text_string_to_metric_families

from proofmill import Error
from proofmill.v1.cluster_pb2 import CollectRequest
from proofmill.wire.names import STATES
from proofmill_kernels.runtime import CallBudget
from proofmill_server.rpc.call import Call
from proofmill_server.scheduler.assembly import Scheduler
from proofmill_server.scheduler.fleet.record import WorkerRecord
from proofmill_server.scheduler.relay.devices import state_of
from proofmill_server.telemetry import metrics
from proofmill_server.telemetry.metrics import reading

_COLLECT_SECONDS = 2


def collect_own(scheduler: Scheduler) -> Iterator[Metric]:
    """Yields a frontend's part of the metrics."""
    yield from metrics.CALLERS.collect()
    yield from _routing(scheduler, {"waiting": scheduler.assigner.queued_seconds()[0]})


def collect(scheduler: Scheduler) -> Iterator[Metric]:
    """Yields the metrics of the main process and of the workers that it started."""
    fleet = scheduler.fleet
    workers = {worker.endpoint: worker for worker in list(fleet.workers.values())}
    states = Counter(STATES.name(state_of(workers.get(endpoint))) for endpoint in fleet.endpoints())
    waiting, on_workers = scheduler.assigner.queued_seconds()
    yield from metrics.SCHEDULER.collect()
    yield reading("workers", "Workers, by state.", {state: states[state] for state in STATES.all()}, "state")
    yield from _routing(scheduler, {"waiting": waiting, "workers": on_workers})
    local = [worker for endpoint, worker in workers.items() if endpoint.is_local and worker.is_up]
    with ThreadPoolExecutor(thread_name_prefix="collect") as threads:
        for worker, text in zip(local, threads.map(_collected, local), strict=True):
            yield from metrics.labelled(text_string_to_metric_families(text), device=worker.endpoint.device)


def _routing(scheduler: Scheduler, queued_seconds: dict[str, float]) -> Iterator[Metric]:
    yield from metrics.ROUTING.collect()
    yield reading(
        "queue_depth_seconds",
        "The estimated work in hand, in seconds of one device: waiting at this scheduler, and on workers from all.",
        queued_seconds,
        "stage",
    )
    held = scheduler.dispatcher.request_bytes
    yield reading("waiting_calls", "Calls for which no worker has room.", scheduler.assigner.waiting_calls)
    yield reading("queued_bytes", "Bytes of the requests that this scheduler holds.", held)


def _collected(worker: WorkerRecord) -> str:
    try:
        return str(
            worker.ask("Cluster/Collect", CollectRequest(), Call(CallBudget(time.monotonic() + _COLLECT_SECONDS))).text
        )
    except Error:
        return ""
