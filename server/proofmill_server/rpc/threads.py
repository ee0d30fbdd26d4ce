"""The thread pool on which gRPC runs calls, and a worker its batches."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

_IDLE_SECONDS = 30

_Work = tuple[Future[Any], Callable[[], Any]]


class CallThreads(Executor):
    """A thread pool that reuses the most recently idle thread, and ends threads that stay idle.

    ThreadPoolExecutor loses count of its idle threads from Python 3.12 on, and grows to its limit under any load.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._count = 0
        self._idle: list[SimpleQueue[_Work]] = []
        self._backlog: deque[_Work] = deque()
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        work: _Work = Future(), partial(function, *args, **kwargs)
        with self._lock:
            if self._idle:
                self._idle.pop().put(work)
            elif self._count < self._limit:
                (inbox := SimpleQueue[_Work]()).put(work)
                threading.Thread(target=self._serve, args=[inbox], name="call", daemon=True).start()
                self._count += 1
            else:
                self._backlog.append(work)
        return work[0]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._changed.wait_for(lambda: not wait or len(self._idle) == self._count)

    def _serve(self, inbox: SimpleQueue[_Work]) -> None:
        while True:
            try:
                _run(*inbox.get(timeout=_IDLE_SECONDS))
            except Empty:
                with self._lock:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        self._count -= 1
                        return
                continue
            with self._lock:
                if self._backlog:
                    inbox.put(self._backlog.popleft())
                else:
                    self._idle.append(inbox)
                    self._changed.notify_all()


def _run(future: Future[Any], function: Callable[[], Any]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:
        future.set_exception(error)
