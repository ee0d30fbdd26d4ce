"""A key from powers of tau is snarkjs's own, and goes through its ceremony."""

import json
import struct
from random import Random

import pytest

from benchmarks.ptau import write_ptau
from proofmill.formats.ptau import Ptau
from proofmill_kernels.ops.groth16.stray_point import stray_difference
from proofmill_kernels.params import CURVES
from tests.circuits import container, r1cs_of, sections_of, uneven_circuit
from tests.conftest import ROOT
from tests.integration.test_snarkjs import accepts, snarkjs
from tests.processes import output_of
from tests.support import start

pytestmark = pytest.mark.integration

BOTH_CURVES = pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
SQUARE = [[(1, 1)], [(1, 1)], [(1, 1)]]

# Prints the differences of pairs of points, as snarkjs's arithmetic finds them for its hash.
SUBTRACT = """
const [, library, name, ...pairs] = process.argv;
require(library).getCurveFromName(name, true).then(async ({G1}) => {
    for (const pair of pairs) {
        const [first, second] = pair.split(",").map(hex => new Uint8Array(Buffer.from(hex, "hex")));
        console.log(Buffer.from(await G1.batchLEMtoU(await G1.batchToAffine(G1.sub(first, second)))).toString("hex"));
    }
});
"""


@pytest.fixture(scope="module")
def mill():
    """The conformance suite holds the other backends to the same points and hash."""
    with start("cpu") as mill:
        yield mill


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same_key(mill, r1cs, directory):
    (directory / "c.r1cs").write_bytes(r1cs)
    mill.groth16.setup("c.r1cs", "ours.zkey", ptau="pot.ptau")
    snarkjs("groth16", "setup", "c.r1cs", "pot.ptau", "theirs.zkey")
    ours, theirs = ((directory / name).read_bytes() for name in ("ours.zkey", "theirs.zkey"))
    assert [number for number, content in sections_of(theirs).items() if content != sections_of(ours)[number]] == []
    assert ours == theirs


@BOTH_CURVES
def test_a_whole_ceremony_at_the_files_own_power(mill, tmp_path, curve):
    if curve == "bn254":
        snarkjs("powersoftau", "new", "bn128", "4", "0.ptau")
        snarkjs("powersoftau", "contribute", "0.ptau", "1.ptau", "-e=entropy")
        snarkjs("powersoftau", "prepare", "phase2", "1.ptau", "pot.ptau")
    else:  # on which snarkjs takes seconds for each of those
        write_ptau(mill, curve, 4, tmp_path / "pot.ptau")
    r1cs, wtns = uneven_circuit(curve, Random(0), public=9, inputs=20)
    assert_same_key(mill, r1cs, tmp_path)
    snarkjs("zkey", "contribute", "ours.zkey", "final.zkey", "-e=entropy")
    assert "ZKey Ok!" in snarkjs("zkey", "verify", "c.r1cs", "pot.ptau", "final.zkey")
    key = mill.groth16.upload("final.zkey")
    (tmp_path / "key.json").write_text(json.dumps(mill.groth16.verifying_key(key).to_json()))
    assert accepts("key.json", mill.groth16.prove(key, wtns), tmp_path)


@pytest.mark.parametrize(
    ("signals", "public", "constraints"), [(1, 0, []), (2, 1, [SQUARE] * 3)], ids=["empty", "no private signal"]
)
def test_the_smallest_circuits_with_a_larger_file(mill, tmp_path, signals, public, constraints):
    write_ptau(mill, "bn254", 5, tmp_path / "pot.ptau")
    assert_same_key(mill, r1cs_of("bn254", signals, public, constraints), tmp_path)


@pytest.mark.parametrize("power", [14, 15])
def test_the_hash_has_a_stray_point_from_power_15_on(mill, tmp_path, power):
    """The file repeats the points of a small one, since no setup checks that they belong together."""
    write_ptau(mill, "bn254", 3, tmp_path / "small.ptau")
    sections, size = sections_of((tmp_path / "small.ptau").read_bytes()), 1 << power
    sections[1] = sections[1][:-8] + struct.pack("<II", power, power)
    counts = {2: 2 * size - 1, 3: size, 4: size, 5: size, 12: 4 * size - 1} | dict.fromkeys((13, 14, 15), 2 * size - 1)
    for number, count in counts.items():
        nbytes = count * (128 if number in (3, 13) else 64)
        sections[number] = (sections[number] * (1 + nbytes // len(sections[number])))[:nbytes]
    (tmp_path / "pot.ptau").write_bytes(container(b"ptau", 1, sections))
    assert_same_key(mill, r1cs_of("bn254", 3, 1, [SQUARE] + [[[], [], []]] * (size // 2)), tmp_path)


@BOTH_CURVES
def test_a_stray_point_of_any_bytes(mill, tmp_path, curve):
    """The first cases are what follows the powers in a file of each power."""
    write_ptau(mill, curve, 5, tmp_path / "pot.ptau")
    ptau, g1, rng = Ptau(memoryview((tmp_path / "pot.ptau").read_bytes()), ""), CURVES[curve].g1, Random(0)
    points = [bytes(ptau.g1[i : i + g1.nbytes]) for i in range(0, ptau.g1.nbytes, g1.nbytes)]
    strays = [(struct.pack("<IQ", 3, 2 * g1.nbytes << power) + ptau.g2)[: g1.nbytes] for power in range(15, 27)] * 10
    strays += [points[0], bytes(g1.nbytes), *(rng.randbytes(g1.nbytes) for _ in range(100))]
    pairs = [(stray, rng.choice(points[1:])) for stray in strays]
    library, listed = ROOT / "benchmarks/circom/node_modules/ffjavascript", [f"{a.hex()},{b.hex()}" for a, b in pairs]
    theirs = output_of("node", "-e", SUBTRACT, library, curve.replace("254", "128"), *listed)
    assert [stray_difference(g1.base, *pair).hex() for pair in pairs] == theirs.split()
