"""Jobs through the death of their scheduler and of their worker, in a directory and in S3."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import proofmill
from tests.circuits import DEMO
from tests.processes import await_ready, stop, witness_processes_of, workers_of
from tests.support import eventually, refused

pytestmark = pytest.mark.integration

INPUTS = {"factors": [3, 5]}


class Held:
    """A job that cannot go on, since the witness processes that would serve it are stopped."""

    def __init__(self, mill, worker_pids):
        self.key, circuit = mill.groth16.upload(DEMO / "factors.zkey"), mill.circom.upload(DEMO / "factors.wasm")
        self.call = mill.groth16.full_prove, self.key, circuit, INPUTS
        mill.groth16.full_prove(*self.call[1:])
        self._stopped = [pid for worker in worker_pids for pid in witness_processes_of(worker)]
        self.signal(signal.SIGSTOP)
        self.job = mill.jobs.submit(*self.call, idempotency_key="held")
        eventually(lambda: mill.jobs.get(self.job).state == "running")

    def signal(self, number):
        for pid in self._stopped:
            os.kill(pid, number)


@pytest.mark.parametrize("store", ["directory", "s3"])
def test_a_job_outlives_its_scheduler_and_is_submitted_again_if_its_worker_is_killed(processes, request, store):
    settings = {"worker_timeout_seconds": 4}
    if store == "s3":
        request.getfixturevalue("minio")
        settings |= {"store": "s3://keys/jobs", "store_cache": processes.directory / "cache"}
    owner, other = (processes.proofmill("worker", **settings) for _ in range(2))
    first, second = (processes.proofmill("scheduler", worker_addresses=each.address) for each in (owner, other))
    await_ready(elsewhere := processes.client(second), 1)

    held = Held(processes.client(first), [owner.pid])
    first.kill()
    with pytest.raises(proofmill.DeadlineExceeded):
        elsewhere.jobs.wait(held.job.name, timeout=6)  # which is longer than a lease
    job = elsewhere.jobs.submit(elsewhere.groth16.full_prove, *held.call[1:], idempotency_key="held")
    assert (job.name, job.state) == (held.job.name, "running")
    held.signal(signal.SIGCONT)
    assert elsewhere.jobs.result(job.name).public_signals == (15,)
    assert "groth16.full_prove" not in elsewhere.devices()[0].operations
    elsewhere.jobs.delete(job)

    held = Held(direct := processes.client(owner), [owner.pid])
    assert elsewhere.jobs.cancel(held.job).state == "cancelled"
    eventually(lambda: not direct.status().workers[0].running)
    elsewhere.jobs.delete(held.job)

    held = Held(direct, [owner.pid])
    job = elsewhere.jobs.submit(elsewhere.groth16.full_prove, *held.call[1:], idempotency_key="held")
    owner.kill()
    held.signal(signal.SIGKILL)
    with refused("JOB_LOST", kind=proofmill.Unavailable, saying="submit it again"):
        elsewhere.jobs.result(job.name)
    assert elsewhere.groth16.verify(held.key, elsewhere.jobs.result(job))


@pytest.mark.usefixtures("_either_layout")
def test_under_serve_a_waiting_client_rides_out_a_killed_worker_and_a_stop_finishes_jobs(processes):
    service = processes.proofmill("serve", worker_timeout_seconds=4)
    held = Held(mill := processes.client(service), workers := workers_of(service.pid))
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(mill.jobs.result, held.job)
        os.kill(workers[0], signal.SIGKILL)
        held.signal(signal.SIGKILL)
        assert waiting.result().public_signals == (15,)
    mill.jobs.delete(held.job)

    held = Held(mill, workers_of(service.pid))
    mill.status()  # by which the scheduler has a report of the job
    mill.close()
    service.terminate()
    with pytest.raises(Exception, match="timed out"):
        service.wait(2)
    held.signal(signal.SIGCONT)
    stop(service)
    assert processes.client(processes.proofmill("worker")).jobs.result(held.job.name).public_signals == (15,)
