"""The Device protocol and its three backends. A backend's libraries are imported only when it is asked for."""

from proofmill_kernels.devices.discovery import BACKENDS, discover, open_device
from proofmill_kernels.devices.protocol import Buffer, Device, DeviceInfo, Event, HostArray, Kernel, Stream, Traits

__all__ = [
    "BACKENDS",
    "Buffer",
    "Device",
    "DeviceInfo",
    "Event",
    "HostArray",
    "Kernel",
    "Stream",
    "Traits",
    "discover",
    "open_device",
]
