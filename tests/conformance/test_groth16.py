import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import proofmill
from proofmill import Proof
from tests.circuits import DEMO, FOLDERS, uneven_circuit, values_of
from tests.reference.curves import CURVES
from tests.support import refused

WITNESS = values_of((DEMO / "factors.wtns").read_bytes())


def test_every_folder_is_listed(vectors):
    assert sorted(path.name for path in (vectors / "groth16").iterdir()) == FOLDERS


@pytest.mark.parametrize("name", FOLDERS)
def test_published_keys(mill, vectors, name):
    folder, groth16 = vectors / "groth16" / name, mill.groth16
    key = groth16.upload(folder / "circuit.zkey")
    theirs = Proof.from_json(folder / "proof.json", folder / "public.json")
    ours = groth16.prove(key, folder / "witness.wtns")
    assert ours.public_json() == json.loads((folder / "public.json").read_text())
    assert groth16.verifying_key(key) == proofmill.VerifyingKey.from_json(folder / "verification_key.json")

    g1, g2 = CURVES[f"{key.curve}.g1"], CURVES[f"{key.curve}.g2"]
    tampered = [
        replace(theirs, a=ours.a),
        replace(theirs, b=g2.neg(theirs.b)),
        replace(theirs, c=g1.add(theirs.c, g1.generator)),
        replace(theirs, a=None),
        replace(theirs, a=(theirs.a[0], theirs.a[1] ^ 1)),
        replace(theirs, c=(theirs.c[0] + g1.q, theirs.c[1])),
        replace(theirs, b=g2.add(theirs.b, g2.mul(g2.r, g2.random_point(Random(0))))),
        *(
            replace(theirs, public_signals=(theirs.public_signals[0] + step, *theirs.public_signals[1:]))
            for step in (1, g1.r)
            if theirs.public_signals
        ),
    ]
    upstream = [Proof.from_json(path, folder / "public.json") for path in folder.glob("upstream_proof.json")]
    verdicts = groth16.verify_batch(folder / "verification_key.json", [ours, theirs, *upstream, *tampered])
    assert verdicts == [True] * (2 + len(upstream)) + [False] * len(tampered)


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_setup_and_uneven_rows(mill, curve, tmp_path):
    r1cs, wtns = uneven_circuit(curve, Random(curve))
    mill.groth16.setup(r1cs, tmp_path / "key")
    key = mill.groth16.upload(tmp_path / "key")
    assert (key.curve, key.public_signal_count, key.domain_size) == (curve, 40, 64)
    proof = mill.groth16.prove(key, wtns)
    assert list(proof.public_signals) == values_of(wtns)[1:41]
    assert (
        mill.groth16.verify_batch(key, [proof, replace(proof, public_signals=(*proof.public_signals[:-1], 7))] * 20)
        == [True, False] * 20
    )


def test_every_form_of_witness_with_and_without_tables(mill):
    key, field = mill.groth16.upload(DEMO / "factors.zkey"), mill.field("bn254.fr")
    shared = mill.shared_array((len(WITNESS), 8), np.uint32)
    shared[:] = field.convert(WITNESS).to_numpy()
    with field.upload(WITNESS) as resident:
        forms = [DEMO / "factors.wtns", (DEMO / "factors.wtns").read_bytes(), WITNESS, shared, resident]
        proofs = mill.groth16.prove_batch(key, forms)
        assert mill.artifacts.load(key).table_bytes > 0
        proofs += mill.groth16.prove_batch(key, forms)
    assert {proof.public_signals for proof in proofs} == {(2**64 + 1,)}
    assert len({proof.a for proof in proofs}) == len({proof.b for proof in proofs}) == 10
    assert all(mill.groth16.verify_batch(key, proofs))
    assert mill.groth16.prove_batch(key, []) == mill.groth16.verify_batch(key, []) == []


def test_bad_witnesses_fail_alone(mill):
    key, r = mill.groth16.upload(DEMO / "factors.zkey"), CURVES["bn254.g1"].r
    mill.artifacts.load(key)
    bad = [
        [1, 15, *WITNESS[2:]],
        [*WITNESS[:50], r, *WITNESS[51:]],
        WITNESS[:-1],
        [0, *WITNESS[1:]],
        [r] * len(WITNESS),
    ]
    with refused("UNSATISFIED_WITNESS", kind=proofmill.UnsatisfiedWitness) as caught:
        mill.groth16.prove_batch(key, [WITNESS, *bad, WITNESS])
    first, *errors, last = caught.value.outcomes
    assert mill.groth16.verify_batch(key, [first, last]) == [True, True]
    assert [(error.reason, error.index) for error in errors] == [
        ("UNSATISFIED_WITNESS", None),
        ("VALUE_OUT_OF_RANGE", 50),
        ("WITNESS_MISMATCH", None),
        ("UNSATISFIED_WITNESS", 0),
        ("VALUE_OUT_OF_RANGE", 0),
    ]


def test_concurrent_proofs_and_a_long_batch(mill):
    key = mill.groth16.upload(DEMO / "factors.zkey")
    with ThreadPoolExecutor(6) as threads:
        batches = list(threads.map(lambda count: mill.groth16.prove_batch(key, [WITNESS] * count), [40, 1, 1, 2, 1, 3]))
    assert mill.groth16.verify_batch(key, [proof for batch in batches for proof in batch]) == [True] * 48
