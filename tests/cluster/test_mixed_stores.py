"""Workers behind one scheduler must share a store, and one that does not is left out."""

import pytest

from proofmill.v1.cluster_pb2 import ReportResponse
from proofmill_server.rpc.conduit_link import worker_lost
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet
from tests.processes import Processes, await_ready
from tests.support import eventually


def test_the_majority_decides_and_a_tie_changes_nothing():
    fleet = Fleet()

    def join(name, store):
        return fleet.record_report(
            WorkerEndpoint(name), None, ReportResponse(worker_id=name, store=store, status={"state": 1})
        )

    def ready():
        return sorted(name for name, worker in fleet.workers.items() if worker.is_ready)

    for name, store in ("a", "one"), ("b", "two"), ("released", ""):
        join(name, store)
    assert ready() == ["a", "released"]
    last = join("c", "two")
    assert ready() == ["b", "c", "released"]
    fleet.dismiss(last, worker_lost("it has left"))
    assert ready() == ["b", "released"]
    fleet.dismiss(fleet.workers["b"], worker_lost("it has left"))
    assert ready() == ["a", "released"]


@pytest.mark.integration
def test_every_client_finds_what_was_stored(tmp_path):
    with Processes(tmp_path) as processes:
        workers = [processes.proofmill("worker", store=tmp_path / store, wait=False) for store in ("odd", "one", "one")]
        scheduler = processes.proofmill("scheduler", worker_addresses=",".join(w.address for w in workers))
        await_ready(mill := processes.client(scheduler), 2)
        eventually(lambda: "excluded" in [worker.state for worker in mill.status().workers])
        (odd,) = (worker.device.id for worker in mill.status().workers if worker.state == "excluded")
        assert odd == f"{workers[0].address}/cpu:0"
        assert f"{odd} is left out: its store is not that of the other workers" in processes.log(scheduler)
        group = mill.group("bn254.g1")
        bases = group.upload([group.generator])
        for number in range(10):
            assert processes.client(scheduler, affinity=f"client-{number}").artifacts.load(bases.id).id == bases.id
