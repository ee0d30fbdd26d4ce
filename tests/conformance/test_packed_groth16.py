"""Groth16 with packed keys. The integration tests have those of gnark and arkworks themselves."""

from random import Random

import pytest

from tests.reference.packed_groth16 import PackedGroth16
from tests.rpcs import call, upload_artifact


def stored(mill, curve, size, **options):
    circuit = PackedGroth16(curve, size, Random(f"{curve} {size}"), mill, **options)
    return circuit, upload_artifact(mill, "groth16_packed_key", circuit.params, circuit.packed())


@pytest.mark.parametrize(
    ("curve", "reduction", "size", "public"),
    [
        ("bn254", "libsnark", 1, 0),
        ("bn254", "libsnark", 2, 1),
        ("bn254", "libsnark", 1024, 3),
        ("bls12-381", "libsnark", 8, 2),
        ("bls12-381", "circom", 8, 2),
        ("bls12-377", "libsnark", 16, 2),
    ],
)
def test_proofs_alone_and_in_a_batch(mill, curve, reduction, size, public):
    circuit, key = stored(mill, curve, size, reduction=reduction, public=public)
    right, wrong = (
        {"values": {"data": circuit.scalars([*circuit.witness[:-1], circuit.witness[-1] + error])}} for error in (0, 1)
    )
    *proved, failed = (
        outcome
        for witnesses in ([right], [right, right, wrong])
        for outcome in call(mill, "Groth16/Prove", key=key, witnesses=witnesses).outcomes
    )
    assert failed.error.reason == "UNSATISFIED_WITNESS"
    proofs = [outcome.proof for outcome in proved]
    assert {proof.public_signals for proof in proofs} == {circuit.scalars(circuit.witness[1 : 1 + public])}
    proofs[2].a = proofs[1].a
    assert [each.valid for each in call(mill, "Groth16/Verify", key=key, proofs=proofs).outcomes] == [True, True, False]


def test_commitments(mill):
    circuit, key = stored(mill, "bn254", 8, committed=(3, 0, 1))
    for index, signals in enumerate(circuit.committed):
        values = {"data": circuit.scalars(circuit.witness[i] for i in signals)}
        answer = call(mill, "Groth16/CommitSignals", key=key, index=index, values=values)
        expected = [factor * circuit.commitment(signals) for factor in (1, circuit.sigma)]
        assert answer.commitment + answer.proof_of_knowledge == circuit.points(circuit.g1, expected, "le")
    total = sum(map(circuit.commitment, circuit.committed))
    sums = [circuit.points(circuit.g1, [total + error], "le") for error in (0, 1, 0)] + [b"", b"\1" * 64]
    witnesses = [{"values": {"data": circuit.scalars(circuit.witness)}, "commitment_sum": point} for point in sums]
    outcomes = call(mill, "Groth16/Prove", key=key, witnesses=witnesses).outcomes
    reasons = [outcome.error.reason for outcome in outcomes]
    assert reasons == ["", "UNSATISFIED_WITNESS", "", "WRONG_LENGTH", "POINT_NOT_ON_CURVE"]
