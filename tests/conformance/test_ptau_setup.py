"""A key from powers of tau, against what its known secrets give."""

import hashlib
import struct
from random import Random

import pytest

from benchmarks.ptau import ALPHA, BETA, TAU, write_ptau
from tests.circuits import r1cs_of, sections_of, uneven_circuit
from tests.reference.fields import MODULI


def skewed_constraints(r, rng):
    """Signal 0 is in every row, with enough terms for three levels of runs. Signal 3 is in none."""
    coefficients = [0, 1, -1, 2, -3, 1 << 128, 1 << 253, r // 2, r // 2 + 1, rng.randrange(r), rng.randrange(r)]
    rows = [
        [[(signal, rng.choice(coefficients) % r) for signal in [0] * 11 + rng.sample([1, 2, 4, 5], 2)] for _ in "abc"]
        for _ in range(28)
    ]
    return [*rows, [[(6, 5), (6, r - 5)], [(6, 1), (6, 1)], []]]  # terms that cancel, and terms that are equal


def lagrange_at_tau(size, r):
    root = pow(5, (r - 1) // size, r)
    return [(TAU**size - 1) * x * pow(size * (TAU - x), -1, r) % r for x in (pow(root, i, r) for i in range(size))]


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_every_point_and_the_circuit_hash(mill, curve, tmp_path):
    r, signals, public, size = MODULI[f"{curve}.fr"], 7, 2, 32
    constraints = skewed_constraints(r, Random(curve))
    write_ptau(mill, curve, 6, tmp_path / "ptau")
    mill.groth16.setup(r1cs_of(curve, signals, public, constraints), tmp_path / "key", ptau=tmp_path / "ptau")

    a, b, c = polynomials = [[0] * signals for _ in "abc"]
    rows = constraints + [[[(signal, 1)], [], []] for signal in range(public + 1)]
    for row, weight in zip(rows, lagrange_at_tau(size, r), strict=True):
        for values, terms in zip(polynomials, row, strict=True):
            for signal, coefficient in terms:
                values[signal] += coefficient * weight
    combined = [BETA * x + ALPHA * y + z for x, y, z in zip(a, b, c, strict=True)]

    def points(degree, scalars, encoding="montgomery"):
        group = mill.group(f"{curve}.g{degree}")
        return group.fixed_base(group.generator, [k % r for k in scalars]).to_bytes(encoding)

    def hashed(degree, scalars):
        packed = points(degree, scalars, "le")
        width = len(packed) // len(scalars) // 2
        return b"".join(packed[i : i + width][::-1] for i in range(0, len(packed), width))

    header = [(1, [ALPHA, BETA]), (2, [BETA, 1]), (1, [1]), (2, [1])]
    lists = {
        3: (1, combined[: public + 1]),
        9: (1, lagrange_at_tau(2 * size, r)[1::2]),
        8: (1, combined[public + 1 :]),
        5: (1, a),
        6: (1, b),
        7: (2, b),
    }
    sections = sections_of((tmp_path / "key").read_bytes())
    assert sections[2].endswith(b"".join(points(*part) for part in header))
    assert {number: sections[number] for number in lists} == {number: points(*part) for number, part in lists.items()}
    lists[9] = 1, [TAU**i * (TAU**size - 1) for i in range(size - 1)]
    transcript = [hashed(*part) for part in header]
    transcript += [struct.pack(">I", len(part[1])) + hashed(*part) for part in lists.values()]
    assert sections[10] == hashlib.blake2b(b"".join(transcript)).digest() + bytes(4)


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_a_circuit_of_the_files_own_power_proves(mill, curve, tmp_path):
    r1cs, wtns = uneven_circuit(curve, Random(curve), public=9, inputs=20)
    write_ptau(mill, curve, 4, tmp_path / "ptau")
    mill.groth16.setup(r1cs, tmp_path / "key", ptau=tmp_path / "ptau")
    key = mill.groth16.upload(tmp_path / "key")
    assert key.domain_size == 16
    assert mill.groth16.verify(key, mill.groth16.prove(key, wtns))
