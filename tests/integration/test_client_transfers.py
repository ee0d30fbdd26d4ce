"""Which way the Rust and Go clients move bulk data, as the service's metrics tell it."""

import os
import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

from proofmill.v1.data_pb2 import AllocateRequest, AllocateResponse, GetLocalAddressResponse
from proofmill.v1.field_ops_pb2 import ComputeResponse
from tests.integration.clients import LIVE_TESTS, secured_service
from tests.processes import Processes, free_address, scrape, workers_of
from tests.released import released_environment
from tests.robustness.relay import Relay
from tests.support import eventually

pytestmark = [pytest.mark.integration, pytest.mark.timeout(2400)]
each_language = pytest.mark.parametrize("run", LIVE_TESTS.values(), ids=LIVE_TESTS)

LARGE = "three_large_calls_are_exact"
CALL_BYTES = 4 << 20
"""Each of those calls sends so much, and gets as much back."""
CONNECTIONS = 4


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("service")) as processes:
        metrics, path = free_address(), processes.directory / "socket"
        address = processes.proofmill("serve", metrics=metrics, socket=path).address
        yield SimpleNamespace(address=address, metrics=metrics, socket=f"unix:{path}", port=port_of(address))


def port_of(address):
    """Returns the address in a service's tickets."""
    with grpc.insecure_channel(address) as channel:
        allocate = channel.unary_unary("/proofmill.v1.Data/Allocate")
        response = AllocateResponse.FromString(allocate(AllocateRequest(size_bytes=1).SerializeToString()))
    return f"127.0.0.1:{response.ticket.port}"


def calls_at(metrics):
    calls = Counter()
    for family in text_string_to_metric_families(scrape(metrics)):
        for sample in family.samples:
            if sample.name == "proofmill_calls_total":
                calls[sample.labels["method"].partition("/")[2]] += int(sample.value)
    return calls


@contextmanager
def counting(metrics):
    """Yields a counter, which after the block has the gRPC calls that were made in it, by their methods' names."""
    calls, before = Counter(), calls_at(metrics)
    yield calls
    calls.update(calls_at(metrics) - before)


@contextmanager
def proxy(service, edit):
    """Yields the variables that lead to a service through a proxy, in which `edit` changes tickets and addresses."""
    editable = {
        "Allocate": (AllocateResponse, lambda response: response),
        "Compute": (ComputeResponse, lambda response: response.outcomes[0].result),
        "GetLocalAddress": (GetLocalAddressResponse, lambda response: response),
    }

    class EveryMethod(grpc.GenericRpcHandler):
        def service(self, details):
            def forward(requests, context):
                kind, part = editable.get(details.method.rpartition("/")[2], (None, None))
                responses = channel.stream_stream(details.method)(requests)
                context.add_callback(responses.cancel)
                try:
                    for response in responses:
                        if kind:
                            edit(part(message := kind.FromString(response)))
                        yield message.SerializeToString() if kind else response
                except grpc.RpcError as error:
                    context.set_trailing_metadata(error.trailing_metadata() or ())
                    context.abort(error.code(), error.details())

            return grpc.stream_stream_rpc_method_handler(forward)

    with grpc.insecure_channel(service.address) as channel:
        server = grpc.server(ThreadPoolExecutor(16), [EveryMethod()])
        server.add_insecure_port(address := free_address())
        server.start()
        try:
            yield {"PROOFMILL_SERVER": address}
        finally:
            server.stop(None).wait()


def leading_to(address):
    def edit(message):
        message.ticket.host, port = address.split(":")
        message.ticket.port = int(port)

    return edit


class Tap(Relay):
    """Records what each connection's client sends. It cuts one connection in mid-range for each of `cuts`."""

    def __init__(self, target, cuts=()):
        self.sent, self.cuts_to_come = {}, dict.fromkeys(cuts, True)
        super().__init__(target, 0, cuts=False)

    def _carry(self, source, sink):
        direction = "upload" if source.getsockname() == self._listener.getsockname() else "download"
        record = self.sent.setdefault(source, bytearray()) if direction == "upload" else bytearray()
        with suppress(OSError):
            while data := source.recv(1 << 16):
                record += data
                if len(record) > 100_000 and self.cuts_to_come.pop(direction, False):
                    break
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@each_language
def test_bulk_data_goes_by_ticket(run, service):
    with counting(service.metrics) as calls:
        run(LARGE, {"PROOFMILL_SERVER": service.address})
    assert (calls["Allocate"], calls["Write"], calls["Read"]) == (3, 0, 0)


def test_tickets_use_the_trust_and_the_certificate_of_grpc(processes):
    metrics, files = free_address(), processes.directory / "credentials"
    env = secured_service(processes, metrics=metrics, tls_client_ca=f"file:{files}/ca.crt")
    env |= {"PROOFMILL_TLS_CERT": files / "tls.crt", "PROOFMILL_TLS_KEY": files / "tls.key"}
    with counting(metrics) as calls:
        for run in LIVE_TESTS.values():
            run(LARGE, env)
    assert (calls["Allocate"], calls["Write"], calls["Read"]) == (6, 0, 0)


