"""An input in host memory."""

import time

from proofmill_kernels.devices import HostArray
from proofmill_kernels.runtime.job import POLL_SECONDS, Job


class HostBytes:
    """Bytes that are all there. A subclass may stand for bytes that are still arriving, from the front."""

    def __init__(self, array: HostArray) -> None:
        self.array = array

    def wait(self, nbytes: int, timeout: float) -> int:
        """Waits up to `timeout` seconds for the first `nbytes`, and returns how many are there."""
        return self.array.nbytes

    def require(self, nbytes: int, job: Job) -> None:
        """Waits for the first `nbytes` for as long as the job is wanted."""
        job.check()
        started = job.last_checked
        while self.wait(nbytes, POLL_SECONDS) < nbytes:
            job.check()
        job.transfer_seconds += time.monotonic() - started
