"""The Python client's bulk data on its way to a transfer port, over networks that fail in every way."""

import asyncio
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import accumulate
from random import Random

import grpc
import numpy as np
import pytest

import proofmill
from proofmill._transport import channels, ports, transfers
from proofmill.v1 import data_pb2
from proofmill.v1.data_pb2_grpc import DataStub
from tests.processes import free_address
from tests.robustness.relay import FlakyRelay, Relay, SlowRelay
from tests.support import clear_out, eventually, refused
from tests.tickets import Holder, is_hung_up, metric, transferred

pytestmark = pytest.mark.integration

MIB = 1 << 20
VALUES = np.arange(3 * MIB, dtype=np.uint32)
"""Six ranges, none like another."""
ELSEWHERE = "127.0.0.2"


def impatient(test):
    """Runs a test against services that soon give up on a stalled client."""
    services = {"worker": {"stall_seconds": 3}, "scheduler": {"stall_seconds": 3, "workers": 1}}
    return pytest.mark.integration(
        pytest.mark.parametrize("service", services.values(), ids=services, indirect=True)(test)
    )


@pytest.fixture(scope="module")
def service(request):
    metrics, transfer, settings = free_address(), free_address(), getattr(request, "param", {})
    with proofmill.local("cpu", listen="127.0.0.1:0", transfer_listen=transfer, metrics=metrics, **settings) as mill:
        mill.metrics, mill.transfer = metrics, transfer
        mill.field("babybear").neg([0])
        yield mill


@pytest.fixture
def mill(service):
    """Its `moved` gives the bytes that have been transferred during the test."""
    before = transferred(service.metrics)
    service.moved = lambda: transferred(service.metrics) - before
    yield service
    clear_out(service)


class Detour(ExitStack):
    """Leads a client to the service at another host, where a test decides what stands at the transfer port."""

    def __init__(self, mill):
        super().__init__()
        self._mill = mill
        self.port = ELSEWHERE, int(mill.transfer.rpartition(":")[2])
        self.address = self.enter_context(closing(SlowRelay(mill.address, 1, seconds=0, at=(ELSEWHERE, 0)))).address

    def relay(self, kind, *arguments, **options):
        return self.enter_context(closing(kind(self._mill.transfer, *arguments, at=self.port, **options)))

    def field(self, **options):
        return self.enter_context(proofmill.Client(self.address, **{"retry_seconds": 0, **options})).field("babybear")


@pytest.fixture
def detour(mill):
    with Detour(mill) as made:
        yield made


def round_trip(field):
    assert np.array_equal(field.add(VALUES, 1).to_numpy().ravel(), VALUES + 1)


def upload(field, **options):
    return field.sum(VALUES, **options)


def download(field, **options):
    return field.pad([7], len(VALUES), **options)


def test_ranges_cover_their_pieces_in_order():
    rng = Random(0)
    for _ in range(20):
        sizes = [rng.choice([0, 1, 2 * MIB, rng.randrange(5 * MIB)]) for _ in range(rng.randrange(6))]
        data = memoryview(rng.randbytes(sum(sizes)))
        parts = transfers.parts_of(
            [data[stop - size : stop] for size, stop in zip(sizes, accumulate(sizes), strict=True)]
        )
        assert b"".join(piece for part in parts for piece in part.pieces) == data
        assert all(b"".join(part.pieces) == data[part.offset :][: part.nbytes] != b"" for part in parts)


def test_a_long_transfer_begins_with_short_ranges():
    parts = transfers.parts_of([np.empty(81 * MIB, np.uint8).data])
    sizes = [2] * 4 + [8] * 9 + [1]
    assert [(part.offset / MIB, part.nbytes / MIB) for part in parts] == [
        *zip(accumulate(sizes, initial=0), sizes, strict=False)
    ]


@pytest.mark.parametrize(
    ("address", "host"),
    [
        ("gpu.example.com:50051", "gpu.example.com"),
        ("[::1]:1", "::1"),
        ("dns:///gpu", "gpu"),
        ("dns://resolver:53/gpu:1", "gpu"),
        ("ipv4:10.0.0.1:1", "10.0.0.1"),
        ("ipv4:10.0.0.1:1,10.0.0.2:1", ""),
        ("unix:1", ""),
        ("unix-gpu:1", "unix-gpu"),
    ],
)
def test_the_host_of_an_address(address, host):
    assert ports.host_of(address) == host


