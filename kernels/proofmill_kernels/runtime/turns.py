"""Who may queue work on the device, and what share of its time each job has had."""

import threading
import time
from collections import deque
from collections.abc import Callable

from proofmill_kernels.runtime.job import POLL_SECONDS, Job

_EXPRESS_TURNS = 2


class Turns:
    """A few jobs at a time, first come first served. Short ones have a line of their own, and a few more turns."""

    def __init__(self, count: int) -> None:
        self.busy_seconds = 0.0
        self._count = count
        self._holders: list[Job] = []
        self._line: deque[object] = deque()
        self._express_line: deque[object] = deque()
        self._settled = time.monotonic()
        self._changed = threading.Condition()

    def take(self, job: Job, is_short: Callable[[], bool]) -> None:
        place = object()
        with self._changed:
            is_express = (bool(self._line) or len(self._holders) >= self._count) and is_short()
            line = self._express_line if is_express else self._line
            line.append(place)
            try:
                while line[0] is not place or len(self._holders) >= self._count + is_express * _EXPRESS_TURNS:
                    self._changed.wait(POLL_SECONDS)
                    job.check()
                self._settle()
                self._holders.append(job)
            finally:
                line.remove(place)
                if line:
                    self._changed.notify_all()

    def give_back(self, job: Job) -> None:
        with self._changed:
            self._settle()
            self._holders.remove(job)
            self._changed.notify_all()

    def holders(self) -> list[Job]:
        return list(self._holders)

    def wait_until_idle(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._holders and not self._line, timeout)

    def _settle(self) -> None:
        elapsed, self._settled = time.monotonic() - self._settled, time.monotonic()
        self.busy_seconds += elapsed * bool(self._holders)
        for job in self._holders:
            job.device_seconds += elapsed / len(self._holders)
