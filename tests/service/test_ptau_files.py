"""What a setup reads of a .ptau file, and what it says of a wrong one."""

import struct
from random import Random

import pytest

from benchmarks.ptau import write_ptau
from proofmill import InvalidInput
from proofmill.formats.ptau import Ptau
from proofmill.formats.r1cs import R1cs
from proofmill.v1 import groth16_pb2, groth16_pb2_grpc
from tests.circuits import container, r1cs_of, sections_of
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.service.test_cli import run
from tests.support import fails, refused

pytestmark = pytest.mark.integration

SQUARE = [[(1, 1)], [(1, 1)], [(2, 1)]]
R1CS = r1cs_of("bn254", 3, 1, [SQUARE] * 2)  # of 4 rows


@pytest.fixture(scope="module")
def ptau(tcp_service, tmp_path_factory):
    write_ptau(tcp_service, "bn254", 3, path := tmp_path_factory.mktemp("ptau") / "pot.ptau")
    return path.read_bytes()


@pytest.fixture
def set_up(mill, tmp_path):
    def from_contents(ptau, r1cs=R1CS):
        (tmp_path / "c.r1cs").write_bytes(r1cs)
        (tmp_path / "pot.ptau").write_bytes(ptau)
        mill.groth16.setup(tmp_path / "c.r1cs", tmp_path / "key", ptau=tmp_path / "pot.ptau")
        return (tmp_path / "key").read_bytes()

    return from_contents


def replaced(ptau, section, index, point):
    sections = sections_of(ptau)
    before, after = sections[section][: index * len(point)], sections[section][(index + 1) * len(point) :]
    return container(b"ptau", 1, sections | {section: before + point + after})


def test_wrong_files(set_up, ptau, tmp_path):
    sections = sections_of(ptau)
    unprepared = container(b"ptau", 1, {number: sections[number] for number in range(1, 8)})
    for file, r1cs, reason, saying in [
        (unprepared, R1CS, "INCOMPLETE_SETUP", "is not prepared.*`snarkjs powersoftau prepare phase2 "),
        (ptau, r1cs_of("bn254", 3, 1, [SQUARE] * 7), "INCOMPLETE_SETUP", "has power 3.*needs power 4"),
        (ptau, r1cs_of("bls12-381", 3, 1, []), "TYPE_MISMATCH", "is on bn254 and the circuit on bls12-381"),
        (ptau[:-1], R1CS, "MALFORMED_FILE", "truncated"),
        (container(b"ptau", 1, sections | {13: b""}), R1CS, "MALFORMED_FILE", "section 13 ends"),
        (R1CS, R1CS, "MALFORMED_FILE", "it is a circuit"),
    ]:
        with refused(reason, saying=rf"pot\.ptau.*{saying}"):
            set_up(file, r1cs)
    assert not (tmp_path / "key").exists()


@pytest.mark.parametrize(
    ("section", "place", "name", "index"),
    [
        (2, 6, "tau_g1", 6),
        (2, 3, "tau_g1", None),
        (4, 0, "alpha_g1", 0),
        (5, 0, "beta_g1", 0),
        (12, 5, "lagrange_g1", 2),
        (12, 14, "odd_lagrange_g1", 3),
        (14, 3, "alpha_lagrange_g1", 0),
        (15, 6, "beta_lagrange_g1", 3),
    ],
)
def test_a_bad_point_of_g1(set_up, ptau, section, place, name, index):
    with refused("MALFORMED_FILE", index=place if index is None else index, saying=rf"pot\.ptau: ptau\.{name}.*zero"):
        set_up(replaced(ptau, section, place, bytes(64)))
    if index is not None:  # tau^(n - 1) is in no part of so small a key
        with refused("POINT_NOT_ON_CURVE", index=index, saying=rf"pot\.ptau: ptau\.{name}\["):
            set_up(replaced(ptau, section, place, b"\1" * 64))


@pytest.mark.parametrize(("section", "place", "name", "index"), [(6, 0, "beta_g2", 0), (13, 4, "lagrange_g2", 1)])
def test_a_point_outside_the_subgroup(set_up, ptau, section, place, name, index):
    curve = CURVES["bn254.g2"]
    stray = encode_points(curve, [curve.random_point(Random(0))], "montgomery")
    with refused("POINT_NOT_IN_SUBGROUP", index=index, saying=rf"pot\.ptau: ptau\.{name}\["):
        set_up(replaced(ptau, section, place, stray))


@pytest.mark.parametrize("matrix", range(3))
def test_a_coefficient_past_the_modulus_blames_the_circuit(set_up, ptau, matrix):
    constraint = [[(1, CURVES["bn254.g1"].r if i == matrix else 1)] for i in range(3)]
    with pytest.raises(InvalidInput, match=r"c\.r1cs: coefficients.*not below the modulus") as caught:
        set_up(ptau, r1cs_of("bn254", 3, 1, [constraint]))
    assert caught.value.reason == "VALUE_OUT_OF_RANGE"


def test_a_file_without_a_contribution(mill, set_up, tmp_path):
    write_ptau(mill, "bn254", 2, tmp_path / "new.ptau", tau=1)
    with refused("DEGENERATE_SETUP", saying=r"pot\.ptau.*`snarkjs powersoftau contribute`"):
        set_up((tmp_path / "new.ptau").read_bytes())


def test_a_file_of_tens_of_gigabytes_is_read_only_where_the_circuit_needs_it(mill, set_up, ptau, tmp_path):
    """Past the small file's points, each section is a hole."""
    sections, power = sections_of(ptau), 26
    counts = {2: (2 << power) - 1, 3: 2 << power, 4: 1 << power, 5: 1 << power}
    counts |= {12: 4 << power, 13: 4 << power, 14: 2 << power, 15: 2 << power}
    sections[1] = sections[1][:-8] + struct.pack("<II", power, power)
    with (huge := tmp_path / "huge.ptau").open("wb") as file:
        file.write(ptau[:12])
        for number, content in sections.items():
            nbytes = 64 * counts[number] if number in counts else len(content)
            file.write(struct.pack("<IQ", number, nbytes) + content)
            file.truncate(file.seek(nbytes - len(content), 1))
    assert huge.stat().st_size > 70e9
    mill.groth16.setup(R1CS, tmp_path / "from huge", ptau=huge)
    huge.unlink()
    assert (tmp_path / "from huge").read_bytes() == set_up(ptau)


def test_a_part_of_the_wrong_length(raw, ptau):
    parts = Ptau(memoryview(ptau), "").parts_for(R1cs.parse(memoryview(R1CS), ""))
    operands = {name: {"data": bytes(part)} for name, part in parts.items()} | {"lagrange_g2": {"data": b""}}
    with fails("INVALID_ARGUMENT", "WRONG_LENGTH"):
        groth16_pb2_grpc.Groth16Stub(raw.channel).SetupFromPtau(
            groth16_pb2.SetupFromPtauRequest(r1cs={"data": R1CS}, ptau=operands)
        )


def test_the_command_asks_for_a_contribution_and_spares_its_inputs(mill, set_up, ptau, tmp_path):
    expected, (r1cs, pot) = set_up(ptau), (tmp_path / "c.r1cs", tmp_path / "pot.ptau")
    done = run("setup", r1cs, tmp_path / "c.zkey", "--ptau", pot, "--server", mill.address)
    assert "`snarkjs zkey contribute " in " ".join(done.stderr.split())
    assert (tmp_path / "c.zkey").read_bytes() == expected
    with refused("UNWRITABLE_FILE"):
        mill.groth16.setup(r1cs, pot, ptau=pot)
    assert pot.read_bytes() == ptau
