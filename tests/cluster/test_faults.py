"""Workers that die, hang and fault."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import proofmill
from tests.circuits import DEMO
from tests.cluster.faults.sitecustomize import FAULT, HANG, ILLEGAL_ACCESS, PAUSE
from tests.processes import await_ready, free_address, frontends_of, is_listening, is_running, scrape, workers_of
from tests.support import eventually, refused, reserved, start

P = 2**31 - 2**27 + 1
INLINE, STREAMED = 3, 1 << 20


def power_of_two(mill, exponent, count=INLINE):
    result = mill.field("babybear").pow(np.full(count, 2, np.uint32), exponent)
    assert (result.to_numpy() == pow(2, exponent, P)).all()
    return result.execution


def restarts(mill):
    return sum(worker.restarts for worker in mill.status().workers)


@contextmanager
def repeating(work, callers=1):
    """Keeps the service busy for the whole block, however fast it is. The list has every result afterwards."""
    done, results = threading.Event(), []

    def repeat():
        while not (results and done.is_set()):
            results.append(work())

    with ThreadPoolExecutor(callers) as threads:
        calls = [threads.submit(repeat) for _ in range(callers)]
        try:
            yield results
        finally:
            done.set()
    assert [call.exception() for call in calls] == [None] * callers


def test_a_killed_worker_is_started_again_and_its_vectors_are_lost():
    with proofmill.local("cpu", workers=1) as mill:
        field, array = mill.field("babybear"), mill.shared_array(4, np.uint32)
        vector, array[:] = field.upload([1, 2]), 3
        os.kill(*workers_of(mill.pid), signal.SIGKILL)
        assert field.sum(array).to_int() == 12
        with refused("HANDLE_LOST", kind=proofmill.HandleLost, saying="worker that held .* is gone"):
            field.neg(vector)
        vector.release()
        assert restarts(mill) == 1


@pytest.mark.integration
@pytest.mark.parametrize("count", [INLINE, STREAMED])
def test_a_fault_is_survived_once_and_not_twice(faults, count):
    with proofmill.local("cpu", workers=3) as mill:
        faults(1)
        power_of_two(mill, FAULT, count)
        eventually(lambda: restarts(mill) == 1)
        faults(5)
        with refused("INPUT_FAULTS_DEVICE", kind=proofmill.Internal, saying="two workers"):
            power_of_two(mill, FAULT, count)
        assert faults() == 3
        power_of_two(mill, 5, count)


@pytest.mark.integration
def test_bystanders_of_a_faulting_input_are_not_blamed(faults):
    with proofmill.local("cpu", workers=1) as mill, repeating(lambda: power_of_two(mill, P - 2, 1 << 18), callers=6):
        faults(9)
        eventually(lambda: mill.status().workers[0].calls > 2)
        with refused("INPUT_FAULTS_DEVICE", kind=proofmill.Internal):
            power_of_two(mill, FAULT)


@pytest.mark.integration
def test_lost_workers_do_not_count_against_an_input(faults):
    with proofmill.local("cpu", workers=1) as mill, ThreadPoolExecutor(1) as thread:
        faults(3)
        call = thread.submit(power_of_two, mill, HANG)
        for left in (2, 1, 0):
            eventually(lambda left=left: faults() == left)
            os.kill(*workers_of(mill.pid), signal.SIGKILL)
        assert call.result().queue_seconds > 0.1


@pytest.mark.integration
def test_a_hung_kernel_and_a_stopped_process(faults):
    with proofmill.local("cpu", workers=1, hang_seconds=2, worker_timeout_seconds=3) as mill:
        faults(1)
        power_of_two(mill, HANG)
        os.kill(stopped := workers_of(mill.pid)[0], signal.SIGSTOP)
        power_of_two(mill, 5, STREAMED)
        assert (restarts(mill), is_running(stopped)) == (2, False)


@pytest.mark.integration
def test_a_result_that_overwrites_its_operand_is_never_computed_twice(faults):
    with proofmill.local("cpu", workers=1) as mill:
        array = mill.shared_array(4, np.uint32)
        faults(1)
        with refused("DEVICE_FAULT", kind=proofmill.Unavailable):
            mill.field("babybear").pow(array, FAULT, out=array)
        faults(1)
        await_ready(mill, 1)
        array = mill.shared_array(4, np.uint32)
        mill.field("babybear").pow([1] * 4, FAULT, out=array)
        assert array.tolist() == [1] * 4


@pytest.mark.integration
def test_the_cpu_stands_in_and_says_so():
    with start("opencl", fallback="cpu") as mill:
        assert [worker.state for worker in mill.status().workers] == ["ready", "standby"]
        assert not power_of_two(mill, 5).fallback
        os.kill(workers_of(mill.pid)[0], signal.SIGKILL)
        execution = power_of_two(mill, 5)
        assert (execution.fallback, execution.device) == (True, "fallback")
        eventually(lambda: not power_of_two(mill, 5).fallback)


@pytest.mark.integration
def test_a_worker_that_cannot_start_is_tried_ever_less_often(processes):
    service = processes.proofmill("serve", backend="cuda", fallback="cpu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert power_of_two(processes.client(service), 5).fallback
    eventually(lambda: processes.log(service).count("cuda:0 cannot start") == 6, 60)
    time.sleep(2)
    assert processes.log(service).count("cuda:0 cannot start") == 6


@pytest.mark.integration
@pytest.mark.usefixtures("_either_layout")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_serve_leaves_nothing_behind(processes, tmp_path_factory, ending):
    scratch = tmp_path_factory.mktemp("t")
    service = processes.proofmill("serve", workers=2, env={"TMPDIR": scratch})
    power_of_two(mill := processes.client(service), 5, STREAMED)
    array, workers, frontends = mill.shared_array(9, "u1"), workers_of(service.pid), frontends_of(service.pid)
    os.kill(workers[0], signal.SIGSTOP)
    service.send_signal(ending)
    assert service.wait(60) == (-9 if ending == signal.SIGKILL else 0)
    eventually(lambda: not any(map(is_running, workers + frontends)))
    assert (len(workers), list(scratch.iterdir())) == (2, [])
    eventually(lambda: not mill.is_shared(array))  # a process shows as ended before its last thread closes its sockets


@contextmanager
def paused_call(mill, faults):
    """A call that is on its device for the whole block, and must then succeed."""
    with ThreadPoolExecutor(1) as thread:
        faults(1)
        call = thread.submit(power_of_two, mill, PAUSE)
        try:
            eventually(lambda: faults() == 0)
            yield
            assert not call.done()
        finally:
            faults(1)
        call.result()


@pytest.mark.integration
@pytest.mark.usefixtures("_either_layout")
def test_sigterm_lets_calls_finish(processes, faults):
    worker, other = processes.proofmill("worker"), processes.proofmill("worker")
    scheduler = processes.proofmill("scheduler", worker_addresses=f"{worker.address},{other.address}")
    await_ready(mill := processes.client(scheduler, retry_seconds=0), 2)
    there = processes.client(scheduler, device=f"{worker.address}/cpu:0", retry_seconds=0)
    vector = there.field("babybear").upload([4])
    with paused_call(there, faults):
        worker.send_signal(signal.SIGTERM)
        eventually(lambda: {worker.state for worker in mill.status().workers} == {"draining", "ready"})
        assert power_of_two(mill, 5).device == f"{other.address}/cpu:0"
        assert mill.field("babybear").neg(vector).to_int() == P - 4
        vector.release()
    assert worker.wait(60) == 0

    with paused_call(mill, faults):
        scheduler.send_signal(signal.SIGTERM)
        eventually(lambda: not is_listening(scheduler.address))
    assert scheduler.wait(60) == 0


@pytest.mark.gpu
def test_an_illegal_access_ends_with_the_caller_getting_its_result(faults):
    with start("cuda", workers=1) as mill:
        for count in (INLINE, STREAMED):
            faults(1)
            power_of_two(mill, ILLEGAL_ACCESS, count)
        assert (faults(), restarts(mill)) == (0, 2)


@pytest.mark.parametrize(
    "backend", [pytest.param("cpu", marks=pytest.mark.integration), pytest.param("cuda", marks=pytest.mark.gpu)]
)
def test_a_worker_killed_in_the_middle_of_proving(backend):
    metrics, kills = free_address(), 0
    with start(backend, workers=1, metrics=metrics) as mill:
        key = mill.groth16.upload(DEMO / "factors.zkey")
        witnesses = [DEMO / "factors.wtns"] * (2000 if backend == "cuda" else 150)
        mill.groth16.prove(key, witnesses[0])
        with repeating(lambda: mill.groth16.prove_batch(key, witnesses)) as batches:
            while 'retries_total{reason="WORKER_LOST"} 0' in scrape(metrics):  # a kill may fall between two batches
                assert kills < 5
                eventually(lambda: reserved(mill)[0] > 0)
                os.kill(*workers_of(mill.pid), signal.SIGKILL)
                kills += 1
                eventually(lambda kills=kills: restarts(mill) == kills, 120)
        for proofs in batches:
            assert mill.groth16.verify_batch(key, proofs) == [True] * len(witnesses)
        assert restarts(mill) == kills > 0
