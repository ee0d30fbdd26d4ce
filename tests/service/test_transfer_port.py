"""The HTTP contract of tickets, as a client in any language sees it."""

import socket
from contextlib import ExitStack, suppress
from random import Random

import pytest

from proofmill.v1 import data_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill.wire.http import MAX_HEAD_BYTES
from proofmill_server.rpc import http_connections
from tests.service.test_buffers import read, start_converting, write
from tests.support import eventually, fails, reserved
from tests.tickets import Holder, answer_on, is_hung_up

MIB = 1 << 20


@pytest.fixture
def allocate(raw):
    handles = []

    def allocate(size=16, **fields):
        made = raw.data.Allocate(pb.AllocateRequest(size_bytes=size, **fields))
        handles.append(made.handle)
        return Holder(made.handle, made.ticket)

    yield allocate
    raw.data.Release(pb.ReleaseRequest(handles=handles))


@pytest.fixture
def buffer(allocate):
    return allocate()


def test_the_port_names_its_worker(buffer):
    answer = buffer.ask("HEAD", "/v1/worker", {"Authorization": None})
    assert (answer.status, answer.headers["Proofmill-Worker"]) == (204, buffer.handle.partition(".")[0])
    assert (buffer.ticket.host, buffer.ticket.tls, buffer.ticket.lease.seconds) == ("", False, 60)


def test_an_operation_takes_ranges_in_any_order_and_by_either_protocol(mill, raw, buffer):
    call = start_converting(raw, buffer.handle)
    eventually(lambda: mill.status().workers[0].calls == 1)
    assert buffer.put(12, b"5678").status == 204
    write(raw, buffer.handle, 8, b"1234")
    assert not call.done()
    assert buffer.put(0, b"abcdefgh").status == 204
    assert call.result().result.data == b"abcdefgh12345678"


def test_a_large_result_comes_with_a_ticket_that_only_reads(raw, allocate):
    data, operand = Random(0).randbytes(4 * MIB).replace(b"\xff", b"\0"), allocate(4 * MIB, single_use=True)
    assert operand.put(0, data).status == 204
    result = start_converting(raw, operand.handle).result().result
    made = Holder(result.buffer, result.ticket)
    try:
        assert made.get(0, 4 * MIB).body == data
        answer = made.get(5, 3)
        assert (answer.status, answer.body) == (206, data[5:8])
        assert answer.headers["Content-Range"] == f"bytes 5-7/{4 * MIB}"
        assert made.get(4 * MIB - 1, 2).refusal == (416, "RANGE_OUT_OF_BOUNDS")
        assert made.ask("GET").refusal == (400, "MALFORMED_REQUEST")
        assert made.put(0, b"x").refusal == (403, "WRONG_TICKET")
    finally:
        raw.data.Release(pb.ReleaseRequest(handles=[result.buffer]))
    assert made.get(0, 1).refusal == operand.put(0, b"x").refusal == (404, "HANDLE_NOT_FOUND")


def test_a_refused_request_keeps_no_byte(raw, allocate, buffer):
    assert buffer.put(4, b"efgh").status == 204
    another = f"Bearer {allocate().ticket.token}"
    assert buffer.put(0, b"XXXX", Authorization=None).refusal == (401, "TOKEN_MISSING")
    for token in (another, "Bearer \xe9", f"Bearer {buffer.ticket.token[:-1]}"):
        assert buffer.put(0, b"XXXX", Authorization=token).refusal == (404, "HANDLE_NOT_FOUND")
    assert buffer.get(4, 4).refusal == (403, "WRONG_TICKET")
    assert buffer.put(0, b"XXXXX").refusal == (409, "ALREADY_WRITTEN")
    for offset in (15, 16, 10**19 - 3):
        assert buffer.put(offset, b"XX").refusal == (416, "RANGE_OUT_OF_BOUNDS")
    for span in (None, "bytes 3-0/*", "bytes 0-2/*", "bytes 0-3/16", "bytes -1-2/*", "bytes 0-3/*,bytes 8-11/*"):
        assert buffer.put(0, b"XXXX", **{"Content-Range": span}).refusal == (400, "MALFORMED_REQUEST")
    chunked = buffer.ask("PUT", None, {"Content-Range": "bytes 0-3/*"}, iter([b"XXXX"]))
    for answer in chunked, buffer.ask("DELETE"), buffer.ask("GET", "/"), buffer.ask("GET", body=b"XXXX"):
        assert answer.refusal == (400, "MALFORMED_REQUEST")
    assert (buffer.put(0, b"abcd").status, buffer.put(8, b"12345678").status) == (204, 204)
    assert read(raw, buffer.handle) == b"abcdefgh12345678"
    with fails("INVALID_ARGUMENT", "ALREADY_WRITTEN"):
        write(raw, buffer.handle, 0, b"X")


def test_a_refusal_reaches_a_client_that_is_still_sending(buffer):
    assert buffer.put(0, bytes(16 * MIB)).refusal == (416, "RANGE_OUT_OF_BOUNDS")


