"""Unary calls over plain HTTP: the contract, as Python's own HTTP client sees it, and our client's use of it."""

import asyncio
import http.client
import os
import signal
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from random import Random

import numpy as np
import pytest

import proofmill
from proofmill.v1 import data_pb2 as pb
from proofmill.v1.common_pb2 import Operand, Range
from proofmill.wire import status
from proofmill.wire.limits import MAX_INLINE_BYTES, MAX_MESSAGE_BYTES
from tests.call_ports import offer_of, takes_up_the_port
from tests.processes import free_address, frontends_of, resident_bytes, stop
from tests.released import released_environment
from tests.robustness.relay import Relay
from tests.security.conftest import write_credentials
from tests.support import eventually, refused, reserved

pytestmark = pytest.mark.integration

CONVERT = "/$rpc/proofmill.v1.Data/Convert"
SEVEN = pb.ConvertRequest(field="babybear", values=Operand(data=b"\7\0\0\0")).SerializeToString()
LONG_EXPONENT = 2**8000 - 1


def connect(address):
    return http.client.HTTPConnection("127.0.0.1", int(offer_of(address).split()[0]), timeout=60)


def send(connection, body=SEVEN, path=CONVERT, method="POST", **headers):
    headers = {
        name.replace("_", "-"): value for name, value in {"Content_Type": "application/x-protobuf", **headers}.items()
    }
    connection.request(method, path, body, headers)


def outcome(connection):
    """The response's message, or the HTTP status and the error's reason."""
    body = (answer := connection.getresponse()).read()
    return (
        pb.ConvertResponse.FromString(body).result.data
        if answer.status == 200
        else (answer.status, status.from_bytes(body).reason)
    )


def ask(connection, *arguments, **options):
    send(connection, *arguments, **options)
    return outcome(connection)


@pytest.fixture
def port(mill):
    with closing(connect(mill.address)) as connection:
        yield connection


@pytest.fixture
def unwritten(raw):
    """A request that runs until it is ended, since nobody writes its operand."""
    handle = raw.data.Allocate(pb.AllocateRequest(size_bytes=4)).handle
    yield pb.ConvertRequest(field="babybear", values=Operand(buffer=Range(handle=handle))).SerializeToString()
    raw.data.Release(pb.ReleaseRequest(handles=[handle]))


def test_the_port_names_itself_and_answers_calls_on_one_connection(mill, port):
    port.request("HEAD", "/v1/worker")
    (answer := port.getresponse()).read()
    assert [answer.headers["Proofmill-Worker"], "http"] == offer_of(mill.address).split()[1:]
    first = port.sock
    assert ask(port) == b"\7\0\0\0"
    assert ask(port, b"\xff") == (400, "MALFORMED_REQUEST")
    assert ask(port, pb.ConvertRequest(field="none").SerializeToString()) == (400, "UNKNOWN_FIELD")
    assert (ask(port), port.sock) == (b"\7\0\0\0", first)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "GET", "body": None}, (400, "MALFORMED_REQUEST")),
        ({"method": "OPTIONS", "body": None}, (400, "MALFORMED_REQUEST")),
        ({"path": "/$rpc/proofmill.v1.Data/Write"}, (404, "METHOD_NOT_FOUND")),
        ({"path": "/$rpc/proofmill.v1.Data/Nothing"}, (404, "METHOD_NOT_FOUND")),
        ({"Content_Type": "text/plain"}, (400, "MALFORMED_REQUEST")),
        ({"X_Server_Timeout": "soon"}, (400, "MALFORMED_REQUEST")),
        ({"X_Server_Timeout": "nan"}, (400, "MALFORMED_REQUEST")),
        ({"X_Server_Timeout": "0"}, (504, "DEADLINE_EXCEEDED")),
        ({"body": iter([SEVEN])}, (400, "MALFORMED_REQUEST")),
        ({"body": bytes(MAX_MESSAGE_BYTES + 1)}, (429, "LIMIT_EXCEEDED")),
    ],
    ids=lambda value: " ".join(map(str, value)),
)
def test_what_is_no_call_is_refused(port, options, expected):
    assert ask(port, **options) == expected


def test_long_operands_are_exact_and_within_the_inline_limit(port):
    data = Random(0).randbytes(MAX_INLINE_BYTES + 4).replace(b"\xff", b"\0")
    data = (np.frombuffer(data, np.uint32) >> 2).tobytes()
    requests = [pb.ConvertRequest(field="babybear", values=Operand(data=each)) for each in (data[:-4], data)]
    assert [ask(port, each.SerializeToString()) for each in requests] == [data[:-4], (400, "LIMIT_EXCEEDED")]


def test_a_call_ends_with_its_connection_or_its_timeout(mill, port, unwritten):
    assert ask(port, unwritten, X_Server_Timeout="0.2") == (504, "DEADLINE_EXCEEDED")
    send(port, unwritten)
    eventually(lambda: mill.status().workers[0].calls == 1)
    port.close()
    eventually(lambda: mill.status().workers[0].calls == 0)


def test_a_call_is_refused_before_its_body_is_read(mill, port, unwritten):
    with ExitStack() as stack:
        for _ in range(4):
            send(stack.enter_context(closing(connect(mill.address))), unwritten)
        eventually(lambda: mill.status().workers[0].calls == 4)
        send(port, None, Content_Length=str(len(SEVEN)))
        assert outcome(port) == (429, "OVERLOADED")
        port.send(SEVEN)
    eventually(lambda: mill.status().workers[0].calls == 0)
    assert ask(port) == b"\7\0\0\0"


