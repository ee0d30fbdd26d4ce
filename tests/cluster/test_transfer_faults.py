"""Transfers by ticket while their worker is killed, stopped or flooded."""

import os
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import proofmill
from proofmill._transport import transfers
from proofmill.v1 import data_pb2
from proofmill.v1.common_pb2 import Operand, Range
from proofmill.v1.data_pb2_grpc import DataStub
from tests.cluster.test_stopping import send_sigterm
from tests.processes import free_address, is_listening, resident_bytes, workers_of
from tests.robustness.test_transfers import VALUES, round_trip
from tests.support import eventually, reserved
from tests.tickets import Holder, answer_on, metric, transferred

pytestmark = pytest.mark.integration

MIB = 1 << 20


def test_a_worker_that_is_killed_in_mid_transfer_costs_only_a_retry(processes, monkeypatch):
    metrics = free_address()
    service = processes.proofmill("serve", transfer_listen=free_address(), metrics=metrics)
    mill, killed = processes.client(service, connections=1), []

    def killing_once(kind):
        exchange = kind._exchange

        def kill_first(self, link, part):
            if part.offset and kind not in killed:
                killed.append(kind)
                os.kill(*workers_of(service.pid), signal.SIGKILL)
            exchange(self, link, part)

        monkeypatch.setattr(kind, "_exchange", kill_first)

    killing_once(transfers.Upload)
    killing_once(transfers.Download)
    round_trip(mill.field("babybear"))
    assert killed == [transfers.Upload, transfers.Download]
    assert transferred(metrics) == {("upload", "http"): VALUES.nbytes, ("download", "http"): VALUES.nbytes}
    eventually(lambda: reserved(mill) == (0, 0))


@pytest.mark.parametrize("role", ["worker", "serve"])
def test_transfers_of_accepted_work_outlast_sigterm_and_the_grpc_port(processes, role):
    service, size = processes.proofmill(role), 64 * MIB
    mill, data = processes.client(service), DataStub(processes.enter_context(grpc.insecure_channel(service.address)))
    made = data.Allocate(data_pb2.AllocateRequest(size_bytes=size, single_use=True))
    call = data.Convert.future(
        data_pb2.ConvertRequest(field="babybear", values=Operand(buffer=Range(handle=made.handle)))
    )
    operand = Holder(made.handle, made.ticket)
    with operand.begin_put(0, MIB) as first:
        eventually(lambda: mill.status().workers[0].calls == 1)
        send_sigterm(processes, service)
        first.sendall(b"\1" * MIB)
        assert answer_on(first).status == 204
    assert operand.put(MIB, bytes(size - MIB)).status == 204

    result = Holder(call.result().result.buffer, call.result().result.ticket)
    with result.connect() as reader, result.connect() as clock:
        reader.sendall(result.get_head(0, size))
        eventually(lambda: not is_listening(service.address), 60)
        clock.settimeout(12 if role == "serve" else 1)  # longer than a worker lasts once its scheduler has let it go
        with pytest.raises(TimeoutError):
            clock.recv(1)
        assert answer_on(reader).body == (b"\1" * MIB).ljust(size, b"\0")
    assert service.wait(60) == 0


def test_a_sender_that_outlasts_the_drain_does_not_keep_the_service(processes):
    service = processes.proofmill("serve", drain_seconds=1, stall_seconds=600)
    with grpc.insecure_channel(service.address) as channel:
        made = DataStub(channel).Allocate(data_pb2.AllocateRequest(size_bytes=MIB))
    with Holder(made.handle, made.ticket).begin_put(0, MIB):
        service.send_signal(signal.SIGTERM)
        assert service.wait(60) == 0


def test_ten_times_the_load_leaves_memory_flat(processes):
    """Four calls fit, and forty callers never pause."""
    limits = {"max_calls": 4, "max_queued_calls": 4, "host_memory_limit": "128MiB", "memory_limit": "256MiB"}
    service = processes.proofmill("serve", metrics=(metrics := free_address()), **limits)
    mill, (worker,) = processes.client(service, retry_seconds=0), workers_of(service.pid)
    values, outcomes, lock = VALUES[:MIB], Counter(), threading.Lock()

    def flood(served):
        while outcomes["served"] < served:
            try:
                assert mill.field("babybear").add(values, 0).to_bytes() == values.tobytes()
                outcome = "served"
            except proofmill.ResourceExhausted:
                outcome = "refused"
            with lock:
                outcomes[outcome] += 1

    def memory_after(served):
        with ThreadPoolExecutor(40) as threads:
            list(threads.map(flood, [served] * 40))
        return resident_bytes(worker) + resident_bytes(service.pid)

    before, after = memory_after(30), memory_after(130)
    assert after - before < 160 * MIB  # the pool of buffers may still grow to its limit; a leak would be 800 MiB
    assert outcomes["refused"]
    assert transferred(metrics)["download", "http"] == outcomes["served"] * values.nbytes
    eventually(lambda: reserved(mill) == (0, 0))
    mill.close()
    eventually(lambda: not metric(metrics, "transfer_connections"))