@pytest.mark.parametrize("is_noticed", [True, False], ids=["closed", "silent"])
@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_a_range_that_is_cut_off_can_be_sent_again(raw, buffer, protocol, is_noticed):
    call = start_converting(raw, buffer.handle)
    with buffer.begin_put(0, 16) as first:
        first.sendall(b"XXXXXXXXXXXX")
        if is_noticed:
            first.shutdown(socket.SHUT_WR)
            assert is_hung_up(first)
        if protocol == "http":
            assert buffer.put(0, b"abcdefgh12345678").status == 204
        else:
            write(raw, buffer.handle, 0, b"abcdefgh12345678")
        assert is_hung_up(first)
    assert call.result().result.data == b"abcdefgh12345678"


def test_one_connection_serves_many_tickets_however_its_bytes_are_cut(raw, allocate):
    first, second = allocate(8), allocate(8)
    requests = first.put_head(0, 8) + b"abcdefgh" + second.put_head(0, 4) + b"\r\n\r\n"
    with first.connect() as connection, connection.makefile("rb") as answers:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(requests)
        for byte in second.put_head(4, 4, "Connection: close") + b"5678":
            connection.sendall(bytes([byte]))
        assert answers.read() == b"HTTP/1.1 204 No Content\r\n\r\n" * 3
    assert (read(raw, first.handle), read(raw, second.handle)) == (b"abcdefgh", b"\r\n\r\n5678")


def test_a_buffer_that_is_released_under_a_writer_outlasts_it(mill, raw, allocate):
    with (buffer := allocate(MIB)).begin_put(0, MIB) as connection:
        raw.data.Release(pb.ReleaseRequest(handles=[buffer.handle]))
        assert reserved(mill)[1] == MIB
        connection.sendall(bytes(MIB))
        assert answer_on(connection).status == 204
    assert reserved(mill)[1] == 0


def test_transfers_beyond_the_limit_are_refused_and_operations_go_on(raw, allocate):
    buffer = allocate(100)
    with ExitStack() as stack:
        for offset in range(64):
            stack.enter_context(buffer.begin_put(offset, 1))
        assert buffer.put(64, b"x").refusal == (429, "OVERLOADED")
        inline = pb.ConvertRequest(field="goldilocks", values=Operand(data=b"abcdefgh"))
        assert raw.data.Convert(inline).result.data == b"abcdefgh"
    eventually(lambda: buffer.put(0, bytes(100)).status == 204)


def test_a_head_that_never_ends_is_refused(buffer):
    with buffer.connect() as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nPadding: " + b"x" * MAX_HEAD_BYTES)
        assert answer_on(connection).refusal == (400, "MALFORMED_REQUEST")


def test_fuzzed_heads_are_never_an_internal_error(raw, allocate):
    rng, statuses = Random(1), set()
    words = [
        b"\r\n",
        b"\0",
        b"\xff",
        b" ",
        b":",
        b"-",
        b"9" * 30,
        b"\r\n\r\n",
        b"\r\nUpgrade: h2c\r\nConnection: upgrade",
    ]
    words += [b"\r\nContent-Length: 4", b"\r\nTransfer-Encoding: chunked", b"\r\n folded", b"\x16\x03\x01"]
    for _ in range(20):
        buffer = allocate()
        for _ in range(25):
            head = bytearray(buffer.put_head(rng.randrange(14), 4))
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(head))
                head[at : at + rng.choice([0, 1, 1, 8])] = rng.choice([*words, rng.randbytes(1), b""])
            with buffer.connect() as connection, connection.makefile("rb") as answers:
                connection.sendall(head + b"abcd")
                connection.shutdown(socket.SHUT_WR)
                with suppress(ConnectionResetError):
                    answer = answers.read()
                    assert buffer.ticket.token.encode() not in answer
                    statuses.add(answer[9:12])
    assert {b"400", b"401", b"404"} <= statuses <= {b"", b"204", b"400", b"401", b"404", b"409", b"416"}


def test_idle_connections_make_way_and_those_without_a_ticket_first(monkeypatch):
    monkeypatch.setattr(http_connections, "MAX_CONNECTIONS", 3)
    table = http_connections.Connections()
    with ExitStack() as stack:

        def connect():
            near, far = map(stack.enter_context, socket.socketpair())
            table.add(connection := http_connections.Connection(near, "127.0.0.1", 1))
            return connection, far

        (busy, _), (known, known_end), (_, stranger_end) = connect(), connect(), connect()
        stack.enter_context(busy.serving())
        with known.serving():
            pass
        fourth, _ = connect()
        assert is_hung_up(stranger_end)
        stack.enter_context(fourth.serving())
        fifth, _ = connect()
        assert is_hung_up(known_end)
        stack.enter_context(fifth.serving())
        assert is_hung_up(connect()[1])
        assert set(table.all()) == {busy, fourth, fifth}
