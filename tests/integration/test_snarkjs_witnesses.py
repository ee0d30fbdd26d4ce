"""For circuits that others wrote, by several versions of circom, the witness is snarkjs's and it accepts the proof."""

import json
import shutil
import subprocess

import pytest

from tests.circuits import DEMO, SPELLINGS
from tests.integration.test_snarkjs import SNARKJS, accepts, snarkjs
from tests.processes import output_of
from tests.support import refused, start

pytestmark = pytest.mark.integration

PACKAGES = SNARKJS.parents[2]
COMPILERS = {"2.0.3": "circom-2.0.3", "2.0.8": "circom-2.0.8", "2.1.6": "circom-2.1.6", "2.2.3": "circom2"}
GENERATOR = [
    "5299619240641551281634865583518297030282874472190772894086521144482721001553",
    "16950150798460657717958625567821834550301663161624707787222815936182638968203",
]
# circomlib's own test circuits.
CIRCUITS = [
    ("2.0.3", "bn128", "mimc_test", {"x_in": "0x1234", "k": -2}),
    ("2.0.3", "bn128", "binsub_test", {"a": 5, "b": 77}),
    ("2.0.8", "bn128", "pointbits_loopback", {"in": GENERATOR}),
    ("2.0.8", "bls12381", "lessthan", {"in": [333, "444"]}),
    ("2.1.6", "bn128", "babypbk_test", {"in": str(3**150)}),
    ("2.1.6", "bls12381", "mimc_sponge_test", {"xL_in": 1, "xR_in": -2, "k": 3}),
    ("2.2.3", "bls12381", "poseidon3_test", {"inputs": [1, str(2**254)]}),
]


@pytest.fixture(scope="module")
def mill():
    if not SNARKJS.exists() or not shutil.which("node"):
        pytest.skip("snarkjs is not installed; run `npm ci` in benchmarks/circom")
    with start("cpu") as mill:
        yield mill


def compiled(source, directory, version="2.2.3", *flags):
    """The compiler is WebAssembly itself, and sees only what is below its working directory."""
    shutil.copytree(PACKAGES / "circomlib/circuits", directory / "circuits")
    (directory / "test/circuits").mkdir(parents=True)
    shutil.copy(source, directory / "test/circuits")
    command = ["node", PACKAGES / COMPILERS[version] / "cli.js", f"test/circuits/{source.name}", "--r1cs", "--wasm"]
    subprocess.run([*command, *flags], cwd=directory, check=True, capture_output=True)
    return directory / f"{source.stem}_js/{source.stem}.wasm", directory / f"{source.stem}.r1cs"


def same_witness(mill, wasm, text, directory):
    (inputs := directory / "input.json").write_text(text)
    snarkjs("wtns", "calculate", wasm, inputs, directory / "witness.wtns")
    return mill.circom.witness(mill.circom.upload(wasm), inputs) == (directory / "witness.wtns").read_bytes()


@pytest.mark.parametrize(("version", "prime", "name", "inputs"), CIRCUITS, ids=[each[2] for each in CIRCUITS])
def test_circomlibs_circuits(mill, tmp_path, version, prime, name, inputs):
    source, flags = PACKAGES / f"circomlib/test/circuits/{name}.circom", ["--prime", prime] * (prime != "bn128")
    wasm, r1cs = compiled(source, tmp_path, version, *flags)
    assert same_witness(mill, wasm, json.dumps(inputs), tmp_path)

    mill.groth16.setup(r1cs, tmp_path / "circuit.zkey")
    key, circuit = mill.groth16.upload(tmp_path / "circuit.zkey"), mill.circom.upload(wasm)
    (tmp_path / "key.json").write_text(json.dumps(mill.groth16.verifying_key(key).to_json()))
    assert accepts(tmp_path / "key.json", mill.groth16.full_prove(key, circuit, inputs), tmp_path)

    first, *others = inputs
    with refused("UNKNOWN_SIGNAL", saying="'typo'"):
        mill.circom.witness(circuit, {"typo": inputs[first]} | {name: inputs[name] for name in others})


def test_semaphore_with_the_key_of_its_ceremony(mill, vectors, tmp_path):
    folder, inputs = PACKAGES / "@zk-kit/semaphore-artifacts", vectors / "witness/semaphore32.input.json"
    assert same_witness(mill, folder / "semaphore-32.wasm", inputs.read_text(), tmp_path)
    key, circuit = mill.groth16.upload(folder / "semaphore-32.zkey"), mill.circom.upload(folder / "semaphore-32.wasm")
    proof = mill.groth16.full_prove(key, circuit, inputs)
    assert accepts(folder / "semaphore-32.json", proof, tmp_path)
    theirs = snarkjs("zkey", "export", "soliditycalldata", tmp_path / "public.json", tmp_path / "proof.json")
    assert proof.to_calldata() + "\n" == theirs
    with refused("ASSERTION_FAILED", saying=r"Error in template Semaphore_\d+ line: \d+"):
        mill.circom.witness(circuit, json.loads(inputs.read_text()) | {"secret": 2**251 - 1})


def test_every_spelling_of_a_number_and_a_circuit_that_logs(mill, tmp_path):
    template = f'template T() {{ signal input a[{len(SPELLINGS)}]; log("a", a[0]); }}'
    (source := tmp_path / "echo.circom").write_text(f"pragma circom 2.1.0; {template} component main = T();")
    wasm, _ = compiled(source, tmp_path, "2.2.3", "--O0")
    assert same_witness(mill, wasm, f'{{"a": [{", ".join(SPELLINGS)}]}}', tmp_path)


def test_buses_as_circoms_own_script_takes_them(mill, vectors, tmp_path):
    wasm, _ = compiled(vectors / "witness/bus.circom", tmp_path, "2.2.3", "--O0")
    witness = mill.circom.witness(mill.circom.upload(wasm), vectors / "witness/bus.input.json")
    assert witness == (vectors / "witness/bus.wtns").read_bytes()


def test_the_demos_files_come_from_its_source(mill, tmp_path):
    wasm, r1cs = compiled(DEMO / "factors.circom", tmp_path, "2.2.3", "--O2")
    assert [path.read_bytes() for path in (wasm, r1cs)] == [(DEMO / path.name).read_bytes() for path in (wasm, r1cs)]
    assert output_of("node", SNARKJS, "wtns", "check", r1cs, DEMO / "factors.wtns").count("WITNESS IS CORRECT") == 1
