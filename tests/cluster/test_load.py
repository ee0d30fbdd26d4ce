"""More calls than the service can take, and very many calls."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import proofmill
from proofmill_server.cli.known_msm import KnownMsm
from tests.processes import await_ready, free_address, frontends_of, resident_bytes, workers_of
from tests.support import eventually, refused, reserved, start

pytestmark = pytest.mark.integration

ONES = np.tile(np.array([1] + [0] * 11, np.uint32), (40_000, 1))  # 1.9 MB
LONG_EXPONENT = 2**380 - 1


def processes_of(service):
    return [service.pid, *workers_of(service.pid), *frontends_of(service.pid)]


def test_with_no_worker_calls_wait_and_show_as_demand(processes):
    address = free_address()
    mill = processes.client(processes.proofmill("scheduler", worker_addresses=address))
    with pytest.raises(proofmill.DeadlineExceeded):
        mill.field("babybear").mul(6, 7, timeout=0.5)
    with ThreadPoolExecutor(3) as threads:
        calls = [threads.submit(mill.field("babybear").sum, np.ones(count, np.uint32)) for count in (1, 9, 1 << 20)]
        eventually(lambda: mill.status().waiting_calls == 3)
        assert [(worker.device.id, worker.state) for worker in mill.status().workers] == [(address, "down")]
        processes.proofmill("worker", address)
        assert [call.result().to_int() for call in calls] == [1, 9, 1 << 20]


@pytest.mark.parametrize("limit", [{"max_queued_calls": 2}, {"max_queued_bytes": "4MiB"}])
def test_a_full_queue_refuses_with_a_delay_that_the_client_honours(processes, limit, monkeypatch):
    monkeypatch.setattr("proofmill._transport.call.INLINE_BYTES", ONES.nbytes)  # a buffer's bytes are not queued
    scheduler = processes.proofmill("scheduler", worker_addresses=(address := free_address()), **limit)
    mill, hasty = processes.client(scheduler, retry_seconds=300), processes.client(scheduler, retry_seconds=0)
    with ThreadPoolExecutor(3) as threads:
        calls = [threads.submit(mill.field("bls12-381.fq").sum, ONES) for _ in range(3)]
        eventually(lambda: mill.status().waiting_calls == 2)
        with refused("OVERLOADED", kind=proofmill.ResourceExhausted) as caught:
            hasty.field("bls12-381.fq").sum(ONES)
        assert caught.value.retry_after >= 0.05
        processes.proofmill("worker", address)
        assert [call.result().to_int() for call in calls] == [len(ONES)] * 3


def test_a_small_call_passes_long_ones():
    with proofmill.local("cpu", workers=1) as mill, ThreadPoolExecutor(6) as threads:
        field = mill.field("bls12-381.fq")
        with field.pad([1], 1 << 21, keep=True) as vector:
            long_calls = [threads.submit(field.pow, vector, LONG_EXPONENT, timeout=200) for _ in range(6)]
            eventually(lambda: mill.status().workers[0].calls == 6)
            assert field.mul(6, 7).to_int() == 42
            assert not any(call.done() for call in long_calls)
            mill.close()


@pytest.mark.usefixtures("_either_layout")
def test_a_flood_is_refused_in_bounded_memory_while_health_answers(processes):
    """Eight calls fit, and eighty callers never pause. Refusals and health checks end while the eight still run."""
    service = processes.proofmill("serve", max_calls=4, max_queued_calls=8)
    mill, pids = processes.client(service, retry_seconds=0), processes_of(service)
    mill.field("bls12-381.fq").pow(ONES, 3)
    before, outcomes, done = sum(map(resident_bytes, pids)), Counter(), threading.Event()

    def flood():
        while not done.is_set():
            try:
                assert np.array_equal(mill.field("bls12-381.fq").pow(ONES, LONG_EXPONENT).to_numpy(), ONES)
                outcomes["served"] += 1
            except proofmill.ResourceExhausted:
                outcomes["refused"] += 1

    with ThreadPoolExecutor(80) as threads, grpc.insecure_channel(service.address) as channel:
        callers, peak = [threads.submit(flood) for _ in range(80)], 0
        try:
            while (outcomes["served"] < 8 or outcomes["refused"] < 80) and not any(caller.done() for caller in callers):
                answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=30)
                assert answer.status == health_pb2.HealthCheckResponse.SERVING
                peak = max(peak, sum(map(resident_bytes, pids)))
                time.sleep(0.1)
        finally:
            done.set()
    assert not any(caller.exception() for caller in callers)
    assert outcomes["refused"] > outcomes["served"]
    assert peak - before < 400 << 20


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_memory_stays_flat_over_ten_thousand_calls(processes, backend):
    start(backend).close()
    service = processes.proofmill("serve", backend=backend, workers=2, frontends=2)
    await_ready(mill := processes.client(service), 2)
    pids, field, large = processes_of(service), mill.field("babybear"), np.ones(1 << 20, np.uint32)
    msm = KnownMsm(mill, "bn254.g1", 16, seed=0)
    msm.draw("uniform")
    bases = msm.group.upload(msm.points().download())

    def call(number):
        if number % 100 == 0:
            assert field.neg(large).to_numpy()[-1] == field.modulus - 1
        elif number % 10 == 0:
            assert msm.group.msm(bases, msm.scalars) == msm.expected
        elif number % 10 == 1:
            field.upload([number]).release()
        elif number % 10 == 2:
            with refused("VALUE_OUT_OF_RANGE", index=0):
                field.neg(field.modulus)
        else:
            assert field.add(number, 1).to_int() == number + 1

    def footprint_after(calls):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(call, range(calls)))
        handles = sum(len(os.listdir(f"/proc/{pid}/{kind}")) for pid in pids for kind in ("fd", "task"))  # noqa: PTH208
        return sum(map(resident_bytes, pids)), handles, reserved(mill), mill.devices()[0].memory_used_bytes or 0

    (memory, handles, on_devices, on_card), later = footprint_after(2000), footprint_after(10_000)
    assert later[0] - memory < 48 << 20
    assert later[1] - handles < 24
    assert later[2] == on_devices
    assert later[3] - on_card < 48 << 20
