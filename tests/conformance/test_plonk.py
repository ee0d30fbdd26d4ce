"""PLONK's rounds against the paper's verifier. tests/integration/test_gnark.py has gnark's."""

from random import Random

import pytest

import proofmill
from tests.reference.plonk import Plonk
from tests.rpcs import PlonkRounds, upload_artifact
from tests.support import refused


def stored(mill, curve, size, **options):
    circuit = Plonk(curve, size, Random(f"{curve} {size}"), mill, **options)
    return circuit, upload_artifact(mill, "plonk_key", circuit.params, circuit.packed())


@pytest.mark.parametrize(
    ("curve", "size", "public", "commitments"),
    [
        ("bn254", 2, 0, 0),
        ("bn254", 4, 4, 1),
        ("bn254", 8, 1, 0),
        ("bn254", 2048, 3, 2),
        ("bls12-381", 16, 2, 1),
        ("bls12-377", 64, 2, 1),
    ],
)
def test_proofs_with_and_without_tables(mill, curve, size, public, commitments):
    circuit, key = stored(mill, curve, size, public=public, commitments=commitments)
    assert PlonkRounds(mill, circuit, key).finish()
    assert mill.artifacts.load(key).table_bytes > 0
    assert PlonkRounds(mill, circuit, key).finish(blind_parts=True)


def test_every_commitment_is_blinded_afresh_and_the_verifier_can_refuse(mill):
    circuit, key = stored(mill, "bn254", 8)
    first, second = (PlonkRounds(mill, circuit, key) for _ in range(2))
    second.challenges = first.challenges
    assert first.finish()
    assert second.finish()
    points = [
        {*answers["CommitWires"].commitments, answers["CommitPermutation"].commitment}
        for answers in (first.answers, second.answers)
    ]
    assert len(points[0] | points[1]) == 8
    first.answers["OpenBatch"] = second.answers["OpenBatch"]
    assert not first.finish()


@pytest.mark.parametrize("size", [2, 8, 64])
def test_wires_that_break_a_constraint(mill, size):
    circuit, key = stored(mill, "bn254", size)
    other_input = circuit.sparse_column({row: value + 1 for row, value in circuit.public.items()})
    all_different = {"data": circuit.scalars(range(2, size + 2))}
    for constraint, changes in ("gate", {"public_inputs": other_input}), ("copy", {"left": all_different}):
        rounds = PlonkRounds(mill, circuit, key, **changes)
        with refused("UNSATISFIED_WITNESS", kind=proofmill.UnsatisfiedWitness, saying=f"break a {constraint}"):
            rounds.finish()
        rounds.give_up()
