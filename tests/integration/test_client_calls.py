"""The Rust and Go clients' use of the call port."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from tests.integration.clients import LIVE_TESTS, call_port_of, offering, secured_service
from tests.integration.test_client_transfers import Tap, counting, each_language
from tests.processes import Processes, free_address
from tests.released import released_environment
from tests.robustness.relay import Relay

pytestmark = [pytest.mark.integration, pytest.mark.timeout(2400)]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("service")) as processes:
        yield processes.proofmill("serve", stall_seconds=2).address


def test_calls_take_the_port_with_tls_a_token_and_2_mib_inline(processes):
    metrics, files = free_address(), processes.directory / "credentials"
    env = secured_service(processes, metrics=metrics)
    trust = grpc.ssl_channel_credentials((files / "ca.crt").read_bytes())
    identity = grpc.ssl_server_credentials([((files / "tls.key").read_bytes(), (files / "tls.crt").read_bytes())])
    port = call_port_of(env["PROOFMILL_SERVER"], trust, env["PROOFMILL_TOKEN"])
    for run in LIVE_TESTS.values():
        with offering(*port, identity) as variables, counting(metrics) as calls:
            run("calls_take_the_port", env | variables)
        assert (calls["Compute"], calls["Allocate"]) == (4, 0)


def test_an_idle_connection_may_be_closed(service):
    with offering(*call_port_of(service)) as env, ThreadPoolExecutor() as threads:
        runs = [threads.submit(run, "an_idle_connection_may_be_closed", env) for run in LIVE_TESTS.values()]
    assert [run.exception() for run in runs] == [None, None]


@each_language
def test_a_port_that_fails_is_given_up(run, service):
    address, identity = call_port_of(service)
    with closing(Relay(address, 10_000, cuts=True)) as relay, offering(relay.address, identity) as env:
        run("a_port_that_fails_is_given_up", env)
    assert relay.has_failed.is_set()


@each_language
def test_a_deadline_is_sent_and_holds_on_a_silent_port(run, service):
    address, identity = call_port_of(service)
    relay = Relay(address, 100_000, cuts=False)
    with closing(relay), closing(Tap(relay.address)) as tap, offering(tap.address, identity) as env:
        run("a_deadline_ends_a_call_at_the_port", env)
    assert all(sent.startswith(b"HEAD /v1/worker ") for sent in tap.sent.values())
    sent = b"".join(tap.sent.values()).lower()
    assert re.search(rb"\r\nx-server-timeout: [0-3]\.\d+\r\n", sent)
    assert b"\r\nproofmill-device-faults: 0\r\n" in sent


def test_calls_stay_with_grpc_where_the_port_is_missing_or_out_of_reach(processes, tmp_path):
    released = processes.proofmill("serve", env=released_environment(tmp_path / "released"))
    without = processes.proofmill("worker", call_port="none")
    # Behind the tunnel, the offer leads to this socket, which refuses connections.
    (deaf := processes.enter_context(socket.socket())).bind(("127.0.0.1", 0))
    far = processes.proofmill("worker", free_address("127.0.0.2"), call_port=deaf.getsockname()[1])
    tunnel = processes.enter_context(closing(Relay(far.address, 1 << 30, cuts=True)))
    for service in (released, without, tunnel):
        for run in LIVE_TESTS.values():
            run("many_calls_are_exact", {"PROOFMILL_SERVER": service.address})
