"""Dynamic batching on a worker: calls that arrive together share launches, and each gets what it would get alone."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

import proofmill
from proofmill_kernels.devices import Traits
from proofmill_kernels.errors import Cancelled
from proofmill_server.cli.workloads import blob_setup_text
from proofmill_server.core.caller import Caller
from proofmill_server.core.config import Settings
from proofmill_server.core.failures import public
from proofmill_server.operations.common.batching import coalescer_of
from proofmill_server.operations.common.coalescing import LANES, Coalescer
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.device import Device, WorkerIndex
from proofmill_server.rpc.call import Call
from proofmill_server.telemetry import metrics
from proofmill_server.worker.jobs.runner import JobRunner
from proofmill_server.worker.serving import serve_operation
from proofmill_server.worker.state import Worker
from proofmill_server.worker.workload import Workload
from tests.circuits import DEMO
from tests.conftest import ROOT
from tests.service.batch_cases import BLOB_RPCS, FR, G1, blob_crowds, elements, points, small_crowds
from tests.support import eventually

SMALL = list(small_crowds())
MSM = next(crowd.together[0] for rpc, crowd in SMALL if rpc == "Msm/Multiply")


class Service:
    """A worker in this process, whose lanes can be held."""

    def __init__(self, device, threads):
        self.device, self.threads = device, threads
        self.worker = Worker(device, Workload(1, lambda: None), JobRunner(device))

    def call(self, rpc, fields, call=None):
        operation, call = REGISTRY.operations[rpc], call or Call()
        with call.holds:
            request = operation.method.descriptor.input_type._concrete_class(**fields)
            return serve_operation(self.worker, operation, request, call)

    def answer(self, rpc, fields, call=None):
        """Returns the response or the error, without what differs from run to run."""
        try:
            response = self.call(rpc, fields, call)
        except Exception as cause:
            error = public(cause)
            return type(error), str(error), error.reason, error.index
        assert response.execution.device == self.device.id
        response.ClearField("execution")
        for outcome in response.outcomes if rpc.endswith("Prove") else ():
            for part in "abc" if outcome.HasField("proof") else ():
                outcome.proof.ClearField(part)  # which is random, and was verified
        return response

    def queue(self, rpc, fields, call=None):
        """Starts a call, and returns once it waits for a lane or has ended."""
        before = (coalescer := coalescer_of(REGISTRY.operations[rpc].metric)).waiting()
        future = self.threads.submit(self.answer, rpc, fields, call)
        eventually(lambda: future.done() or coalescer.waiting() > before, 120)
        return future

    @contextmanager
    def busy(self, rpc, fields):
        """Holds every lane of this request's queue, with calls whose work waits for the end of the block."""
        calls, entered, gate, run = (
            [Call() for _ in range(LANES)],
            threading.Semaphore(0),
            threading.Event(),
            Coalescer.run,
        )

        def gated_run(coalescer, key, items, fill, work, budget, *rest):
            def gated(*arguments):
                entered.release()
                gate.wait()
                return work(*arguments)

            return run(
                coalescer, key, items, fill, gated if any(c.budget is budget for c in calls) else work, budget, *rest
            )

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Coalescer, "run", gated_run)
            holders = [self.threads.submit(self.answer, rpc, fields, call) for call in calls]
            try:
                assert all(entered.acquire(timeout=60) for _ in calls), "the request has no batch form"
                yield
            finally:
                for call in calls:
                    call.cancel()
                gate.set()
                for holder in holders:
                    holder.result()

    def counts(self):
        return {name: (tally.count, tally.errors) for name, tally in self.worker.totals.snapshot().items()}

    def require_sharing(self, rpc, crowd):
        requests, before = [*crowd.together, *crowd.apart], batched_calls(rpc)
        alone = [self.answer(rpc, fields) for fields in requests]
        assert batched_calls(rpc) == before
        with self.busy(rpc, crowd.together[0]):
            calls = [self.queue(rpc, fields) for fields in requests]
            assert [call.done() for call in calls] == [False] * len(crowd.together) + [True] * len(crowd.apart)
        assert [call.result() for call in calls] == alone
        assert batched_calls(rpc) - before >= len(crowd.together)


def batched_calls(rpc):
    labels = {"operation": REGISTRY.operations[rpc].metric}
    return metrics.WORKER.get_sample_value("proofmill_batched_calls_total", labels) or 0


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with proofmill.local("cpu", store=(path := tmp_path_factory.mktemp("store"))) as mill:
        powers = points(G1, *(5**i for i in range(8)))
        mill.group(G1).upload(powers, name="bases")
        mill.groth16.upload(DEMO / "factors.zkey", name="key")
        mill.circom.upload(DEMO / "factors.wasm", name="circuit")
        mill.kzg.upload_points("bn254", powers, points("bn254.g2", 1, 5), name="setup")
    return path


@pytest.fixture(scope="module")
def device(store):
    with Device(Settings(backend="cpu", store=str(store)), WorkerIndex(), REGISTRY.kinds) as device:
        device.artifacts.start([])
        yield device


