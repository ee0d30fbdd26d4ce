"""Services whose calls are taken by several processes. Each client has connections of its own, dealt at random."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import proofmill
from tests.cluster.faults.sitecustomize import FAULT, HANG
from tests.cluster.test_faults import INLINE, STREAMED, P, paused_call, power_of_two, repeating, restarts
from tests.cluster.test_stopping import wait_for_an_operand
from tests.processes import await_ready, free_address, frontends_of, is_listening, scrape, stop, workers_of
from tests.support import eventually, refused

pytestmark = pytest.mark.integration

CLIENTS = 24
"""With so many, it is one chance in eight million that one of two frontends has none."""
ROLES = ["serve", "worker"]


def clients(processes, service, **options):
    return [processes.client(service, **options) for _ in range(CLIENTS)]


def sample(address, name, **labels):
    samples = [each for family in text_string_to_metric_families(scrape(address)) for each in family.samples]
    (value,) = [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
    return value


def products(address):
    return sample(address, "proofmill_calls_total", method="FieldOps/Compute", code="OK")


@pytest.mark.parametrize("role", ROLES)
def test_all_frontends_take_calls_and_their_counts_outlive_them(processes, role):
    service = processes.proofmill(role, frontends=2, metrics=(metrics := free_address()), log_format="json")
    mills, frontends = clients(processes, service), frontends_of(service.pid)
    for mill in mills:
        assert power_of_two(mill, 5).device == "cpu:0"
    lines = [json.loads(line) for line in processes.log(service).splitlines()]
    assert {line["pid"] for line in lines if line["message"] == "call"} == set(frontends)
    assert products(metrics) == CLIENTS

    with repeating(lambda: power_of_two(mills[0], 5, STREAMED), callers=2):
        for pid in frontends:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: len(set(frontends_of(service.pid)) - set(frontends)) == 2)
        for mill in mills:
            power_of_two(mill, 5)
    assert products(metrics) > 2 * CLIENTS
    assert sample(metrics, "proofmill_call_duration_seconds_count", method="FieldOps/Compute") >= products(metrics)
    stop(service)


@pytest.mark.parametrize("role", ROLES)
def test_any_frontend_reaches_vectors_and_shared_memory(processes, role):
    service = processes.proofmill(role, frontends=2, health=(health := free_address()))
    for number, mill in enumerate(clients(processes, service)[:8]):
        array, field = mill.shared_array(4, np.uint32), mill.field("babybear")
        array[:] = number
        assert mill.is_shared(array)
        assert field.sum(field.upload(array)).to_int() == 4 * number
        assert field.neg(np.ones(STREAMED, np.uint32)).to_numpy()[-1] == P - 1
    with refused("DEVICE_NOT_FOUND", kind=proofmill.NotFound):
        power_of_two(processes.client(service, device="cuda:7"), 5)
    with grpc.insecure_channel(health) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize("role", ROLES)
def test_a_tenants_limits_hold_across_frontends(processes, faults, role):
    tokens = json.dumps({"a": {"compute": ["a" * 32], "max_calls": 1}, "b": {"compute": ["b" * 32]}})
    service = processes.proofmill(role, frontends=2, tokens=tokens)
    first, *others = clients(processes, service, token="a" * 32, retry_seconds=0)
    with paused_call(first, faults):
        for mill in others:
            with refused("TENANT_BUSY", kind=proofmill.ResourceExhausted):
                power_of_two(mill, 5)
    with refused("COMPUTE_ONLY", kind=proofmill.PermissionDenied):
        first.artifacts.delete("anything")
    with refused("TOKEN_UNKNOWN", kind=proofmill.Unauthenticated):
        power_of_two(processes.client(service, token="c" * 32), 5)
    vector = first.field("babybear").upload([1])
    with refused("HANDLE_NOT_FOUND", kind=proofmill.NotFound):
        processes.client(service, token="b" * 32).field("babybear").neg(vector)


def test_the_queue_is_one_for_status_metrics_and_limits(processes, faults):
    settings = {"frontends": 2, "max_calls": 1, "max_queued_calls": CLIENTS, "metrics": (metrics := free_address())}
    service = processes.proofmill("serve", **settings)
    first, *others = clients(processes, service, retry_seconds=0)
    with ThreadPoolExecutor(CLIENTS) as threads:
        with paused_call(first, faults):
            calls = [threads.submit(power_of_two, mill, 5) for mill in others]
            eventually(lambda: first.status().waiting_calls == len(others))
            assert len(first.status().waiting) == sample(metrics, "proofmill_waiting_calls") == len(others)
            with refused("OVERLOADED", kind=proofmill.ResourceExhausted):
                power_of_two(first, 5)
        assert [call.exception() for call in calls] == [None] * len(others)
    assert 'retries_total{reason="OVERLOADED"}' not in scrape(metrics)


def test_a_killed_frontend_gives_back_its_places(processes):
    service = processes.proofmill("serve", frontends=2, max_calls=1, max_queued_calls=1)
    call = wait_for_an_operand(processes, service, processes.client(service))
    for pid in (killed := frontends_of(service.pid)):
        os.kill(pid, signal.SIGKILL)
    assert call.code() == grpc.StatusCode.UNAVAILABLE
    eventually(lambda: len(set(frontends_of(service.pid)) - set(killed)) == 2 and is_listening(service.address), 120)
    for mill in clients(processes, service):
        power_of_two(mill, 5)


@pytest.mark.parametrize("poison", [FAULT, HANG])
def test_every_frontend_follows_a_worker_that_is_replaced(processes, faults, poison):
    service = processes.proofmill("serve", frontends=2, hang_seconds=2, metrics=(metrics := free_address()))
    mills = clients(processes, service)
    os.kill(*workers_of(service.pid), signal.SIGKILL)
    for mill in mills:
        power_of_two(mill, 5, STREAMED if mill is mills[0] else INLINE)
    faults(5)
    with refused("INPUT_FAULTS_DEVICE", kind=proofmill.Internal):
        power_of_two(mills[0], poison)
    assert faults() == 3
    eventually(lambda: {restarts(mill) for mill in mills} == {3})
    await_ready(mills[0], 1)
    eventually(lambda: sample(metrics, "proofmill_worker_restarts_total") == 3)
    assert processes.log(service).count("has joined") == 4


def test_a_scheduler_reaches_a_worker_through_its_frontends(processes, faults):
    worker = processes.proofmill("worker", frontends=2)
    mill = processes.client(processes.proofmill("scheduler", frontends=2, worker_addresses=worker.address))
    assert power_of_two(mill, 5, STREAMED).device == f"{worker.address}/cpu:0"
    frontends = frontends_of(worker.pid)
    faults(1)
    with pytest.raises(proofmill.DeadlineExceeded):
        mill.field("babybear").pow([2], FAULT, timeout=5)
    assert worker.wait(60) != 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in frontends)


@pytest.mark.parametrize("second", [0, 2])
def test_a_second_service_cannot_share_the_port(processes, second):
    first = processes.proofmill("serve", frontends=2)
    late = processes.proofmill("serve", first.address, frontends=second, wait=False)
    assert late.wait(60) != 0
    assert "address already in use" in processes.log(late)


def test_a_frontend_that_cannot_listen_stops_the_service(processes):
    taken = processes.proofmill("worker").address
    service = processes.proofmill("serve", frontends=2, health=taken, wait=False)
    assert service.wait(60) != 0
    assert f"cannot listen on {taken}" in processes.log(service)
