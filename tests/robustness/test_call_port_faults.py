"""Links to the call port that are slow, break or go silent, and a service that stops answering there."""

import http.client
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest

import proofmill
from proofmill._transport import channels, ports
from proofmill.v1.common_pb2 import Operand
from proofmill.v1.data_pb2 import ConvertRequest, ConvertResponse
from proofmill.wire.limits import MAX_INLINE_BYTES
from tests.call_ports import offer_of, takes_up_the_port
from tests.robustness.relay import Relay, SlowRelay
from tests.support import clear_out, eventually, refused

pytestmark = pytest.mark.integration

ELSEWHERE = "127.0.0.2"
COUNT = 200_000
"""So many elements travel inside a request or a response."""
ONES = np.ones(COUNT, np.uint32)
WORK = {
    "request": lambda field: field.sum(ONES).to_int(),
    "response": lambda field: field.pad([COUNT], COUNT).to_numpy().sum(),
}


@pytest.fixture(scope="module", params=[0, 2], ids=["alone", "frontends"])
def mill(request):
    with proofmill.local("cpu", listen="127.0.0.1:0", stall_seconds=3, frontends=request.param) as mill:
        assert [work(mill.field("babybear")) for work in WORK.values()] == [COUNT] * 2
        yield mill


@pytest.fixture
def detour(mill):
    """Makes a client that reaches gRPC freely, and the call port through a relay of the given kind."""
    port = int(offer_of(mill.address).split()[0])

    def connect(kind, *arguments, retry_seconds=0, **options):
        relay = stack.enter_context(closing(kind(f"127.0.0.1:{port}", *arguments, at=(ELSEWHERE, port), **options)))
        client = stack.enter_context(proofmill.Client(free.address, retry_seconds=retry_seconds))
        return takes_up_the_port(client), relay

    with ExitStack() as stack:
        free = stack.enter_context(closing(SlowRelay(mill.address, 1, seconds=0, at=(ELSEWHERE, 0))))
        yield connect
    eventually(lambda: not mill.status().workers[0].calls)
    clear_out(mill)


def test_a_message_may_take_longer_than_the_service_waits_for_a_stalled_client(detour):
    client, _ = detour(SlowRelay, 130_000, seconds=600)
    field = client.field("babybear")
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda work: work(field), WORK.values())) == [COUNT] * 2
    assert client._transport.connection.uses_call_port


def long_response(mill, stack):
    """Returns an unread response that is longer than the kernel buffers for a connection with small segments."""
    port = int(offer_of(mill.address).split()[0])
    connection = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port)))
    connection.sock = socket.socket()
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 16_000)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16_000)
    connection.sock.connect(("127.0.0.1", port))
    request = ConvertRequest(field="babybear", values=Operand(data=bytes(MAX_INLINE_BYTES))).SerializeToString()
    connection.request("POST", "/$rpc/proofmill.v1.Data/Convert", request, {"Content-Type": "application/x-protobuf"})
    return connection.getresponse()


def test_a_response_that_is_read_slowly_is_finished_and_one_that_is_not_read_is_ended(mill):
    with ExitStack() as stack:
        slow, unread, body = long_response(mill, stack), long_response(mill, stack), b""
        for _ in range(32):
            body += slow.read(8192)
            time.sleep(0.25)
        assert ConvertResponse.FromString(body + slow.read()).result.data == bytes(MAX_INLINE_BYTES)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            unread.read()


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_a_cut_is_an_error_for_a_client_that_does_not_retry(detour, work):
    client, _ = detour(Relay, COUNT, cuts=True)
    with refused("UNAVAILABLE", kind=proofmill.Unavailable, saying="the connection broke"):
        work(client.field("babybear"))


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_a_call_that_is_cut_is_tried_again_by_grpc(detour, work):
    client, relay = detour(Relay, COUNT, cuts=True, retry_seconds=60)
    assert work(client.field("babybear")) == COUNT
    assert relay.has_failed.is_set()


def test_a_request_that_goes_silent_is_given_up_at_both_ends(detour, monkeypatch):
    """The service answers the client's probes meanwhile, as another replica would."""
    monkeypatch.setattr(ports, "UNACKNOWLEDGED_SECONDS", 2)
    client, relay = detour(Relay, 20_000, cuts=False)  # so early that its buffers are still too small for the rest
    with refused("UNAVAILABLE", kind=proofmill.Unavailable):
        client.field("babybear").sum(ONES, timeout=60)
    assert relay.has_failed.is_set()


def test_a_stopped_service_is_noticed_and_may_come_back(processes, monkeypatch):
    monkeypatch.setattr(channels, "PROBE_PAUSE_SECONDS", 0.2)
    service = processes.proofmill("worker", frontends=0)
    client = takes_up_the_port(processes.client(service, retry_seconds=0))
    os.kill(service.pid, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(channels, "SILENCE_SECONDS", 1)
            with refused("UNAVAILABLE", kind=proofmill.Unavailable, saying="has not answered for 1 s"):
                client.field("babybear").neg([1])
    finally:
        os.kill(service.pid, signal.SIGCONT)
    assert takes_up_the_port(client).field("babybear").neg([0]).to_ints() == [0]
