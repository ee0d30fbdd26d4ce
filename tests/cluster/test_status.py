"""proofmill status"""

import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import proofmill
from proofmill.v1.cluster_pb2 import ReportResponse
from proofmill_server.rpc.conduit_link import worker_lost
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet

pytestmark = pytest.mark.integration


def test_it_shows_workers_artifacts_and_rates():
    with proofmill.local("cpu", workers=2, listen="127.0.0.1:0") as mill:
        group = mill.group("bn254.g1")
        command = [sys.executable, "-m", "proofmill_server", "status", "--server", mill.address]
        group.msm(bases := group.upload([group.generator], name="srs"), [2])
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as showing:
            while showing.poll() is None:  # rates cover only the last seconds
                group.msm(bases, [2])
            shown = showing.stdout.read()
        assert showing.returncode == 0
        assert all(word in shown for word in ("cpu:0.0", "cpu:0.1", "ready", "srs", "0 calls wait"))
        assert re.search(r"msm \d+\.\d", shown)
        with subprocess.Popen(
            ["env", "--default-signal=INT", *command, "--watch", "--json"], stdout=subprocess.PIPE
        ) as watching:
            views = [json.loads(watching.stdout.readline()) for _ in range(2)]
            watching.send_signal(signal.SIGINT)
            watching.communicate()
    assert watching.returncode == 0
    assert [[worker["state"] for worker in view["workers"]] for view in views] == [["ready", "ready"]] * 2


def test_it_does_not_wait_for_the_report_of_a_worker_that_has_just_left():
    fleet, endpoint, watched_since = Fleet(), WorkerEndpoint("worker:50051"), time.monotonic()
    worker = fleet.record_report(
        endpoint, None, ReportResponse(worker_id="w", status={"state": "WORKER_STATE_DRAINING"})
    )
    with ThreadPoolExecutor(1) as thread:
        refreshing = thread.submit(fleet.refresh, 60)
        endpoint.pause(60)  # until it is asked for a report
        fleet.dismiss(worker, worker_lost("it has left"))
        fleet.end_round(endpoint, watched_since)
        assert refreshing.exception(30) is None
