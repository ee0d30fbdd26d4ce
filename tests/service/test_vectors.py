import time

import numpy as np
import pytest

import proofmill
from tests.support import eventually, refused, reserved, totals


def test_a_released_vector_is_gone(mill):
    field = mill.field("babybear")
    vector = field.add([1, 2], 1, keep=True)
    assert (len(vector), field.neg(field.neg(vector)).to_ints()) == (2, [2, 3])
    vector.release()
    vector.release()
    with refused("HANDLE_NOT_FOUND", kind=proofmill.NotFound):
        vector.to_ints()


def test_a_lease_runs_out_unless_it_is_renewed(mill):
    field = mill.field("babybear")
    with field.upload([1], lease=2) as renewed:
        renewed.renew(60)
        forgotten = field.upload([2], lease=0.05)
        eventually(lambda: reserved(mill)[0] == 512)
        with refused("HANDLE_NOT_FOUND", kind=proofmill.NotFound, saying="lease"):
            forgotten.renew()
        time.sleep(2.1)
        assert renewed.to_ints() == [1]
    with refused("LIMIT_EXCEEDED"):
        field.upload([1], lease=86401)


def test_a_vector_of_another_worker_is_lost(mill):
    with proofmill.local("cpu") as other:
        vector = other.field("babybear").upload([1])
    with refused("HANDLE_LOST", kind=proofmill.HandleLost):
        mill.field("babybear").neg(vector)


def test_a_batch_chains_on_the_device(mill):
    batch = mill.field("goldilocks").batch()
    products = batch.mul([1, 2, 3], [4, 5, 6])
    kept = batch.add(products, 1, keep=True)
    total = batch.linear_combination([2, 1], [batch.sum(products), batch.dot(kept, kept)])
    with (results := batch.run(total, kept, products))[1]:
        assert [result.to_ints() for result in results] == [[2 * 32 + 25 + 121 + 361], [5, 11, 19], [4, 10, 18]]
    assert results[0].execution.device == "cpu:0"
    assert results[0].execution.compute_seconds > 0


def test_a_failed_step_takes_only_its_dependants_with_it(mill):
    before, batch = totals(mill, "field.sub"), mill.field("babybear").batch()
    bad = batch.sub([1, 2], [1, 2, 3])
    dependant, independent = batch.neg(bad), batch.sub(5, 3)
    with refused("WRONG_LENGTH") as caught:
        batch.run(dependant, independent)
    failure, result = caught.value.outcomes
    assert (failure.reason, result.to_int()) == ("DEPENDENCY_FAILED", 2)
    after = totals(mill, "field.sub")
    assert (after.count - before.count, after.error_count - before.error_count) == (2, 1)


def test_a_long_chain_frees_its_intermediate_results(mill):
    batch = mill.field("babybear").batch()
    step = batch.pad([1], 1 << 22)
    for _ in range(20):  # 16 MiB each, under a limit of 256
        step = batch.rotate(step, -1)
    assert batch.run(batch.slice(step, 19, 22))[0].to_ints() == [0, 1, 0]


def test_results_past_the_inline_limit_come_through_buffers(mill):
    batch = mill.field("babybear").batch()
    for value in range(3):
        batch.add(np.zeros(1 << 19, np.uint32), value)
    assert [np.unique(result.to_numpy()).tolist() for result in batch.run()] == [[0], [1], [2]]


def test_too_little_device_memory(mill):
    field = mill.field("bn254.fr")
    with refused("OUT_OF_MEMORY", kind=proofmill.ResourceExhausted, saying="device memory"):
        field.pad([1], 1 << 24, keep=True)
    with field.pad([1], 5 << 20, keep=True) as large, refused("OUT_OF_MEMORY", kind=proofmill.ResourceExhausted):
        field.neg(large, keep=True)


def test_sizes_past_the_limits(mill):
    with refused("LIMIT_EXCEEDED", saying="67,108,864"):
        mill.group("bn254.g1").msm([], np.zeros(2**26 + 1, np.uint8))
    with refused("OUT_OF_MEMORY", kind=proofmill.ResourceExhausted, saying="host memory"):
        mill.field("babybear").neg(np.zeros(2**26, np.uint32))


@pytest.mark.parametrize("count", [2, 1 << 21])
def test_operands_of_unequal_length(mill, count):
    with refused("WRONG_LENGTH"):
        mill.field("babybear").add(np.zeros(count, np.uint32), np.zeros(count + 1, np.uint32))
    with refused("WRONG_LENGTH"):
        mill.group("bn254.g1").msm([(1, 2)] * 3, np.zeros(count, np.uint32))


def test_a_request_may_name_its_device(mill):
    with proofmill.Client(mill.address, device="cpu:0", affinity="mine") as named:
        assert named.field("babybear").add(1, 2).to_int() == 3
    with proofmill.Client(mill.address, device="cuda:7") as named, refused("DEVICE_NOT_FOUND", kind=proofmill.NotFound):
        named.field("babybear").add(1, 2)


def test_what_is_unknown_of_a_device_is_absent(mill):
    (device,) = mill.devices()
    assert (device.id, device.is_gpu, device.memory_limit_bytes) == ("cpu:0", False, 256 << 20)
    assert (device.uuid, device.compute_capability, device.temperature_celsius, device.power_watts) == (None,) * 4
