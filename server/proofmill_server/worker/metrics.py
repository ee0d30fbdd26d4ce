"""A worker's metrics, with the gauges that are read when Prometheus scrapes it."""

from collections.abc import Iterator

from prometheus_client import Metric

from proofmill_kernels.devices import nvml
from proofmill_kernels.runtime.cache import Tier
from proofmill_server.telemetry import metrics
from proofmill_server.telemetry.metrics import reading
from proofmill_server.worker.state import Worker


def collect(worker: Worker) -> Iterator[Metric]:
    engine, card = worker.device.engine, nvml.telemetry(worker.device.info.uuid)
    yield from metrics.WORKER.collect()
    for event, counts in engine.cache.counts.items():
        by_tier = {tier.name.lower(): float(counts[tier]) for tier in Tier}
        yield reading(f"cache_{event}_total", f"The {event} of what stays on the device.", by_tier, "cache")
    yield reading("jobs", "The jobs that are running or queued.", worker.jobs.counts, "state")
    witnesses = worker.device.witnesses.counts
    yield reading("witnesses", "The witnesses that are being computed, or wait for a core.", witnesses, "state")
    busy_share = None if card.utilization_percent is None else card.utilization_percent / 100
    for name, meaning, value in [
        ("device_busy_seconds_total", "The time in which an operation was running.", engine.busy_seconds),
        ("device_queue_seconds", "The estimated work of the calls in hand.", worker.estimated_seconds()),
        ("device_memory_limit_bytes", "The most that the worker will take.", engine.memory.limit),
        ("device_memory_reserved_bytes", "Vectors, artifacts, tables and running calls.", engine.memory.reserved),
        ("device_memory_cached_bytes", "The part of those that can be evicted.", engine.cache.total_bytes()),
        ("device_memory_used_bytes", "By every process on the card, from NVML.", card.memory_used_bytes),
        ("device_utilization_ratio", "From NVML.", busy_share),
        ("device_temperature_celsius", "From NVML.", card.temperature_celsius),
        ("device_power_watts", "From NVML.", card.power_watts),
        ("host_memory_limit_bytes", "The most that buffers and shared arrays may take.", engine.host_memory.limit),
        ("host_memory_reserved_bytes", "What they take.", engine.host_memory.reserved),
    ]:
        yield reading(name, meaning, value)
