"""Device discovery, which lists each backend's devices and opens the chosen one."""

import logging
from importlib import import_module
from typing import Protocol, cast

from proofmill_kernels.devices import nvml
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.protocol import Device, DeviceInfo
from proofmill_kernels.errors import BackendUnavailable

logger = logging.getLogger(__name__)

_GPU_BACKENDS = ("cuda", "opencl")
BACKENDS = (*_GPU_BACKENDS, "cpu")


class _Backend(Protocol):
    """The functions that a backend's module provides."""

    def discover(self) -> list[DeviceInfo]:
        """Returns at least one device, or raises BackendUnavailable."""

    def open_device(self, info: DeviceInfo, cache: CompileCache) -> Device: ...


def discover(backend: str) -> list[DeviceInfo]:
    """Lists one backend's devices. For `auto` it lists every GPU once, CUDA's first, or failing those the CPU."""
    if backend != "auto":
        return _backend(backend).discover()
    gpus: list[DeviceInfo] = []
    for name in _GPU_BACKENDS:
        try:
            found = [info for info in discover(name) if info.is_gpu]
        except BackendUnavailable as error:
            logger.info("not using %s: %s", name, error)
            continue
        if not found:
            logger.info("not using %s: none of its devices is a GPU", name)
        gpus += [info for info in found if not any(_same_card(info, known) for known in gpus)]
    if not gpus:
        logger.info("using the CPU, since no GPU is usable")
    return gpus or discover("cpu")


def open_device(info: DeviceInfo, cache: CompileCache) -> Device:
    return _backend(info.backend).open_device(info, cache)


def _same_card(a: DeviceInfo, b: DeviceInfo) -> bool:
    # OpenCL knows a MIG instance only by its card, whose UUID is another.
    if a.uuid and b.uuid and nvml.is_mig(a.uuid) == nvml.is_mig(b.uuid):
        return a.uuid == b.uuid
    if a.pci_address and b.pci_address:
        return a.pci_address == b.pci_address
    return a.name == b.name


def _backend(name: str) -> _Backend:
    if name not in BACKENDS:
        raise BackendUnavailable(f"there is no backend {name!r}; choose auto, {', '.join(BACKENDS)}")
    try:
        return cast(_Backend, import_module(f"proofmill_kernels.devices.{name}"))
    except ModuleNotFoundError as error:
        cure = "run `make cuda` in Proofmill's source" if name == "cuda" else f"install Proofmill's `{name}` extra"
        raise BackendUnavailable(f"the Python package {error.name} is missing; {cure}") from error
    except ImportError as error:
        raise BackendUnavailable(f"a library does not load ({error}); install the card's driver") from error
