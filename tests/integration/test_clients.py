"""The Rust and Go clients' own tests, and every example, against a live service."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import grpc
import numpy as np
import pytest

from tests.circuits import DEMO
from tests.cluster.rolling import RollingCluster
from tests.conftest import ROOT
from tests.integration.clients import LIVE_TESTS, call_port_of, cargo, go, offering, secured_service
from tests.processes import free_address, output_of, program
from tests.robustness.failing import failing
from tests.robustness.relay import Relay, SlowRelay
from tests.support import eventually

pytestmark = [pytest.mark.integration, pytest.mark.timeout(2400)]


def test_rust_agrees_with_arkworks_and_halo2curves(processes):
    assert "test result: ok" in cargo("test", env=secured_service(processes))


def test_go_agrees_with_gnark(processes):
    assert go("test", "-count=1", ".", env=secured_service(processes)).startswith("ok")


def test_rust_agrees_with_the_vectors_of_blobs(processes, vectors):
    env = {"PROOFMILL_SERVER": processes.proofmill("serve").address, "TEST_VECTORS": vectors.resolve()}
    assert "6 passed" in cargo("test", "--test", "live", "--", "--ignored", "blobs::", env=env)


def test_go_agrees_with_go_eth_kzg_and_builds_a_blob_transaction(processes, vectors):
    setup = vectors.resolve() / "eip4844/trusted_setup.txt"
    env = {"PROOFMILL_SERVER": processes.proofmill("serve").address, "TRUSTED_SETUP": setup}
    assert go("test", "-count=1", ".", env=env, module="examples/blobtx").startswith("ok")


RETRY_TESTS = {
    "rust": partial(cargo, "test", "--test", "live", "--", "--ignored", "retries"),
    "go": partial(go, "test", "-count=1", "-run", "TestAFullQueueIsWaitedOut", "."),
}
FIRST_TRIES = 5  # each makes one call with retries off, and then four at once with them on


@pytest.mark.parametrize("language", RETRY_TESTS)
def test_a_full_queue_is_waited_out(processes, language):
    """A call that waits for a worker holds the only place. The worker starts once a second try has been refused."""
    worker = free_address()
    scheduler = processes.proofmill("scheduler", worker_addresses=worker, max_queued_calls=1, log_level="debug")

    def has_refused_a_retry():
        return processes.log(scheduler).count("OVERLOADED") > FIRST_TRIES

    with ThreadPoolExecutor(2) as threads, processes.client(scheduler) as mill:
        threads.submit(mill.field("babybear").mul, 6, 7)
        eventually(lambda: mill.status().waiting_calls == 1)
        run = threads.submit(RETRY_TESTS[language], env={"FULL_SERVER": scheduler.address})
        eventually(lambda: run.done() or has_refused_a_retry(), 2000)
        processes.proofmill("worker", worker)
        run.result()
    assert has_refused_a_retry()


@pytest.mark.parametrize("language", LIVE_TESTS)
def test_a_first_call_that_is_cut_off_is_tried_again(language):
    cancelled, unavailable = grpc.StatusCode.CANCELLED, grpc.StatusCode.UNAVAILABLE
    with failing(cancelled, unavailable, cancelled) as (address, left):
        LIVE_TESTS[language]("a_first_call_is_tried_again", {"FAILING_SERVER": address})
    assert left == []


def test_rust_and_go_ride_out_a_rolling_restart(processes, tmp_path):
    cluster, done = RollingCluster(processes, schedulers=1), tmp_path / "done"
    with ThreadPoolExecutor() as threads:
        env = {"ROLLING_SERVER": cluster.addresses[0], "ROLLING_DONE": done}
        runs = [
            threads.submit(run, "a_rolling_restart_fails_no_call", env | {"ROLLING_BEGUN": tmp_path / language})
            for language, run in LIVE_TESTS.items()
        ]

        def has_failed():
            return any(run.done() for run in runs)

        try:
            eventually(lambda: has_failed() or all((tmp_path / language).exists() for language in LIVE_TESTS), 2000)
            cluster.roll_until(lambda restarts: has_failed() or restarts == 3)
        finally:
            done.touch()
    assert [run.exception() for run in runs] == [None, None]


def test_a_slow_upload_is_borne_and_a_silent_call_port_is_not(processes):
    """Both take over a minute, so they share it.

    In the upload, pings and their answers wait behind the data for longer than gRPC allows: 20 s in a client, and 60 s
    in a server.
    """
    service = processes.proofmill("worker", transfer_listen="none", call_port="none")
    port, identity = call_port_of(processes.proofmill("worker").address)

    def meet_silence(run):
        with closing(Relay(port, 10_000, cuts=False)) as relay, offering(relay.address, identity) as env:
            run("a_port_that_fails_is_given_up", env)
        assert relay.has_failed.is_set()

    with closing(SlowRelay(service.address, 40_000, seconds=65)) as link, ThreadPoolExecutor(4) as threads:
        env = {"SLOW_SERVER": link.address}
        runs = [threads.submit(run, "a_slow_link_is_no_silence", env) for run in LIVE_TESTS.values()]
        runs += [threads.submit(meet_silence, run) for run in LIVE_TESTS.values()]
        mill = processes.client(link, connections=1, retry_seconds=0)
        assert mill.field("babybear").sum(np.ones(1 << 21, np.uint32)).to_int() == 1 << 21
    assert [run.exception() for run in runs] == [None] * 4


def test_the_examples(processes):
    server, examples = processes.proofmill("serve").address, ROOT / "examples"
    program("grpcurl")
    assert '"data": "BgAAAA=="' in output_of(examples / "grpcurl.sh", server)
    assert output_of(sys.executable, examples / "kzg_pipeline.py", server) == "p(1) = 7, valid: True\n"
    circuit = DEMO / "factors.zkey", DEMO / "factors.wtns"
    assert output_of(sys.executable, examples / "many_proofs.py", *circuit, server) == "64 of 64 proofs are valid\n"
    assert "agree" in cargo("run", "--example", "msm", server)
    assert "agree" in go("run", "./examples/multiexp", "-server", server)