def test_operands_and_results_go_by_ticket_on_connections_that_are_kept(mill, detour):
    relay, field = detour.relay(SlowRelay, 1, seconds=0), detour.field(connections=1)
    for _ in range(3):
        round_trip(field)
    assert mill.moved() == {("upload", "http"): 3 * VALUES.nbytes, ("download", "http"): 3 * VALUES.nbytes}
    assert relay.accepted == 1


def test_a_client_that_is_closed_leaves_no_connection(mill):
    with proofmill.Client(mill.address) as client:
        round_trip(client.field("babybear"))
        assert metric(mill.metrics, "transfer_connections")
    eventually(lambda: not metric(mill.metrics, "transfer_connections"))


def test_a_forked_child_has_connections_of_its_own(mill):
    with proofmill.Client(mill.address) as client:
        round_trip(field := client.field("babybear"))
        if (child := os.fork()) == 0:
            try:
                round_trip(field)
                client.close()
                os._exit(0)
            finally:
                os._exit(1)
        round_trip(field)
        assert os.waitpid(child, 0)[1] == 0
        round_trip(field)
    assert mill.moved().keys() == {("upload", "http"), ("download", "http")}


@pytest.mark.parametrize("budget", [5 * MIB, 17 * MIB], ids=["upload", "download"])
def test_a_transfer_that_is_cut_once_resumes(mill, detour, budget):
    relay = detour.relay(FlakyRelay, budget)
    round_trip(detour.field())
    assert relay.has_failed.is_set()
    assert mill.moved().keys() == {("upload", "http"), ("download", "http")}
    assert mill.moved()["upload", "http"] == VALUES.nbytes


def test_a_range_whose_answer_was_lost_is_not_missed(mill, detour, monkeypatch):
    exchange, lost = transfers.Upload._exchange, set()

    def losing(self, link, part):
        exchange(self, link, part)
        lost.add(part.offset)
        raise ConnectionResetError

    monkeypatch.setattr(transfers.Upload, "_exchange", losing)
    detour.relay(SlowRelay, 1, seconds=0)
    round_trip(detour.field())
    assert len(lost) == 4
    assert ("upload", "grpc") not in mill.moved()


@pytest.mark.parametrize(("direction", "budget"), [("upload", 5 * MIB), ("download", 17 * MIB)])
def test_what_a_broken_network_leaves_goes_by_grpc(mill, detour, direction, budget):
    detour.relay(Relay, budget, cuts=True)
    round_trip(detour.field(connections=1))
    assert (mill.moved()[direction, "http"] >= 3 * MIB, mill.moved()[direction, "grpc"]) == (True, 9 * MIB)


def test_a_port_that_refuses_connections_is_passed_by(mill, detour):
    round_trip(detour.field())
    assert mill.moved() == {("upload", "grpc"): VALUES.nbytes, ("download", "grpc"): VALUES.nbytes}


def test_a_port_that_never_answers_is_not_tried_for_every_call(mill, detour, monkeypatch):
    monkeypatch.setattr(ports, "CONNECT_SECONDS", 0.1)
    monkeypatch.setattr(ports, "FIRST_SHUN_SECONDS", 600)
    relay, field = detour.relay(Relay, 0, cuts=False), detour.field()
    round_trip(field)
    round_trip(field)
    eventually(lambda: relay.accepted)
    assert relay.accepted == 1


def test_a_stranger_at_the_port_is_sent_nothing(mill, detour):
    def answer_as_another_worker(listener):
        with listener.accept()[0] as connection, connection.makefile("rb") as received:
            connection.sendall(b"HTTP/1.1 204 No Content\r\nProofmill-Worker: 0123456789ab\r\n\r\n")
            return received.read()

    with socket.create_server(detour.port) as listener, ThreadPoolExecutor(1) as thread:
        heard = thread.submit(answer_as_another_worker, listener)
        round_trip(detour.field())
    assert heard.result() == f"HEAD /v1/worker HTTP/1.1\r\nHost: {ELSEWHERE}:{detour.port[1]}\r\n\r\n".encode()


