"""The counts that a service's processes share. Here each board stands for one process."""

import mmap
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import proofmill
from proofmill.v1.cluster_pb2 import ReportResponse
from proofmill_server.core.caller import Caller
from proofmill_server.process.board import Board
from proofmill_server.rpc.api import Traffic
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.dispatcher import Dispatcher, Limits
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.placement import Demand
from proofmill_server.scheduler.routing.assignment import Assigner, Constraints
from proofmill_server.telemetry import metrics
from tests.support import eventually, refused


@pytest.fixture
def boards():
    main = Board.create(2)
    yield main, Board(main.descriptor, 0), Board(main.descriptor, 1)
    os.close(main.descriptor)


def assigner_on(board, workers=1, max_calls=1):
    assigner = Assigner(fleet := Fleet(board=board))
    for number in range(workers):
        report = ReportResponse(worker_id=f"w{number}", max_calls=max_calls, nominal_speed=1, status={"state": 1})
        fleet.record_report(WorkerEndpoint(f"worker-{number}:50051"), None, report)
    return assigner


def test_each_process_reads_what_the_others_have_posted(boards):
    main, first, second = boards
    first.post("topic", {"a": 1})
    second.post("topic", (2, "b"))
    assert [board.read("topic") for board in boards] == [[{"a": 1}, (2, "b")], [(2, "b")], [{"a": 1}]]
    second.post("topic", None)
    main.clear(0)
    assert [board.read("topic") for board in boards] == [[], [], []]


def test_a_half_written_row_reads_as_it_last_did(boards):
    main, first, _ = boards
    first.post("topic", "before")
    assert main.read("topic") == ["before"]
    first.post("topic", "after")
    with mmap.mmap(main.descriptor, 0) as memory:
        memory[memory.find(b"after")] = 0
    assert main.read("topic") == ["before"]


@pytest.mark.parametrize(
    ("caller", "admitted", "reason"),
    [
        (Caller("a"), 8, "OVERLOADED"),
        (Caller("a", share=0.75), 6, "TENANT_BUSY"),
        (Caller("a", max_calls=3), 3, "TENANT_BUSY"),
    ],
)
def test_limits_count_the_calls_of_every_process(boards, caller, admitted, reason):
    dispatchers = [Dispatcher({}, Limits(dict.fromkeys(Traffic, 8), 0, lambda: 1), board) for board in boards]
    with ExitStack() as stack:
        for number in range(admitted):
            stack.enter_context(dispatchers[number % 3].place(Traffic.OPERATION, Call(caller=caller)))
        for dispatcher in dispatchers:
            with refused(reason, kind=proofmill.ResourceExhausted):
                stack.enter_context(dispatcher.place(Traffic.OPERATION, Call(caller=caller)))
    assert [dispatcher.taken(*Traffic) for dispatcher in dispatchers] == [0, 0, 0]


def test_a_frontend_places_calls_by_the_load_of_the_others_too(boards):
    assigners = [assigner_on(board, workers=3, max_calls=8) for board in boards]
    with ExitStack() as stack:
        places = [stack.enter_context(each.assigned(Demand("long", 1000), Constraints(), Call())) for each in assigners]
        assert sorted(place.worker.id for place in places) == ["w0", "w1", "w2"]
        assert sum(assigners[0].queued_seconds()) > 2000
    assert places[0].worker.backlog_seconds(time.monotonic()) == 0


def test_frontends_take_turns_at_a_full_worker(boards):
    (main, *_), served = boards, []
    busy, other = map(assigner_on, boards[1:])

    def run(assigner, label):
        with assigner.assigned(Demand(label), Constraints(), Call()):
            served.append(label)

    with ThreadPoolExecutor(4) as threads, busy.assigned(Demand("first"), Constraints(), Call()):
        threads.submit(run, other, "other")
        eventually(lambda: len(main.read("claims")) == 1)
        for _ in range(3):
            threads.submit(run, busy, "busy")
        eventually(lambda: busy.waiting_calls == 3)
        assert served == []
    assert served == ["other", "busy", "busy", "busy"]


def test_counters_outlive_a_process_and_gauges_do_not():
    remembered = metrics.Remembered()
    for calls in (5, 2):
        remembered.retire()
        remembered.update(f"# TYPE calls_total counter\ncalls_total {calls}\n# TYPE waiting gauge\nwaiting {calls}\n")
    samples = [line for line in metrics.as_text(remembered.families).splitlines() if not line.startswith("#")]
    assert samples == ["calls_total 7.0", "waiting 2.0"]
