"""snarkjs accepts our proofs, and proves with our keys."""

import json
import shutil
import subprocess
from random import Random

import pytest

from tests.circuits import DEMO, FOLDERS, uneven_circuit
from tests.conftest import ROOT
from tests.support import GPU_BACKENDS, start

pytestmark = pytest.mark.integration

SNARKJS = ROOT / "benchmarks/circom/node_modules/snarkjs/build/cli.cjs"


@pytest.fixture(scope="module", params=["cpu", pytest.param("opencl", marks=pytest.mark.slow), *GPU_BACKENDS])
def mill(request):
    if not SNARKJS.exists() or not shutil.which("node"):
        pytest.skip("snarkjs is not installed; run `npm ci` in benchmarks/circom")
    with start(request.param) as mill:
        yield mill


def snarkjs(*arguments):
    done = subprocess.run(["node", SNARKJS, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def accepts(verification_key, proof, directory):
    (directory / "proof.json").write_text(json.dumps(proof.to_json()))
    (directory / "public.json").write_text(json.dumps(proof.public_json()))
    return "OK!" in snarkjs("groth16", "verify", verification_key, directory / "public.json", directory / "proof.json")


@pytest.mark.parametrize("name", FOLDERS)
def test_it_accepts_our_proofs(mill, vectors, tmp_path, name):
    folder = vectors / "groth16" / name
    proof = mill.groth16.prove(mill.groth16.upload(folder / "circuit.zkey"), folder / "witness.wtns")
    assert accepts(folder / "verification_key.json", proof, tmp_path)


@pytest.mark.parametrize("curve", ["bn254", "bls12-381", "circom"])
def test_it_proves_and_verifies_with_our_setup(mill, tmp_path, curve):
    demo = [(DEMO / f"factors.{kind}").read_bytes() for kind in ("r1cs", "wtns")]
    r1cs, wtns = demo if curve == "circom" else uneven_circuit(curve, Random(0))
    zkey, witness, theirs, ours = (tmp_path / name for name in ("key.zkey", "witness.wtns", "theirs.json", "ours.json"))
    witness.write_bytes(wtns)
    mill.groth16.setup(r1cs, zkey)
    snarkjs("zkey", "export", "verificationkey", zkey, theirs)
    snarkjs("groth16", "prove", zkey, witness, tmp_path / "p.json", tmp_path / "s.json")
    assert "OK!" in snarkjs("groth16", "verify", theirs, tmp_path / "s.json", tmp_path / "p.json")
    key = mill.groth16.upload(zkey)
    ours.write_text(json.dumps(mill.groth16.verifying_key(key).to_json()))
    assert accepts(ours, mill.groth16.prove(key, witness), tmp_path)


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_its_powers_of_tau_are_a_kzg_setup(mill, tmp_path, curve):
    snarkjs("powersoftau", "new", curve.replace("254", "128"), "3", tmp_path / "0.ptau")
    snarkjs("powersoftau", "contribute", tmp_path / "0.ptau", tmp_path / "1.ptau", "-e=entropy")
    setup, polynomial = mill.kzg.upload(tmp_path / "1.ptau"), list(range(1, 16))
    assert (setup.curve, setup.max_length) == (curve, 15)
    opening = mill.kzg.open(setup, polynomial, 1)
    assert opening.value == sum(polynomial)
    assert mill.kzg.verify(setup, mill.kzg.commit(setup, polynomial), opening)
