"""The work here would take minutes if it ran to its end."""

import asyncio

import pytest

import proofmill
from tests.support import eventually, refused, reserved, totals

LONG_EXPONENT = 2**380 - 1


@pytest.fixture
def long_vector(mill):
    field = mill.field("bls12-381.fq")
    with field.pad([1], 1 << 21, keep=True) as vector:
        yield vector


def test_a_deadline_stops_running_work(mill, long_vector):
    before = totals(mill, "field.pow").error_count
    with pytest.raises(proofmill.DeadlineExceeded):
        mill.field("bls12-381.fq").pow(long_vector, LONG_EXPONENT, keep=True, timeout=0.5)
    eventually(lambda: totals(mill, "field.pow").error_count == before + 1)


def test_cancelling_a_task_stops_running_and_queued_work(mill, long_vector):
    async def start_and_cancel():
        async with proofmill.AsyncClient(mill.address) as client:
            field = client.field("bls12-381.fq")
            tasks = [asyncio.ensure_future(field.pow(long_vector, LONG_EXPONENT, keep=True)) for _ in range(3)]
            await asyncio.to_thread(eventually, lambda: reserved(mill)[0] > 96 << 20)
            await asyncio.to_thread(eventually, lambda: mill.status().workers[0].calls == 3)  # memory has room for one
            for task in tasks:
                task.cancel()
            await asyncio.to_thread(eventually, lambda: totals(mill, "field.pow").error_count == before + 3)

    before = totals(mill, "field.pow").error_count
    asyncio.run(start_and_cancel())
    assert reserved(mill)[0] == 96 << 20


def test_closing_the_client_cancels_work_in_flight(mill, long_vector):
    async def start_and_close():
        async with proofmill.AsyncClient(mill.address) as client:
            call = asyncio.ensure_future(client.field("bls12-381.fq").pow(long_vector, LONG_EXPONENT, keep=True))
            await asyncio.to_thread(eventually, lambda: reserved(mill)[0] > 96 << 20)
        await call

    with refused("CANCELLED", kind=proofmill.Cancelled, saying="client was closed"):
        asyncio.run(start_and_close())
    eventually(lambda: reserved(mill)[0] == 96 << 20)


def test_results_kept_by_a_batch_that_is_given_up_are_freed(mill, long_vector):
    batch = mill.field("bls12-381.fq").batch()
    batch.neg([1], keep=True)
    batch.pow(long_vector, LONG_EXPONENT, keep=True)
    with pytest.raises(proofmill.DeadlineExceeded):
        batch.run(timeout=0.5)
    eventually(lambda: reserved(mill)[0] == 96 << 20)