def test_a_download_that_falls_silent_goes_on_by_grpc(mill, detour, monkeypatch):
    monkeypatch.setattr(channels, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(ports, "CONNECT_SECONDS", 0.5)
    detour.relay(Relay, 3 * MIB, cuts=False)
    assert download(detour.field()).to_bytes() == b"\7".ljust(VALUES.nbytes, b"\0")


@pytest.mark.parametrize("work", [upload, download])
def test_a_silent_network_outlasts_neither_a_deadline_nor_the_client(mill, detour, work, monkeypatch):
    monkeypatch.setattr(channels, "SILENCE_SECONDS", 600)
    with closing(detour.relay(Relay, MIB, cuts=False)), pytest.raises(proofmill.DeadlineExceeded):
        work(detour.field(connections=1), timeout=0.5)
    relay = detour.relay(Relay, MIB, cuts=False)
    with ThreadPoolExecutor(1) as thread:
        with proofmill.Client(detour.address, connections=1) as client:
            call = thread.submit(work, client.field("babybear"))
            assert relay.has_failed.wait(120)
        assert isinstance(call.exception(), proofmill.Error)


@pytest.mark.parametrize("work", [upload, download])
def test_cancelling_a_task_ends_its_transfer(mill, detour, work, monkeypatch):
    monkeypatch.setattr(channels, "SILENCE_SECONDS", 600)
    relay = detour.relay(Relay, MIB, cuts=False)

    async def cancel_midway():
        async with proofmill.AsyncClient(detour.address, connections=1) as client:
            task = asyncio.create_task(work(client.field("babybear")))
            assert await asyncio.to_thread(relay.has_failed.wait, 120)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await asyncio.to_thread(eventually, lambda: not client._blocking._transport.connection.ports._lent)

    asyncio.run(cancel_midway())


@impatient
def test_a_range_may_take_longer_than_the_service_waits_for_a_stalled_client(mill, detour):
    detour.relay(SlowRelay, 130_000, seconds=8)
    with ThreadPoolExecutor(1) as thread:
        down = thread.submit(download, detour.field(connections=1))
        assert upload(detour.field(connections=1)).to_int() == int(VALUES.sum()) % mill.field("babybear").modulus
    assert down.result().to_bytes() == b"\7".ljust(VALUES.nbytes, b"\0")
    assert mill.moved()["upload", "http"] == VALUES.nbytes


@impatient
def test_an_upload_that_stalls_fails_clearly_and_the_next_goes_by_grpc(mill, detour):
    detour.relay(Relay, 3 * MIB, cuts=False)
    with refused("INCOMPLETE_DATA", saying="stalled"):
        upload(field := detour.field(connections=1))
    round_trip(field)
    assert mill.moved()["upload", "grpc"] == VALUES.nbytes


@impatient
def test_idlers_and_tricklers_are_dropped_and_their_tickets_expire(mill):
    with grpc.insecure_channel(mill.address) as channel:
        data = DataStub(channel)
        made = data.Allocate(data_pb2.AllocateRequest(size_bytes=MIB))
        buffer = Holder(made.handle, made.ticket)
        with buffer.connect() as idler, buffer.connect() as mumbler, buffer.begin_put(0, MIB) as trickler:
            mumbler.sendall(b"PUT /v1/buf")
            with proofmill.Client(mill.address) as client:
                round_trip(client.field("babybear"))

            def is_dropped():
                try:
                    trickler.send(b"x")
                except OSError:
                    return True

            eventually(is_dropped, 60)
            assert is_hung_up(idler)
            assert is_hung_up(mumbler)
        with buffer.connect() as clock:  # which is dropped once a ticket's lease has passed
            assert is_hung_up(clock)
        assert buffer.put(0, bytes(MIB)).refusal == (403, "TICKET_EXPIRED")
        data.Write(iter([data_pb2.WriteRequest(handle=made.handle, data=bytes(MIB), last=True)]))
        data.Release(data_pb2.ReleaseRequest(handles=[made.handle]))
