"""Who may queue work on the device."""

import threading
from collections import deque

from proofmill_kernels.runtime.job import POLL_SECONDS, Job


class Turns:
    """A few jobs at a time, first come first served. More than one, so that a short job can pass a long one."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken = 0
        self._line: deque[object] = deque()
        self._changed = threading.Condition()

    def take(self, job: Job) -> None:
        place = object()
        with self._changed:
            self._line.append(place)
            try:
                while self._line[0] is not place or self._taken == self._count:
                    self._changed.wait(POLL_SECONDS)
                    job.check()
                self._taken += 1
            finally:
                self._line.remove(place)
                if self._line:
                    self._changed.notify_all()

    def give_back(self) -> None:
        with self._changed:
            self._taken -= 1
            self._changed.notify_all()

    def wait_until_idle(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._taken and not self._line, timeout)