@each_language
def test_connections_are_checked_first_and_kept_alive(run, service):
    with closing(Tap(service.port)) as tap, proxy(service, leading_to(tap.address)) as env:
        run(LARGE, env)
    assert 1 <= len(tap.sent) <= CONNECTIONS
    assert all(sent.startswith(b"HEAD /v1/worker ") for sent in tap.sent.values())
    assert sum(map(len, tap.sent.values())) > 3 * CALL_BYTES


@each_language
def test_a_range_that_is_cut_off_is_moved_again(run, service):
    tap = Tap(service.port, cuts=["upload", "download"])
    with closing(tap), counting(service.metrics) as calls, proxy(service, leading_to(tap.address)) as env:
        run(LARGE, env)
    assert not tap.cuts_to_come
    assert (calls["Allocate"], calls["Write"], calls["Read"]) == (3, 0, 0)


@each_language
@pytest.mark.parametrize("budget", [CALL_BYTES // 2, 3 * CALL_BYTES // 2], ids=["upload", "download"])
def test_grpc_takes_over_from_a_port_that_goes_away(run, service, budget):
    relay = Relay(service.port, budget, cuts=True)
    with closing(relay), counting(service.metrics) as calls, proxy(service, leading_to(relay.address)) as env:
        run(LARGE, env)
    assert relay.has_failed.is_set()
    assert min(calls["Write"], calls["Read"]) >= 2


def test_the_released_service_gives_no_ticket_and_shares_memory(processes, tmp_path):
    metrics, path, released = free_address(), tmp_path / "socket", released_environment(tmp_path / "released")
    address = processes.proofmill("serve", env=released, metrics=metrics, socket=path).address
    for run in LIVE_TESTS.values():
        with counting(metrics) as calls:
            run(LARGE, {"PROOFMILL_SERVER": address})
            run(LARGE, {"PROOFMILL_SERVER": f"unix:{path}"})
        assert (calls["Compute"], calls["Allocate"]) == (6, 3)
        assert min(calls["Write"], calls["Read"]) >= 3


def with_tls(message):
    message.ticket.tls = True


def with_wrong_token(message):
    message.ticket.token = "wrong"


@each_language
@pytest.mark.parametrize("edit", [with_tls, with_wrong_token])
def test_grpc_stands_in_for_a_ticket_that_cannot_be_used(run, service, edit):
    with counting(service.metrics) as calls, proxy(service, edit) as env:
        run(LARGE, env)
    assert calls["Allocate"] == 3
    assert min(calls["Write"], calls["Read"]) >= 3


def test_an_address_that_leads_to_another_worker_gets_nothing_and_is_remembered(service, processes):
    other = port_of(processes.proofmill("serve").address)
    for run in LIVE_TESTS.values():
        with closing(Tap(other)) as tap, proxy(service, leading_to(tap.address)) as env:
            run(LARGE, env)
        assert 1 <= len(tap.sent) <= CONNECTIONS
        assert all(sent.count(b" HTTP/1.1\r\n") == sent.count(b"HEAD ") for sent in tap.sent.values())


@each_language
def test_a_deadline_holds_on_a_silent_port(run, service):
    with closing(Relay(service.port, 10_000, cuts=False)) as relay, proxy(service, leading_to(relay.address)) as env:
        run("a_silent_transfer_ends_at_the_deadline", env | {"PORT_GOES_SILENT": "1"})


@each_language
def test_a_unix_socket_brings_shared_memory_by_itself(run, service):
    with counting(service.metrics) as calls:
        run(LARGE, {"PROOFMILL_SERVER": service.socket})
    assert (calls["Allocate"], calls["Read"], calls["Release"]) == (0, 0, 0)
    assert calls["Share"] >= 1  # one region serves all, unless they are ten seconds apart


@each_language
def test_shared_values_are_read_in_place(run, service):
    with counting(service.metrics) as calls:
        run("shared_values_are_exact", {"PROOFMILL_SERVER": service.address})
    assert (calls["Share"], calls["Allocate"]) == (2, 0)


@each_language
def test_nothing_is_shared_through_a_tunnel(run, service):
    def of_another_host(message):
        if isinstance(message, GetLocalAddressResponse):
            message.instance = "another"

    with counting(service.metrics) as calls, proxy(service, of_another_host) as env:
        run("shared_values_are_exact", env | {"SERVICE_IS_ELSEWHERE": "1"})
    assert (calls["Share"], calls["Allocate"]) == (0, 1)


def test_shared_memory_outlives_its_worker(processes, tmp_path):
    scheduler = processes.proofmill("serve", socket=tmp_path / "socket")
    env = {"PROOFMILL_SERVER": f"unix:{tmp_path / 'socket'}"}
    with ThreadPoolExecutor() as threads:
        runs = [
            threads.submit(run, "shared_memory_outlives_its_worker", env | {"SHARING_BEGUN": tmp_path / language})
            for language, run in LIVE_TESTS.items()
        ]
        try:
            eventually(
                lambda: any(run.done() for run in runs) or all((tmp_path / name).exists() for name in LIVE_TESTS), 2000
            )
        finally:
            for worker in workers_of(scheduler.pid):
                os.kill(worker, signal.SIGKILL)
    assert [run.exception() for run in runs] == [None, None]
