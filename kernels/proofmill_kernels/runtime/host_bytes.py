"""An input in host memory."""

from proofmill_kernels.devices import HostArray


class HostBytes:
    """Bytes that are all there. A subclass may stand for bytes that are still arriving, from the front."""

    def __init__(self, array: HostArray) -> None:
        self.array = array

    def wait(self, nbytes: int, timeout: float) -> int:
        """Waits up to `timeout` seconds for the first `nbytes`, and returns how many are there."""
        return self.array.nbytes
