"""Live readings of NVIDIA cards. Whatever NVML cannot tell is None."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Telemetry:
    memory_used_bytes: int | None = None
    utilization_percent: int | None = None
    temperature_celsius: int | None = None
    power_watts: float | None = None


def uuid_at(pci_address: str) -> str | None:
    return _ask(lambda nvml: str(nvml.nvmlDeviceGetUUID(nvml.nvmlDeviceGetHandleByPciBusId(pci_address))))


def telemetry(uuid: str | None) -> Telemetry:
    card = _ask(lambda nvml: nvml.nvmlDeviceGetHandleByUUID(uuid)) if uuid else None
    if card is None:
        return Telemetry()
    return Telemetry(
        memory_used_bytes=_ask(lambda nvml: nvml.nvmlDeviceGetMemoryInfo(card).used),
        utilization_percent=_ask(lambda nvml: nvml.nvmlDeviceGetUtilizationRates(card).gpu),
        temperature_celsius=_ask(lambda nvml: nvml.nvmlDeviceGetTemperature(card, nvml.NVML_TEMPERATURE_GPU)),
        power_watts=_ask(lambda nvml: nvml.nvmlDeviceGetPowerUsage(card) / 1000),
    )


def _ask(question: Callable[[Any], T]) -> T | None:
    nvml = _library()
    if nvml is None:
        return None
    try:
        return question(nvml)
    except nvml.NVMLError:
        return None


@cache
def _library() -> Any:
    try:
        import pynvml
    except ImportError:
        return None
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    return pynvml
