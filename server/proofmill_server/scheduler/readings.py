"""A scheduler's metrics, with those of the workers that it started. Others are scraped where they run."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import Metric
from prometheus_client.parser import text_string_to_metric_families

from proofmill import Error
from proofmill.v1.cluster_pb2 import CollectRequest
from proofmill.wire.names import STATES
from proofmill_kernels.runtime import Job
from proofmill_server import metrics
from proofmill_server.metrics import reading
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.scheduler.booking import Bookings
from proofmill_server.scheduler.devices import state_of
from proofmill_server.scheduler.fleet import Fleet
from proofmill_server.scheduler.member import Member

_COLLECT_SECONDS = 2


def readings(fleet: Fleet, bookings: Bookings, dispatcher: Dispatcher) -> Iterator[Metric]:
    members = {member.post: member for member in list(fleet.members.values())}
    states = Counter(STATES.name(state_of(members.get(post))) for post in fleet.posts())
    waiting, on_workers = bookings.queued_seconds()
    yield from metrics.SCHEDULER.collect()
    yield reading("workers", "By state.", {state: states[state] for state in STATES.all()}, "state")
    yield reading(
        "queue_depth_seconds",
        "The estimated work in hand, in seconds of one device: waiting at this scheduler, and on workers from all.",
        {"waiting": waiting, "workers": on_workers},
        "stage",
    )
    yield reading("waiting_calls", "For which no worker has room.", bookings.waiting_calls)
    yield reading("queued_bytes", "Of the requests that this scheduler holds.", dispatcher.request_bytes)
    local = [member for post, member in members.items() if post.is_local and member.is_up]
    with ThreadPoolExecutor(thread_name_prefix="collect") as threads:
        for member, text in zip(local, threads.map(_collected, local), strict=True):
            yield from metrics.labelled(text_string_to_metric_families(text), device=member.post.device)


def _collected(member: Member) -> str:
    try:
        return str(member.ask("Cluster/Collect", CollectRequest(), Call(Job(time.monotonic() + _COLLECT_SECONDS))).text)
    except Error:
        return ""
