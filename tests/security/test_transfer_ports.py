"""What guards a worker's transfer port: its address, TLS, and tenants' shares."""

import json
import os
import signal
import socket
import ssl
from contextlib import ExitStack

import grpc
import pytest

import proofmill
from proofmill.v1 import data_pb2
from proofmill.v1.data_pb2_grpc import DataStub
from proofmill_server.core.config import load_settings
from proofmill_server.security.guard import Guard
from tests.processes import await_ready, free_address, workers_of
from tests.robustness.test_transfers import VALUES, round_trip
from tests.security.conftest import write_credentials
from tests.support import eventually, refused
from tests.tickets import Holder, transferred

pytestmark = pytest.mark.integration


def protocols_of(metrics, mill):
    """By what a round trip of this client travels."""
    before = transferred(metrics)
    round_trip(mill.field("babybear"))
    moved = transferred(metrics) - before
    assert moved.total() == 2 * VALUES.nbytes
    return {protocol for _, protocol in moved}


def allocate(channel, size=16, token=None):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    return DataStub(channel).Allocate(data_pb2.AllocateRequest(size_bytes=size), metadata=metadata)


def identity(credentials):
    folder = credentials.ca.parent
    return proofmill.MutualTls(folder / "tls.crt", (folder / "tls.key").read_bytes(), credentials.ca.read_bytes())


@pytest.mark.parametrize(
    ("listen", "transfer_listen", "addresses"),
    [
        ("[::1]:5", "auto", ["[::1]:0", "[::1]:0"]),
        ("none", "auto", ["none", "none"]),
        ("localhost:5", "none", ["none", "none"]),
        ("none", "gpu:0", ["gpu:0", "gpu:0"]),
        ("localhost:5", "gpu:7", ["gpu:7", "gpu:8"]),
    ],
)
def test_each_worker_gets_its_address_and_only_the_secrets_that_it_needs(listen, transfer_listen, addresses):
    settings = load_settings(listen=listen, transfer_listen=transfer_listen, tls_key="key", tokens="token")
    given = [settings.for_worker(position) for position in range(2)]
    assert [each["transfer_listen"] for each in given] == addresses
    assert (given[0]["tokens"], given[0]["tls_key"]) == (None, None if addresses[0] == "none" else "key")


def test_a_port_beyond_loopback_needs_tls_and_tokens():
    guard = Guard(load_settings(transfer_listen="0.0.0.0:1"), token_settings=("tokens",))
    with refused("INVALID_SETTING", saying="0.0.0.0:1 needs TLS and tokens"):
        guard.require_safe_to_listen()


def test_an_unusable_identity_is_refused_and_no_key_is_quoted(credentials):
    certificate, key = credentials.files["tls.crt"], credentials.files["tls.key"]
    assert "PRIVATE" not in repr(proofmill.MutualTls(certificate, key))
    with refused("MALFORMED_FILE", saying="no PEM key"):
        proofmill.Client(tls=proofmill.MutualTls(certificate, certificate))
    with refused("UNREADABLE_FILE") as caught:
        proofmill.Client(tls=proofmill.MutualTls(certificate, key.decode()))
    assert "PRIVATE" not in str(caught.value)


def test_a_port_that_is_taken_stops_the_service():
    with socket.create_server(("127.0.0.1", 0)) as taken, refused("CANNOT_LISTEN", kind=proofmill.Unavailable):
        proofmill.local("cpu", workers=1, transfer_listen=f"127.0.0.1:{taken.getsockname()[1]}")


