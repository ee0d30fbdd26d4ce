"""Witnesses and proofs from a circuit's inputs, by its .wasm and by its graph."""

import hashlib
import json
from random import Random

import numpy as np
import pytest

import proofmill
from tests.circuits import DEMO, graph, values_of, wasm_circuit
from tests.reference.fields import MODULI
from tests.support import refused, totals

FACTORS = [274177, 67280421310721]
SEMAPHORE_DIGEST = "ea1ea319b5d68ea286a78359db89936941ff6a2cf21057df07fad6a3522c66ec"
SHA256_DIGEST = "2dab8b4bbb8c95f76492e1ab066b7a7b170207198daed3e90b79c4512dd3501c"


@pytest.fixture
def circuit(mill):
    return mill.circom.upload(DEMO / "factors.wasm", name="factors")


@pytest.fixture
def key(mill):
    return mill.groth16.upload(DEMO / "factors.zkey", name="key")


def test_a_key_that_was_deleted_proves_no_more(mill, circuit, key):
    assert mill.groth16.verify(key, mill.groth16.full_prove(key, circuit, {"factors": FACTORS}))
    mill.artifacts.delete(key)
    with refused("ARTIFACT_NOT_FOUND", kind=proofmill.NotFound):
        mill.groth16.full_prove(key, circuit, {"factors": FACTORS})


def test_a_circuit_is_an_artifact_that_takes_no_device_memory(mill, circuit):
    assert mill.circom.circuit("factors") == circuit == proofmill.Circuit(circuit.id, "bn254", 98, 2)
    digest = hashlib.sha256(b"proofmill circom_circuit\n" + (DEMO / "factors.wasm").read_bytes())
    stored = mill.artifacts.load(circuit)
    assert (stored.id, stored.kind, stored.device_bytes) == (f"sha256:{digest.hexdigest()}", "circom_circuit", 0)
    assert not mill.status().workers[0].artifacts


@pytest.mark.parametrize(
    "inputs",
    [DEMO / "input.json", (DEMO / "input.json").read_bytes(), {"factors": FACTORS}, {"factors": np.array(FACTORS)}],
    ids=["path", "bytes", "integers", "array"],
)
def test_the_witness_is_snarkjss(mill, circuit, inputs):
    assert mill.circom.witness(circuit, inputs) == (DEMO / "factors.wtns").read_bytes()


def test_pythons_integers_are_exact_at_any_size_and_a_long_witness_comes_by_a_buffer(mill):
    echo = mill.circom.upload(wasm_circuit(signals=120_000))
    for number in 2**200 + 1, -5, 2**8000:
        witness = values_of(mill.circom.witness(echo, {"a": number}))
        assert witness == [1] + [number % MODULI["bn254.fr"]] * 119_999


def test_long_inputs_go_by_a_buffer(mill, circuit, key):
    padded = (DEMO / "input.json").read_bytes() + b" " * (5 << 20)
    assert mill.groth16.full_prove(key, circuit, padded).public_signals == (2**64 + 1,)


def test_a_bad_item_fails_alone_and_names_its_file(mill, circuit, key, tmp_path):
    (bad := tmp_path / "bad.json").write_text('{"factors": [1, 5]}')
    batch = [{"factors": [n, n + 1]} for n in range(2, 12)]
    before = totals(mill, "groth16.full_prove")
    with refused("ASSERTION_FAILED", saying=r"bad.json: .*template ProperFactor_0 line: 20; .*Factors_1") as caught:
        mill.groth16.full_prove_batch(key, circuit, [*batch[:4], bad, *batch[4:]])
    proofs = [outcome for outcome in caught.value.outcomes if outcome is not caught.value]
    assert caught.value.outcomes[4] is caught.value
    assert [proof.public_signals for proof in proofs] == [(n * (n + 1),) for n in range(2, 12)]
    assert all(mill.groth16.verify_batch(key, proofs))
    after = totals(mill, "groth16.full_prove")
    assert (after.count - before.count, after.error_count - before.error_count) == (11, 1)
    assert mill.groth16.full_prove_batch(key, circuit, []) == []


@pytest.mark.parametrize(
    ("inputs", "reason", "saying"),
    [
        ({}, "MISSING_SIGNAL", "lack 2 of the circuit's 2 values"),
        ({"factors": FACTORS, "factor": 1}, "UNKNOWN_SIGNAL", "no input signal 'factor'"),
        ({"main.factors": FACTORS}, "UNKNOWN_SIGNAL", "leave out `main.`"),
        ({"factors": [3, 4, 5]}, "WRONG_LENGTH", "'factors' has 3 values, and takes 2"),
        ({"factors": [3, object()]}, "TYPE_MISMATCH", "'factors' cannot be object"),
        (DEMO / "factors.wtns", "MALFORMED_FILE", "it is a witness"),
    ],
)
def test_wrong_inputs(mill, circuit, inputs, reason, saying):
    with refused(reason, saying=saying):
        mill.circom.witness(circuit, inputs)