def test_the_clients_timeouts_cancellations_and_closing_end_a_call(mill):
    def is_running():
        return mill.status().workers[0].calls == 1

    async def cancel_one():
        async with proofmill.AsyncClient(mill.address) as client:
            for _ in range(8):
                await client.devices()
            task = asyncio.create_task(client.field("bls12-381.fq").pow(ones, LONG_EXPONENT))
            await asyncio.to_thread(eventually, is_running)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task

    ones = np.tile(np.array([1] + [0] * 11, np.uint32), (60_000, 1))
    with proofmill.Client(mill.address) as client, ThreadPoolExecutor(1) as thread:
        field = takes_up_the_port(client).field("bls12-381.fq")
        with pytest.raises(proofmill.DeadlineExceeded):
            field.pow(ones, LONG_EXPONENT, timeout=0.01)
        eventually(lambda: not is_running())
        assert (field.mul(6, 7).to_int(), client._transport.connection.uses_call_port) == (42, True)
        call = thread.submit(field.pow, ones, LONG_EXPONENT)
        eventually(is_running)
        client.close()
        assert isinstance(call.exception(), proofmill.Cancelled)
    eventually(lambda: not is_running())
    asyncio.run(cancel_one())


@pytest.mark.parametrize("frontends", [0, 2])
def test_tls_and_tokens_hold(processes, tmp_path, frontends):
    credentials = write_credentials(tmp_path / "credentials")
    service = processes.proofmill("serve", frontends=frontends, tokens=credentials.at("tokens"), **credentials.tls)
    token = [credentials.token]
    mill = takes_up_the_port(processes.client(service, tls=credentials.ca, token=lambda: token[0], retry_seconds=0))
    assert mill.field("babybear").sum(np.ones(1 << 19, np.uint32)).to_int() == 1 << 19
    assert mill.is_shared(mill.shared_array(1, "u1"))
    token[0] = "x" * 32
    with refused("TOKEN_UNKNOWN", kind=proofmill.Unauthenticated):
        mill.field("babybear").sum(np.ones(1 << 19, np.uint32))


def test_mutual_tls_holds(processes, tmp_path):
    credentials, number = write_credentials(tmp_path / "credentials"), int(free_address().rpartition(":")[2])
    settings = {"tls_client_ca": credentials.at("ca.crt"), "transfer_mutual_tls": False, **credentials.tls}
    processes.proofmill("worker", call_port=number, **settings)
    context = ssl.create_default_context(cafile=credentials.ca)
    with pytest.raises(OSError, match=r"certificate required|EOF|reset|Broken"):
        ask(http.client.HTTPSConnection("127.0.0.1", number, context=context))
    context.load_cert_chain(tmp_path / "credentials/tls.crt", tmp_path / "credentials/tls.key")
    assert ask(http.client.HTTPSConnection("127.0.0.1", number, context=context)) == b"\7\0\0\0"


def test_a_client_stays_with_grpc_where_the_port_is_missing_or_another_services(processes, tmp_path):
    released = processes.proofmill("serve", env=released_environment(tmp_path / "released"))
    without, number = processes.proofmill("worker", call_port="none"), int(free_address().rpartition(":")[2])
    far = processes.proofmill("worker", free_address("127.0.0.2"), call_port=number)
    near = processes.proofmill("worker", call_port=number)
    tunnel = processes.enter_context(closing(Relay(far.address, 1 << 30, cuts=True)))
    assert offer_of(released.address) is offer_of(without.address) is None
    for service in (released, without, tunnel):
        mill = processes.client(service)
        assert [mill.field("babybear").mul(6, 7).to_int() for _ in range(20)] == [42] * 20
        assert not mill._transport.connection.uses_call_port
    assert '"call"' not in processes.log(near)


def test_a_client_outlives_restarts_and_idle_connections_that_were_closed(processes):
    service = processes.proofmill("serve", frontends=2, stall_seconds=0.5)
    mill, hasty = (takes_up_the_port(processes.client(service, retry_seconds=each)) for each in (120, 0))
    with closing(connect(service.address)) as idle:
        idle.connect()
        assert idle.sock.recv(1) == b""
    assert hasty.field("babybear").mul(6, 7).to_int() == 42
    for pid in frontends_of(service.pid):
        os.kill(pid, signal.SIGKILL)
    assert mill.field("babybear").mul(6, 7).to_int() == 42
    stop(service)
    processes.proofmill("serve", service.address)
    assert takes_up_the_port(mill).field("babybear").mul(6, 7).to_int() == 42


def test_stalled_and_garbled_requests_hold_nothing(processes):
    service, rng = processes.proofmill("worker", stall_seconds=1, max_calls=8), Random(0)
    address, mill = ("127.0.0.1", int(offer_of(service.address).split()[0])), processes.client(service)
    head = f"POST {CONVERT} HTTP/1.1\r\nContent-Type: application/x-protobuf\r\nContent-Length: 4000000\r\n\r\n"
    mill.field("babybear").mul(6, 7)
    before = resident_bytes(service.pid)
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(80)]
        for number, connection in enumerate(connections):
            garbled = bytearray(head.encode())
            garbled[rng.randrange(len(garbled))] ^= rng.randrange(256) * (number % 2)
            connection.sendall(garbled + bytes(1000))
        assert mill.field("babybear").mul(6, 7).to_int() == 42
        assert resident_bytes(service.pid) - before < 64 << 20
        for connection in connections:
            with suppress(ConnectionResetError):
                while answer := connection.recv(1 << 16):
                    assert not answer.startswith(b"HTTP/1.1 500")
    eventually(lambda: (mill.status().workers[0].calls, reserved(mill)) == (0, (0, 0)))
    assert '"error"' not in processes.log(service)
