"""The benchmark of a scheduler under overload."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

import proofmill
from benchmarks.timing import Row, median_ms
from proofmill_server.cli.known_msm import KnownMsm

_LOAD_SECONDS = 8


def overload() -> Iterator[Row]:
    """Offers MSMs on resident vectors at ten times the rate that the card serves, from callers that never retry."""
    with (
        proofmill.local("cuda", listen="127.0.0.1:0", workers=1, max_queued_calls=32) as service,
        proofmill.Client(service.address, retry_seconds=0) as mill,
        ThreadPoolExecutor(64) as callers,
    ):
        msm = KnownMsm(mill, "bn254.g1", 1 << 24, seed=0)
        msm.draw("uniform")
        bases, scalars = msm.points(), mill.field("bn254.fr").upload(msm.scalars)
        each = median_ms(lambda: msm.group.msm(bases, scalars), lambda point: point == msm.expected, 3) / 1e3
        refusals: list[float] = []

        def call() -> bool:
            started = time.perf_counter()
            try:
                return msm.group.msm(bases, scalars) == msm.expected
            except proofmill.ResourceExhausted:
                refusals.append(1e3 * (time.perf_counter() - started))
                return True

        calls: list[Future[bool]] = []
        started = time.perf_counter()
        while (elapsed := time.perf_counter() - started) < _LOAD_SECONDS:
            calls += [callers.submit(call) for _ in range(int(10 * elapsed / each) - len(calls))]
            time.sleep(each / 20)
        if not all(call.result() for call in calls):
            raise AssertionError("a timed run gave a wrong result")
        median, slowest = np.percentile(refusals, [50, 99]).tolist()
        yield {"offered": len(calls), "refused": len(refusals), "median": median, "percentile_99": slowest}