def test_a_circuit_and_a_key_that_do_not_match_say_so(mill, key):
    with refused("CIRCUIT_MISMATCH", saying="2 signals on bn254, and the key 98 on bn254"):
        mill.groth16.full_prove(key, mill.circom.upload(wasm_circuit()), {"a": 1})
    other_curve = mill.circom.upload(wasm_circuit(modulus=MODULI["bls12-381.fr"], signals=98))
    with refused("CIRCUIT_MISMATCH", saying="on bls12-381"):
        mill.groth16.full_prove(key, other_curve, {"a": 1})
    with refused("UNSATISFIED_WITNESS", kind=proofmill.UnsatisfiedWitness, saying="one compilation"):
        mill.groth16.full_prove(key, mill.circom.upload(wasm_circuit(signals=98)), {"a": 3})


def test_files_of_other_kinds_are_named(mill, circuit, key):
    with refused("MALFORMED_FILE", saying="not a circuit's .wasm or graph: it is a proving key"):
        mill.circom.upload(DEMO / "factors.zkey")
    with refused("MALFORMED_FILE", saying="it is a witness graph"):
        mill.groth16.prove(key, b"wtns.graph.001" + bytes(64))
    with refused("TYPE_MISMATCH", saying="key is not a circom circuit"):
        mill.circom.circuit("key")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ops.001.graph", "ops.wtns"),
        ("ops.002.graph", "ops.wtns"),
        ("bus.002.graph", "bus.wtns"),
        ("semaphore32.graph.xz", SEMAPHORE_DIGEST),
        ("semaphore32.old.graph.xz", SEMAPHORE_DIGEST),
        ("sha256.graph.xz", SHA256_DIGEST),
    ],
)
def test_each_graph_gives_its_witness(mill, vectors, name, expected):
    folder, circuit = vectors / "witness", mill.circom.upload(graph(vectors, name))
    if expected.endswith(".wtns"):
        expected = hashlib.sha256((folder / expected).read_bytes()).hexdigest()
    for _ in range(2):  # the second run finds the first's values in place
        witness = mill.circom.witness(circuit, folder / f"{name.partition('.')[0]}.input.json")
        assert hashlib.sha256(witness).hexdigest() == expected


def test_the_semaphore_graph_proves_with_its_key(mill, vectors):
    folder, circuit = vectors / "groth16/bn254_semaphore32", mill.circom.upload(graph(vectors, "semaphore32.graph.xz"))
    key = mill.groth16.upload(folder / "circuit.zkey")
    inputs = json.loads((vectors / "witness/semaphore32.input.json").read_text())
    with refused("UNSATISFIED_WITNESS", kind=proofmill.UnsatisfiedWitness, saying="only the .wasm can name") as caught:
        mill.groth16.full_prove_batch(key, circuit, [inputs, inputs | {"secret": 2**251 - 1}])
    proof = caught.value.outcomes[0]
    assert proof.public_json() == json.loads((folder / "public.json").read_text())
    assert mill.groth16.verify(folder / "verification_key.json", proof)


def test_a_graph_names_what_is_wrong_with_a_bus(mill, vectors):
    circuit = mill.circom.upload(graph(vectors, "bus.002.graph"))
    inputs = json.loads((vectors / "witness/bus.input.json").read_text())
    whole = {name: [*_leaves(value)] for name, value in inputs.items()}
    assert mill.circom.witness(circuit, whole) == (vectors / "witness/bus.wtns").read_bytes()
    del inputs["q"][1]["ends"][0]["y"]
    with refused("MISSING_SIGNAL", saying=r"lack the signal 'q\[1\].ends\[0\].y'"):
        mill.circom.witness(circuit, inputs)
    for name in "q[2].tag", "q.tag", "q[1]", "q[1].z", "q[1].tag.z", "k.z":
        with refused("UNKNOWN_SIGNAL"):
            mill.circom.witness(circuit, {name: 1})


def test_a_damaged_graph_is_refused_or_runs_within_its_memory(mill, vectors):
    rng, sound, reasons = Random(0), graph(vectors, "bus.002.graph"), set()
    for _ in range(60):
        damaged = bytearray(sound)
        damaged[rng.randrange(11, len(sound))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        try:
            circuit = mill.circom.upload(damaged[: rng.choice([len(sound)] * 5 + [rng.randrange(11, len(sound))])])
            assert len(values_of(mill.circom.witness(circuit, vectors / "witness/bus.input.json"))) > 0
        except proofmill.InvalidInput as error:
            reasons.add(error.reason)
    assert "MALFORMED_FILE" in reasons


def _leaves(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value