def test_mutual_tls_holds_at_the_port_and_rotates(processes, credentials):
    metrics, settings = free_address(), {"tls_client_ca": credentials.at("ca.crt"), "secret_refresh_seconds": 1}
    service = processes.proofmill("serve", metrics=metrics, log_level="debug", **credentials.tls, **settings)
    assert protocols_of(metrics, processes.client(service, tls=identity(credentials))) == {"http"}
    assert protocols_of(metrics, processes.client(service, tls=credentials.mutual)) == {"grpc"}

    with grpc.secure_channel(service.address, credentials.mutual) as channel:
        made = allocate(channel)
    anonymous, known = (ssl.create_default_context(cafile=credentials.ca) for _ in range(2))
    known.load_cert_chain(credentials.ca.parent / "tls.crt", credentials.ca.parent / "tls.key")
    for context in None, anonymous:
        with pytest.raises((ConnectionError, ssl.SSLError)):
            Holder(made.handle, made.ticket, context).put(0, b"x")
    holder = Holder(made.handle, made.ticket, known)
    assert (holder.put(0, b"x").status, holder.put(0, b"x").status) == (204, 409)
    assert "refused a transfer" in processes.log(service)
    assert made.ticket.token not in processes.log(service)

    def is_refused():
        try:
            holder.ask("HEAD", "/v1/worker")
        except ssl.SSLCertVerificationError:
            return True

    new = write_credentials(credentials.ca.parent)
    eventually(is_refused)
    mill = processes.client(service, tls=identity(new))
    assert protocols_of(metrics, mill) == {"http"}

    (credentials.ca.parent / "tls.key").unlink()
    os.kill(*workers_of(service.pid), signal.SIGKILL)
    eventually(lambda: mill.status().workers[0].restarts and "has no transfer port" in processes.log(service), 120)
    await_ready(mill, 1)
    assert protocols_of(metrics, mill) == {"grpc"}


def test_a_ticket_leads_to_a_remote_worker_under_its_own_name(processes, tmp_path):
    """The scheduler's name and the worker's differ, and only the scheduler has to show a certificate."""
    credentials = write_credentials(tmp_path / "credentials", ["front.example", "workers.example"])
    metrics, own = free_address(), {"tls_client_ca": credentials.at("ca.crt"), "transfer_mutual_tls": False}
    worker = processes.proofmill("worker", free_address("127.0.0.2"), metrics=metrics, **credentials.tls, **own)
    link = {
        "worker_addresses": worker.address,
        "tls_ca": credentials.at("ca.crt"),
        "tls_server_name": "workers.example",
    }
    scheduler = processes.proofmill("scheduler", socket=tmp_path / "s", **link, **credentials.tls)
    await_ready(mill := processes.client(scheduler, tls=credentials.ca, tls_server_name="front.example"), 1)
    assert protocols_of(metrics, mill) == {"http"}
    with grpc.insecure_channel(f"unix:{tmp_path}/s") as channel:
        ticket = allocate(channel).ticket
    assert (ticket.host, ticket.server_name, ticket.tls) == ("127.0.0.2", "workers.example", True)


def test_a_client_with_tls_sends_nothing_to_a_port_without(processes, credentials):
    worker = processes.proofmill("worker", metrics=(metrics := free_address()))
    scheduler = processes.proofmill("scheduler", worker_addresses=worker.address, **credentials.tls)
    assert protocols_of(metrics, processes.client(scheduler, tls=credentials.ca)) == {"grpc"}


def test_a_tenants_slow_senders_leave_room_for_others(processes):
    tokens = {name: name * 16 for name in "ab"}
    listed = json.dumps({name: {"compute": [token]} for name, token in tokens.items()})
    service = processes.proofmill("serve", tokens=listed, max_calls=4, metrics=(metrics := free_address()))
    with grpc.insecure_channel(service.address) as channel, ExitStack() as stack:
        made = allocate(channel, 100, tokens["a"])
        greedy = Holder(made.handle, made.ticket)
        for offset in range(48):
            stack.enter_context(greedy.begin_put(offset, 1))
        assert greedy.put(48, b"x").refusal == (429, "TENANT_BUSY")
        assert protocols_of(metrics, processes.client(service, token=tokens["b"])) == {"http"}
