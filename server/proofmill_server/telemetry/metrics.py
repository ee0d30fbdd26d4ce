"""The Prometheus metrics, and the endpoint that serves them. No label's value comes from a caller."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from proofmill_server.core.failures import cannot_listen

Source = Callable[[], Iterable[Metric]]

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

FRONT, SCHEDULER, WORKER = CollectorRegistry(), CollectorRegistry(), CollectorRegistry()
"""The registries of the main process of any service, of a scheduler, and of a worker."""
CALLERS, ROUTING = CollectorRegistry(), CollectorRegistry()
"""The registries of any process that takes calls, and of one that routes them. Those of frontends are added up."""

ProcessCollector(registry=FRONT)


def _counter(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, "proofmill", registry=registry)


def _gauge(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, "proofmill", registry=registry)


def _histogram(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(name, meaning, labels, "proofmill", registry=registry, buckets=_SECONDS)


CALLS = _counter(CALLERS, "calls", "Clients' calls, by their gRPC status.", "method", "code")
CALL_TIME = _histogram(CALLERS, "call_duration_seconds", "Time from a client's call to its answer.", "method")
SECRET_STALE = _gauge(FRONT, "secret_stale", "1 while the last refresh of a secret has failed.", "secret")
SECRET_REFRESH_FAILURES = _counter(FRONT, "secret_refresh_failures", "Refreshes that failed.", "secret")
CERTIFICATE_EXPIRY = _gauge(FRONT, "certificate_expiry_timestamp_seconds", "When a certificate expires.", "certificate")

WAIT_TIME = _histogram(ROUTING, "wait_duration_seconds", "Time spent waiting for a worker, by calls that had to.")
RETRIES = _counter(ROUTING, "retries", "Calls that were run again, by what went wrong.", "reason")
FALLBACKS = _counter(ROUTING, "fallback_calls", "Operations that ran on the fallback CPU worker.")
SPLITS = _counter(ROUTING, "split_calls", "Operations that were cut into pieces.")
RESTARTS = _counter(SCHEDULER, "worker_restarts", "Worker processes that replaced earlier ones.")

OPERATIONS = _counter(WORKER, "operations", "Each item of a batch counts, failed or not.", "operation")
OPERATION_ERRORS = _counter(WORKER, "operation_errors", "Items that failed.", "operation")
BATCHES = _counter(WORKER, "batches", "Batches in which several calls shared their launches.", "operation")
BATCHED_CALLS = _counter(WORKER, "batched_calls", "The calls in those batches.", "operation")
WORK = _counter(WORKER, "work_products", "The work done, in 256-bit field products.", "operation")
QUEUE_TIME = _histogram(WORKER, "queue_duration_seconds", "Waiting for device memory and a turn.", "operation")
TRANSFER_TIME = _histogram(WORKER, "transfer_duration_seconds", "Waiting for operands to arrive.", "operation")
COMPUTE_TIME = _histogram(WORKER, "compute_duration_seconds", "Computing, with copies to the device.", "operation")
TRANSFER_BYTES = _counter(WORKER, "transfer_bytes", "Bytes written to and read from buffers.", "direction", "protocol")
TRANSFER_REQUESTS = _counter(WORKER, "transfer_requests", "Requests at the transfer port, by gRPC status.", "code")
TRANSFER_CONNECTIONS = _gauge(WORKER, "transfer_connections", "Open connections at the transfer port.")

for _reason in ("WORKER_LOST", "DEVICE_FAULT"):
    RETRIES.labels(_reason)


def reading(name: str, meaning: str, value: float | Mapping[str, float] | None, label: str = "") -> Metric:
    """Returns a metric whose value is read at scrape time. It has no sample if the value is unknown."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"proofmill_{name}", meaning, labels=[label] if label else [])
    if isinstance(value, Mapping):
        for label_value, each in value.items():
            family.add_metric([label_value], each)
    elif value is not None:
        family.add_metric([], value)
    return family


def labelled(families: Iterable[Metric], **labels: str) -> Iterator[Metric]:
    """Yields the metrics with these labels added to every sample."""
    for family in families:
        family.samples = [sample._replace(labels=sample.labels | labels) for sample in family.samples]
        yield family


class Merged(Collector):
    """A collector that merges several sources, since the text format needs all of a metric's samples together.

    Samples of one series are added up.
    """

    def __init__(self, *sources: Source) -> None:
        self._sources = sources

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        samples: dict[str, dict[object, Sample]] = {}
        for family in (family for source in self._sources for family in source()):
            families.setdefault(family.name, copy.copy(family))
            known = samples.setdefault(family.name, {})
            for sample in family.samples:
                earlier = known.get(series := (sample.name, frozenset(sample.labels.items())))
                known[series] = sample._replace(value=sample.value + earlier.value) if earlier else sample
        for name, family in families.items():
            family.samples = list(samples[name].values())
        return families.values()


class Remembered:
    """The metrics of a process that is replaced when it ends. Its counters go on from those of the ones before."""

    def __init__(self) -> None:
        self._retired: list[Metric] = []
        self._current: list[Metric] = []

    def update(self, text: str) -> None:
        self._current = list(text_string_to_metric_families(text))

    def retire(self) -> None:
        """Keeps the counts of a process that has ended, as they last were."""
        counts, self._current = [family for family in self._current if family.type != "gauge"], []
        self._retired = list(Merged(lambda: self._retired + counts).collect())

    def families(self) -> list[Metric]:
        return self._retired + self._current


def as_text(*sources: Source) -> str:
    return prometheus_client.generate_latest(Merged(*sources)).decode()


@contextmanager
def exported(address: str, *sources: Source) -> Iterator[None]:
    """Serves /metrics at the address, unless that is "none", for the length of the block."""
    if address == "none":
        yield
        return
    (registry := CollectorRegistry()).register(Merged(FRONT.collect, CALLERS.collect, *sources))
    host, _, port = address.rpartition(":")
    try:
        server, _ = prometheus_client.start_http_server(int(port), host.strip("[]"), registry)
    except OSError as error:
        raise cannot_listen(address, f"{str(error.strerror).lower()}; choose another address for metrics") from error
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
