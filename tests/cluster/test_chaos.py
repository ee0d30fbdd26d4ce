"""A thousand checked calls over two schedulers and MinIO, while their processes come and go."""

import signal
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest

import proofmill
from proofmill_server.cli.known_msm import KnownMsm
from tests.circuits import DEMO
from tests.processes import await_ready, free_address, stop
from tests.support import eventually, known_points, reference_msm, refused

pytestmark = pytest.mark.integration

G1, P, CALLS = "bn254.g1", 2**31 - 2**27 + 1, 1000
POINTS, LOGARITHMS = known_points(G1, 33)


class Work:
    """Each method makes one call with fresh input, and checks the result."""

    def __init__(self, mill):
        self.large = KnownMsm(mill, G1, 1 << 15, seed=0)
        self.large.draw("uniform")
        with self.large.points() as points:
            self.large_bases = mill.group(G1).upload(points)
        self.bases, self.key = mill.group(G1).upload(POINTS), mill.groth16.upload(DEMO / "factors.zkey")

    def one_product(self, mill, rng):
        a, b = rng.randrange(P), rng.randrange(P)
        assert mill.field("babybear").mul(a, b).to_int() == a * b % P

    def streamed_both_ways(self, mill, rng):
        values = np.random.default_rng(rng.getrandbits(32)).integers(0, P, 1_500_000, np.uint64)
        assert np.array_equal(mill.field("babybear").square(values).to_numpy()[:, 0], values * values % P)

    def small_msm(self, mill, rng):
        scalars = [rng.getrandbits(256) for _ in POINTS]
        assert mill.group(G1).msm(self.bases, scalars).xy == reference_msm(G1, LOGARITHMS, scalars)

    def large_msm(self, mill, rng):
        assert mill.group(G1).msm(self.large_bases, self.large.scalars) == self.large.expected

    def streamed_batch(self, mill, rng):
        assert mill.group(G1).msm_batch(self.large_bases, [self.large.scalars] * 5) == [self.large.expected] * 5

    def proof(self, mill, rng):
        assert mill.groth16.verify(self.key, mill.groth16.prove(self.key, DEMO / "factors.wtns"))

    def upload(self, mill, rng):
        count = rng.randrange(1, 33)
        assert len(mill.group(G1).upload(POINTS[:count], encoding="le", name=f"first-{count}")) == count

    def any(self, mill, number):
        rng, small = Random(number), [self.one_product, self.small_msm, self.proof, self.upload]
        large = [self.streamed_both_ways, self.large_msm, self.streamed_batch]
        rng.choices([*small, *large], [35, 30, 12, 5, 12, 4, 2])[0](mill, rng)


def test_no_wrong_result_and_no_failed_call(processes, minio):
    addresses = [free_address() for _ in range(4)]

    def worker(number, wait=False):
        cache = processes.directory / f"cache-{len(processes._logs)}"
        return processes.proofmill("worker", addresses[number], store="s3://keys/prod", store_cache=cache, wait=wait)

    def scheduler(address=None, frontends=0):
        settings = {"worker_addresses": ",".join(addresses), "worker_timeout_seconds": 4, "frontends": frontends}
        return processes.proofmill("scheduler", address, **settings)

    workers, schedulers = [worker(0), worker(1), worker(2)], [scheduler(frontends=2), scheduler()]
    mills = [processes.client(each, timeout=300, retry_seconds=300) for each in schedulers]
    for mill in mills:
        await_ready(mill, 3)
    work = Work(mills[0])
    doomed = processes.client(schedulers[0], device=f"{addresses[0]}/cpu:0").field("babybear").upload([1])
    assert mills[1].field("babybear").neg(doomed).to_int() == P - 1

    def kill_and_restart(number):
        workers[number].kill()
        workers[number].wait()
        workers[number] = worker(number)

    def restart_scheduler():
        schedulers[1].kill()
        schedulers[1].wait()
        schedulers[1] = scheduler(schedulers[1].address)

    upsets = {
        60: lambda: kill_and_restart(0),
        160: lambda: workers[1].send_signal(signal.SIGSTOP),
        260: lambda: workers.append(worker(3)),
        360: restart_scheduler,
        460: lambda: workers[1].send_signal(signal.SIGCONT),
        560: lambda: kill_and_restart(2),
        640: lambda: workers[3].send_signal(signal.SIGTERM),
        720: lambda: [kill_and_restart(number) for number in (0, 1, 2)],
        860: lambda: workers[0].send_signal(signal.SIGSTOP),
    }
    with ThreadPoolExecutor(8) as threads:
        calls = []
        for number in range(CALLS):
            eventually(lambda: sum(not call.done() for call in calls) < 12, 300)
            upsets.get(number, lambda: None)()
            calls.append(threads.submit(work.any, mills[number % 2], number))
    assert [call.exception() for call in calls if call.exception()] == []
    for mill in mills:
        with refused("HANDLE_LOST", kind=proofmill.NotFound, saying="is gone"):
            mill.field("babybear").neg(doomed)

    for process in schedulers:
        stop(process)
    for process in workers:
        process.kill()
        process.wait()
    worker(2)
    mill = processes.client(scheduler(), timeout=120)
    for check in (work.small_msm, work.large_msm, work.proof):
        check(mill, Random(0))