@pytest.fixture
def service(device):
    with ThreadPoolExecutor(32) as threads:
        yield Service(device, threads)
    eventually(lambda: device.engine.memory.reserved == device.engine.cache.total_bytes())
    eventually(lambda: device.engine.host_memory.reserved == 0)


@pytest.mark.parametrize(("rpc", "crowd"), SMALL, ids=[rpc for rpc, _ in SMALL])
def test_calls_share_a_batch_and_get_what_they_would_alone(service, rpc, crowd, monkeypatch):
    if rpc.endswith("Prove"):  # a CPU has too few threads for two proofs at once
        monkeypatch.setattr(service.device.engine, "traits", replace(service.device.engine.traits, threads=1024))
    service.require_sharing(rpc, crowd)


@pytest.mark.integration
def test_calls_on_blobs_share_a_batch_and_get_what_they_would_alone(service, store, monkeypatch):
    monkeypatch.setattr(Traits, "short_cost", 1e9)  # as on a GPU
    with proofmill.local("cpu", store=store) as mill:
        mill.kzg.upload(blob_setup_text(mill, 5), name="blob-setup")
    crowds = list(blob_crowds(service.call))
    assert {rpc for rpc, _ in crowds} == set(BLOB_RPCS)
    for rpc, crowd in crowds:
        service.require_sharing(rpc, crowd)


def test_every_batch_form_is_tested_and_documented():
    batched = {rpc for rpc, operation in REGISTRY.operations.items() if operation.max_batch_size}
    assert batched == {rpc for rpc, _ in SMALL} | set(BLOB_RPCS)
    section = (ROOT / "docs/scheduling.md").read_text().partition("## Dynamic batching")[2].partition("\n## ")[0]
    shared, _, alone = section.partition("have no batch form")
    for rpc in REGISTRY.operations:
        assert f"`{rpc.replace('/', '.')}`" in (shared if rpc in batched else alone), rpc


def test_each_call_of_a_batch_is_counted_and_timed(service):
    rpc, crowd = next(case for case in SMALL if case[0] == "Msm/BatchMultiply")
    with service.busy(rpc, crowd.together[0]):
        calls = [Call() for _ in crowd.together]
        answers = [service.queue(rpc, fields, call) for fields, call in zip(crowd.together, calls, strict=True)]
    assert [len(answer.result().outcomes) for answer in answers] == [1, 3, 3]
    assert service.counts() == {"msm": (LANES + 7, LANES + 3)}  # the calls that held the lanes were cancelled
    assert all(min(c.budget.queue_seconds, c.budget.compute_seconds, c.budget.products) > 0 for c in calls)


def test_a_tenant_neither_joins_nor_waits_for_the_batches_of_another(service):
    request = {"field": FR, "operations": [{"square": {"values": elements(1)}}]}
    with service.busy("FieldOps/Compute", request):
        own, other = (service.queue("FieldOps/Compute", request, Call(caller=c)) for c in (Caller(), Caller("acme")))
        assert (own.done(), other.done()) == (False, True)
    assert own.result() == other.result()


def test_a_call_whose_operand_is_arriving_holds_no_lane_and_joins_once_it_is_there(service):
    data, expected = MSM["scalars"]["values"]["data"], service.answer("Msm/Multiply", MSM)
    with service.device.engine.allocate_host(len(data)) as allocation:
        handle = service.device.handles.add(Caller(), buffer := HostBuffer(allocation, len(data)))
    calls, request = [Call() for _ in range(LANES + 1)], MSM | {"scalars": {"values": {"buffer": {"handle": handle}}}}
    slow = [service.threads.submit(service.answer, "Msm/Multiply", request, call) for call in calls]
    eventually(lambda: all(call.budget.streamed_inputs for call in calls))
    assert service.answer("Msm/Multiply", MSM) == expected
    with service.busy("Msm/Multiply", MSM):
        buffer.write(0, memoryview(data))
        eventually(lambda: coalescer_of("msm").waiting() == len(calls))
    assert [answer.result() for answer in slow] == [expected] * len(calls)
    assert all(0 < call.budget.transfer_seconds < call.budget.compute_seconds for call in calls)
    service.device.handles.release(Caller().tenant, [handle])


def test_a_cancelled_call_leaves_the_others_their_results(service):
    expected, calls = service.answer("Msm/Multiply", MSM), [Call() for _ in range(3)]
    with service.busy("Msm/Multiply", MSM):
        answers = [service.queue("Msm/Multiply", MSM, call) for call in calls]
        calls[0].budget.token.cancel(Cancelled("gone"))
        assert answers[0].result()[0] is proofmill.Cancelled
    assert [answer.result() for answer in answers[1:]] == [expected] * 2


def test_a_large_call_waits_for_no_lane(service):
    def square(count):
        return {"field": "babybear", "operations": [{"square": {"values": {"data": bytes(4 * count)}}}]}

    with service.busy("FieldOps/Compute", square(1)), pytest.MonkeyPatch.context() as patch:
        patch.setattr("proofmill_server.operations.common.batching._MAX_SMALL_BYTES", 4000)
        assert [service.queue("FieldOps/Compute", square(count)).done() for count in (1000, 1001)] == [False, True]
        patch.setattr(Traits, "short_cost", 100)
        assert service.queue("FieldOps/Compute", square(1000)).done()
