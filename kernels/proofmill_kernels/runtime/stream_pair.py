"""The streams on which one plan queues its work."""

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import Buffer, Device

MAX_ERROR_FLAGS = 8192
NO_ERROR = 0xFFFFFFFF


class StreamPair:
    """A compute stream and an upload stream for one plan. With two, copies overlap kernels.

    It also owns the error flags, which are words of device memory in which kernels report bad input. They are all
    NO_ERROR between plans, so a plan whose input is good spends no launch on clearing them.
    """

    def __init__(self, device: Device) -> None:
        self.stream = device.create_stream()
        self.upload_stream = device.create_stream()
        self._error_flags = Buffer(device.allocate(4 * MAX_ERROR_FLAGS), 0, 4 * MAX_ERROR_FLAGS)
        self._device = device
        self._handed_out = 0
        self._maybe_flawed = True

    def error_flag(self) -> Buffer:
        """Hands out the next error flag, which is clear."""
        if self._maybe_flawed and not self._handed_out:
            self.stream.fill(self._error_flags, NO_ERROR)
        self._maybe_flawed = True
        self._handed_out += 1
        return self._error_flags.view(4 * (self._handed_out - 1), 4)

    def read_error_flags(self) -> NDArray[np.uint32]:
        """Waits for the compute stream, and returns the flags that were handed out."""
        words = np.empty(self._handed_out, np.uint32)
        self.stream.synchronize()
        if self._handed_out:
            self.stream.download(words.view(np.uint8), self._error_flags.view(0, words.nbytes))
            self.stream.synchronize()
        return words

    def finish(self, *, clean: bool) -> None:
        """Waits for everything that was queued. `clean` says that no error flag was written."""
        if self._handed_out:
            self._maybe_flawed = not clean
        self._handed_out = 0
        self.drain()

    def drain(self) -> None:
        self.upload_stream.synchronize()
        self.stream.synchronize()

    def close(self) -> None:
        self._device.free(self._error_flags.memory)
