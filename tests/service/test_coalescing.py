import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from proofmill_kernels.errors import Cancelled
from proofmill_kernels.runtime import Job
from proofmill_server.worker.coalescing import Coalescer
from tests.support import eventually


def test_waiting_calls_share_a_batch_and_keep_their_own_results_and_fates():
    coalescer, gate, batches, jobs = Coalescer(), threading.Event(), [], [Job() for _ in range(7)]

    def square(items, job):
        batches.append(items)
        gate.wait()
        return [1 // (item - 6) * 0 + item * item for item in items]

    with ThreadPoolExecutor(7) as threads:
        calls = []
        for i, job in enumerate(jobs):
            calls.append(threads.submit(coalescer.run, "key", [i] * (1 + i % 2), 4, square, job))
            eventually(
                lambda: len(batches) + sum(len(line.waiting) for line in coalescer._lines.values()) == len(calls)
            )
        jobs[4].cancel()
        assert isinstance(calls[4].exception(), Cancelled)
        gate.set()
    assert sorted(batches) == [[0], [1, 1], [2, 3, 3], [5, 5, 6]]
    assert [call.result() for call in calls[:4]] == [[0], [1, 1], [4], [9, 9]]
    for call in calls[5:]:
        with pytest.raises(ZeroDivisionError):
            call.result()
    assert not coalescer._lines
