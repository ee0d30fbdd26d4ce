"""What the service computes on."""

from dataclasses import dataclass, fields

from proofmill._results import seconds
from proofmill.v1 import devices_pb2 as pb


@dataclass(frozen=True)
class OperationTotals:
    count: int
    error_count: int
    compute_seconds: float


@dataclass(frozen=True)
class Device:
    """None means unknown. devices.proto describes each field."""

    id: str
    backend: str
    name: str
    is_gpu: bool
    uuid: str | None
    compute_capability: str | None
    multiprocessors: int
    memory_bytes: int
    memory_limit_bytes: int
    memory_reserved_bytes: int
    memory_cached_bytes: int
    host_memory_limit_bytes: int
    host_memory_reserved_bytes: int
    memory_used_bytes: int | None
    utilization_percent: int | None
    temperature_celsius: int | None
    power_watts: float | None
    operations: dict[str, OperationTotals]

    @classmethod
    def of(cls, message: pb.Device) -> "Device":
        values = {field.name: getattr(message, field.name) for field in fields(cls)}
        for name, descriptor in message.DESCRIPTOR.fields_by_name.items():
            if descriptor.has_presence and not message.HasField(name):
                values[name] = None
        values["operations"] = {
            name: OperationTotals(totals.count, totals.error_count, seconds(totals.compute_time))
            for name, totals in sorted(message.operations.items())
        }
        return cls(**values)
