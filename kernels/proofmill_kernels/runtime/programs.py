"""A device's programs, each compiled when it is first needed."""

import threading
from collections.abc import Mapping

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Device, Kernel


class Programs:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._loaded: dict[Unit, Mapping[str, Kernel]] = {}
        self._loading: dict[Unit, threading.Lock] = {}

    def __contains__(self, unit: Unit) -> bool:
        return unit in self._loaded

    def __getitem__(self, unit: Unit) -> Mapping[str, Kernel]:
        if (kernels := self._loaded.get(unit)) is not None:
            return kernels
        # A lock for each unit, so that a long compilation holds up only those who need it.
        with self._loading.setdefault(unit, threading.Lock()):
            if unit not in self._loaded:
                self._loaded[unit] = self._device.load(unit)
            return self._loaded[unit]

    def clear(self) -> None:
        self._loaded.clear()
