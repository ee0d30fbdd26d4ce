"""One caller's claim on the engine."""

import math
import time
from dataclasses import dataclass

from proofmill_kernels.errors import Cancelled, DeadlineExceeded

POLL_SECONDS = 0.05
"""How often a waiting job looks whether it is still wanted."""


@dataclass
class Job:
    """A deadline, a way to cancel, and the time that the caller's plans took. Any thread may cancel it."""

    deadline: float = math.inf
    """On the clock of time.monotonic."""
    background: bool = False
    """Whether the work gives way to other jobs."""
    cancelled: bool = False
    queue_seconds: float = 0.0
    compute_seconds: float = 0.0

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if time.monotonic() >= self.deadline:
            raise DeadlineExceeded("the deadline passed before the work was done; allow more time")
        if self.cancelled:
            raise Cancelled("the call was cancelled")
