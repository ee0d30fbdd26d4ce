"""Jobs, through the Python client and through Google's own stubs for long-running operations."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from google.longrunning import operations_pb2, operations_pb2_grpc

import proofmill
from proofmill.v1.circom_pb2 import FullProveResponse
from tests.circuits import DEMO, wasm_circuit
from tests.support import eventually, fails, refused, totals

INPUTS = {"factors": [3, 5]}


@pytest.fixture
def key(mill):
    yield mill.groth16.upload(DEMO / "factors.zkey")
    for job in mill.jobs.list():
        mill.jobs.delete(job)


@pytest.fixture
def circuit(mill):
    return mill.circom.upload(DEMO / "factors.wasm")


@pytest.fixture
def endless(mill):
    return mill.circom.upload(wasm_circuit(run="(loop $again (br $again))", signals=98))


def test_a_job_outlives_its_client_and_gives_what_its_method_would(mill, key, circuit):
    with proofmill.Client(mill.address) as gone:
        batch = gone.jobs.submit(gone.groth16.full_prove_batch, key, circuit, [INPUTS] * 3).name
        single = gone.jobs.submit(gone.groth16.prove, key, DEMO / "factors.wtns").name
    assert [proof.public_signals for proof in mill.jobs.result(batch)] == [(15,)] * 3
    assert mill.jobs.result(mill.jobs.submit(mill.groth16.verify, key, mill.jobs.result(single))) is True
    job = mill.jobs.get(batch)
    assert (job.method, job.state, job.item_count, job.witness_count, job.done_count) == (
        ("Circom/FullProve", "succeeded", 3, 3, 3)
    )
    assert timedelta(hours=23) < job.expire_time - datetime.now(UTC) <= timedelta(days=1)
    assert [each.name for each in mill.jobs.list(done=True)][:2] == [batch, single]
    assert len(mill.jobs.result(mill.jobs.list()[0])) == 3


def test_errors_are_those_of_the_method(mill, key, circuit):
    job = mill.jobs.wait(mill.jobs.submit(mill.groth16.full_prove, key, circuit, {"factors": [1, 5]}))
    assert (job.state, job.error.reason) == ("failed", "ASSERTION_FAILED")
    with refused("MISSING_SIGNAL") as caught:
        mill.jobs.result(mill.jobs.submit(mill.groth16.full_prove_batch, key, circuit, [INPUTS, {}]))
    assert caught.value.outcomes[0].public_signals == (15,)
    mill.artifacts.delete(circuit)
    with refused("ARTIFACT_NOT_FOUND", kind=proofmill.NotFound):
        mill.jobs.submit(mill.groth16.full_prove, key, circuit, INPUTS)
    for method in mill.circom.witness, mill.groth16.upload, print:
        with refused("TYPE_MISMATCH", saying="a job is a method"):
            mill.jobs.submit(method, circuit, INPUTS)


def test_a_repeated_key_proves_once(mill, key, circuit):
    long, before = b'{"factors": [3, 5]}' + b" " * (4 << 20), totals(mill, "groth16.full_prove").count

    def submit(inputs=long):
        return mill.jobs.submit(mill.groth16.full_prove, key, circuit, inputs, idempotency_key="order-17")

    with ThreadPoolExecutor() as threads:
        jobs = list(threads.map(submit, [long] * 4))
    assert len({mill.jobs.result(job) for job in [*jobs, submit()]}) == 1
    assert totals(mill, "groth16.full_prove").count == before + 1
    with refused("IDEMPOTENCY_KEY_REUSED"):
        submit(long.replace(b"5", b"7"))
    mill.jobs.delete(jobs[0])
    assert mill.jobs.result(submit({"factors": [3, 7]})).public_signals == (21,)


def test_jobs_queue_for_half_the_places_and_can_be_cancelled(mill, key, endless):
    jobs = [mill.jobs.submit(mill.groth16.full_prove, key, endless, {"a": 1}) for _ in range(3)]
    eventually(lambda: [mill.jobs.get(job).state for job in jobs] == ["running", "running", "queued"])
    assert mill.field("babybear").mul(6, 7).to_int() == 42
    with pytest.raises(proofmill.DeadlineExceeded):
        mill.jobs.wait(jobs[0], timeout=0.2)
    assert len(mill.jobs.list(done=False)) == 3
    assert [mill.jobs.cancel(job).state for job in reversed(jobs)] == ["cancelled"] * 3
    with refused("JOB_CANCELLED", kind=proofmill.Cancelled):
        mill.jobs.result(jobs[0])
    eventually(lambda: not mill.status().workers[0].running)


def test_googles_stubs_follow_a_job(mill, raw, key, circuit):
    stub, pb = operations_pb2_grpc.OperationsStub(raw.channel), operations_pb2
    names = sorted(mill.jobs.submit(mill.groth16.full_prove, key, circuit, INPUTS).name for _ in range(2))
    while not (operation := stub.WaitOperation(pb.WaitOperationRequest(name=names[0]))).done:
        pass
    assert operation.response.Unpack(response := FullProveResponse())
    assert response.outcomes[0].proof.public_signals == (15).to_bytes(32, "little")
    first = stub.ListOperations(pb.ListOperationsRequest(name="jobs", page_size=1))
    last = stub.ListOperations(pb.ListOperationsRequest(page_token=first.next_page_token))
    assert ([each.name for each in (*first.operations, *last.operations)], last.next_page_token) == (names, "")
    stub.CancelOperation(pb.CancelOperationRequest(name=names[0]))
    assert stub.GetOperation(pb.GetOperationRequest(name=names[0])) == operation
    stub.DeleteOperation(pb.DeleteOperationRequest(name=names[0]))
    with fails("NOT_FOUND", "JOB_NOT_FOUND"):
        stub.GetOperation(pb.GetOperationRequest(name=names[0]))


def test_asyncio(mill, key, circuit):
    async def prove():
        async with proofmill.AsyncClient(mill.address) as client:
            return await client.jobs.result(await client.jobs.submit(client.groth16.full_prove, key, circuit, INPUTS))

    assert asyncio.run(prove()).public_signals == (15,)


def test_the_store_has_no_input_and_forgets_in_time(tmp_path):
    with proofmill.local("cpu", store=tmp_path, job_retention_seconds=2, worker_timeout_seconds=1) as mill:
        key, circuit = mill.groth16.upload(DEMO / "factors.zkey"), mill.circom.upload(DEMO / "factors.wasm")
        inputs = b'{"factors": [1, "918273645"]}'
        mill.jobs.wait(job := mill.jobs.submit(mill.groth16.full_prove, key, circuit, inputs, idempotency_key="hidden"))
        record = tmp_path / "default" / job.name
        assert not any(word in record.read_bytes() for word in (b"918273645", b"hidden"))
        eventually(lambda: not record.exists())
        assert time.time() > job.create_time.timestamp() + 2
        with refused("JOB_NOT_FOUND", kind=proofmill.NotFound):
            mill.jobs.get(job)

        record.write_bytes(bytes(50))
        with refused("STORE_DAMAGED", kind=proofmill.Internal):
            mill.jobs.get(job)
        assert mill.jobs.list() == []
        mill.jobs.delete(job)
        assert not record.exists()
