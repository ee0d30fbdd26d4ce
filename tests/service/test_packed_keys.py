"""Packed keys that are damaged, and requests that do not fit a key or the state of a PLONK proof."""

import hashlib
import struct
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

import pytest

import proofmill
from tests.circuits import DEMO
from tests.reference.packed_groth16 import PackedGroth16
from tests.reference.plonk import Plonk
from tests.rpcs import PlonkRounds, call, upload_artifact
from tests.support import refused


@pytest.fixture
def plonk(mill):
    return Plonk("bn254", 8, Random(0), mill, commitments=1)


@pytest.fixture
def groth16(mill):
    return PackedGroth16("bn254", 4, Random(0), mill, committed=(2,))


def store(mill, circuit, content=None, **params):
    kind = "plonk_key" if isinstance(circuit, Plonk) else "groth16_packed_key"
    return upload_artifact(mill, kind, circuit.params | params, content or circuit.packed())


def with_count(content, position, count):
    return content[: 4 * position] + struct.pack("<I", count) + content[4 * position + 4 :]


def test_ids_and_client_data(mill, plonk, groth16):
    data = Random(0).randbytes(512 << 10)
    for circuit, line, rpc in (
        (plonk, b"proofmill plonk_key bn254\n", "Plonk/DescribeKey"),
        (groth16, b"proofmill groth16_packed_key bn254 libsnark\n", "Groth16/GetVerifyingKey"),
    ):
        key = store(mill, circuit, content := circuit.packed(data))
        assert key == f"sha256:{hashlib.sha256(line + content).hexdigest()}"
        assert call(mill, rpc, key=key).client_data == data
        with refused("LIMIT_EXCEEDED", saying="client data"):
            store(mill, circuit, content + b"!")
    commitments = call(mill, "Plonk/DescribeKey", key=store(mill, plonk)).commitments
    assert b"".join(commitments) == plonk.points(plonk.g1, plonk.logarithms, "le")


def test_damaged_keys(mill, plonk, groth16):
    for circuit, position, count, reason in [
        (plonk, 0, 1, "MALFORMED_FILE"),
        (plonk, 0, 6, "MALFORMED_FILE"),
        (plonk, 0, 16, "MALFORMED_FILE"),
        (plonk, 0, 1 << 25, "LIMIT_EXCEEDED"),
        (plonk, 1, 65, "LIMIT_EXCEEDED"),
        (groth16, 1, 1000, "MALFORMED_FILE"),
        (groth16, 2, 3, "MALFORMED_FILE"),
        (groth16, 4, 1 << 31, "LIMIT_EXCEEDED"),
        (groth16, 5, 1 << 31, "LIMIT_EXCEEDED"),
        (groth16, 6, 1 << 31, "MALFORMED_FILE"),
        *((groth16, len(groth16.packed()) // 4 - back, 1000, "MALFORMED_FILE") for back in (1, 2, 3)),
    ]:
        with refused(reason):
            store(mill, circuit, with_count(circuit.packed(), position, count))
    for circuit in plonk, groth16:
        with refused("MALFORMED_FILE", saying="1 bytes early"):
            store(mill, circuit, circuit.packed()[:-1])
        with refused("POINT_NOT_ON_CURVE", index=0):
            store(mill, circuit, with_count(circuit.packed(), 8, 1))
        with refused("MALFORMED_REQUEST"):
            store(mill, circuit, curve="pallas")
    assert mill.artifacts.list() == []


def test_a_plonk_key_whose_parts_do_not_belong_together(mill, plonk):
    for number, name in (8, r"Qcp\[0\]"), (2, "Qm"):
        plonk.columns[number][5] += 1
        with refused("KEY_MISMATCH", saying=f"to {name} differs"):
            store(mill, plonk)
    plonk.basis.reverse()
    with refused("INCONSISTENT_SETUP", saying="Lagrange"):
        store(mill, plonk)


def test_requests_that_do_not_fit_a_groth16_key(mill, plonk, groth16):
    key, zkey, other = store(mill, groth16), mill.groth16.upload(DEMO / "factors.zkey").id, store(mill, plonk)
    commit = partial(call, mill, "Groth16/CommitSignals", key=key, values={"data": bytes(64)})
    for reason, index, changes in [
        ("RANGE_OUT_OF_BOUNDS", None, {"index": 1}),
        ("RANGE_OUT_OF_BOUNDS", None, {"key": zkey}),
        ("TYPE_MISMATCH", None, {"key": other}),
        ("WRONG_LENGTH", None, {"values": {"data": bytes(32)}}),
        ("VALUE_OUT_OF_RANGE", 1, {"values": {"data": bytes(32) + b"\xff" * 32, "encoding": "ENCODING_MONTGOMERY"}}),
    ]:
        with refused(reason, index=index):
            commit(**changes)
    with refused("UNSUPPORTED_PROTOCOL", saying="with gnark"):
        call(mill, "Groth16/Verify", key=key)
    witness = {"values": {"data": bytes(32 * mill.groth16.key(zkey).signal_count)}, "commitment_sum": bytes(64)}
    assert call(mill, "Groth16/Prove", key=zkey, witnesses=[witness]).outcomes[0].error.reason == "WITNESS_MISMATCH"


def test_wires_that_do_not_fit_a_plonk_key(mill, plonk):
    key = store(mill, plonk)
    for reason, index, changes in [
        ("WITNESS_MISMATCH", None, {"right": {"data": bytes(32 * 7)}}),
        ("WITNESS_MISMATCH", None, {"committed": []}),
        ("VALUE_OUT_OF_RANGE", 7, {"output": {"data": bytes(32 * 7) + b"\xff" * 32}}),
        ("RANGE_OUT_OF_BOUNDS", 1, {"public_inputs": plonk.sparse_column({0: 1, 8: 1})}),
        ("RANGE_OUT_OF_BOUNDS", 2, {"public_inputs": plonk.sparse_column({0: 1, 3: 1, 2: 1})}),
        ("WRONG_LENGTH", None, {"public_inputs": plonk.sparse_column({0: 1}) | {"rows": {"data": b""}}}),
        ("WRONG_LENGTH", None, {"committed": [{"values": {"data": bytes(32 * 8)}}]}),
    ]:
        with refused(reason, index=index):
            PlonkRounds(mill, plonk, key, **changes)


def test_each_round_is_answered_once_and_in_order(mill, plonk):
    key, twin = store(mill, plonk), store(mill, plonk, plonk.packed(b"another id"))
    rounds = PlonkRounds(mill, plonk, key)
    for name in PlonkRounds.NAMES[:-1]:
        for other in {*PlonkRounds.NAMES} - {name}:
            with refused("ROUND_OUT_OF_ORDER"):
                rounds.run(other)
        with refused("KEY_MISMATCH"):
            rounds.run(name, key=twin)
        with ThreadPoolExecutor(3) as threads:
            failures = [run.exception() for run in [threads.submit(rounds.run, name) for _ in range(3)]]
        assert [failure.reason for failure in failures if failure] == ["ROUND_OUT_OF_ORDER"] * 2
    with refused("VALUE_OUT_OF_RANGE"):
        rounds.run("OpenBatch", v=b"\xff" * 32)
    assert rounds.finish()
    with refused("HANDLE_NOT_FOUND", kind=proofmill.NotFound):
        rounds.run("OpenBatch")


def test_a_proof_outlives_its_keys_copy_on_the_device(mill, plonk):
    rounds = PlonkRounds(mill, plonk, key := store(mill, plonk))
    mill.artifacts.delete(key)
    store(mill, plonk)
    assert rounds.finish()
