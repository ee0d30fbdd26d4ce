"""A link that is slow is not taken for a service that has stopped, and a service that has stopped is noticed."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import proofmill
from proofmill._transport import channels
from tests.processes import await_ready
from tests.robustness.relay import Relay, SlowRelay
from tests.support import refused

pytestmark = pytest.mark.integration

MIB = 1 << 20
ONLY_GRPC = {"listen": "127.0.0.1:0", "transfer_listen": "none", "call_port": "none"}  # so all goes through a relay


@pytest.fixture(scope="module")
def mill():
    with proofmill.local("cpu", **ONLY_GRPC) as mill:
        mill.field("babybear").neg(mill.field("babybear").pad([1], 2))
        yield mill


def test_transfers_whose_pings_wait_behind_the_data(mill):
    """The links are slow for longer than the half minute in which a silent service is given up."""

    def transfer(work):
        with (
            closing(SlowRelay(mill.address, 40_000, seconds=33)) as link,
            proofmill.Client(link.address, connections=1, retry_seconds=0) as client,
        ):
            return work(client.field("babybear"))

    with ThreadPoolExecutor(2) as threads:
        down = threads.submit(transfer, lambda field: field.pad([7], 2 * MIB).to_bytes())
        up = threads.submit(transfer, lambda field: field.sum(np.ones(2 * MIB, np.uint32)).to_int())
    assert up.result() == 2 * MIB
    assert down.result() == b"\7".ljust(8 * MIB, b"\0")


def test_a_stopped_service_is_noticed_and_may_come_back(mill, monkeypatch):
    monkeypatch.setattr(channels, "PROBE_PAUSE_SECONDS", 0.2)
    with proofmill.Client(mill.address, retry_seconds=0) as client:
        client.devices()
        os.kill(mill.pid, signal.SIGSTOP)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(channels, "SILENCE_SECONDS", 1)
                with refused("UNAVAILABLE", kind=proofmill.Unavailable, saying="has not answered for 1 s"):
                    client.field("babybear").neg([1])
        finally:
            os.kill(mill.pid, signal.SIGCONT)
        assert client.field("babybear").neg([0]).to_ints() == [0]


def test_a_connection_that_breaks_is_not_blamed_on_tls(mill):
    with (
        closing(Relay(mill.address, MIB, cuts=True)) as relay,
        proofmill.Client(relay.address, retry_seconds=0) as client,
        pytest.raises(proofmill.Unavailable, match="the connection broke") as caught,
    ):
        client.field("babybear").pad([1], MIB // 2)
    assert "TLS" not in str(caught.value)


def test_a_slow_link_to_a_worker_is_no_silence(mill, processes):
    with closing(SlowRelay(mill.address, 300_000, seconds=600)) as link:
        scheduler = processes.proofmill("scheduler", worker_addresses=link.address, worker_timeout_seconds=4)
        await_ready(client := processes.client(scheduler, retry_seconds=0), 1)
        assert client.field("babybear").sum(np.ones(700_000, np.uint32), timeout=60).to_int() == 700_000
        assert "has left" not in processes.log(scheduler)


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=["worker", "scheduler"])
def test_a_chunk_may_take_longer_than_the_service_waits_for_a_stalled_client(settings):
    with (
        proofmill.local("cpu", stall_seconds=3, **ONLY_GRPC, **settings) as mill,
        closing(SlowRelay(mill.address, 130_000, seconds=10)) as link,
        proofmill.Client(link.address, connections=1, retry_seconds=0) as client,
        ThreadPoolExecutor(1) as thread,
        proofmill.Client(link.address, connections=1, retry_seconds=0) as other,
    ):
        down = thread.submit(other.field("babybear").pad, [7], 4 * MIB)
        assert client.field("babybear").sum(np.ones(2 * MIB, np.uint32)).to_int() == 2 * MIB
        assert down.result().to_bytes() == b"\7".ljust(16 * MIB, b"\0")
