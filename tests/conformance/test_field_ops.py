from itertools import accumulate
from random import Random

import numpy as np
import pytest

from tests.reference.encodings import encode_elements, encodings_of_field
from tests.reference.fields import MODULI, awkward_elements, carry_prone, element_bytes
from tests.support import refused

LENGTHS = [0, 1, 2, 31, 33, 513, 4099]

pytestmark = pytest.mark.parametrize("name", MODULI)


@pytest.fixture
def rng(name):
    return Random(name)


def test_element_by_element(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    for length in LENGTHS:
        a, b = awkward_elements(name, rng, length), awkward_elements(name, rng, length)
        assert field.add(a, b).to_ints() == [(x + y) % p for x, y in zip(a, b, strict=True)]
        assert field.sub(a, b).to_ints() == [(x - y) % p for x, y in zip(a, b, strict=True)]
        assert field.mul(a, b).to_ints() == [x * y % p for x, y in zip(a, b, strict=True)]
        assert field.neg(a).to_ints() == [-x % p for x in a]
        assert field.square(a).to_ints() == [x * x % p for x in a]
        assert field.inverse(a).to_ints() == [pow(x, -1, p) if x else 0 for x in a]


def test_one_operand_may_be_a_single_element(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    a, k = awkward_elements(name, rng, 33), rng.randrange(p)
    assert field.sub(a, k).to_ints() == [(x - k) % p for x in a]
    assert field.sub([k], a).to_ints() == [(k - x) % p for x in a]
    assert field.dot(k, a).to_int() == k * sum(a) % p
    assert field.mul([], k).to_ints() == []


def test_powers(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    a = [0, 1, p - 1, *awkward_elements(name, rng, 30)]
    for exponent in (0, 1, 2, 7, p - 2, p - 1, p, 2 * (p - 1), rng.getrandbits(700)):
        assert field.pow(a, exponent).to_ints() == [pow(x, exponent, p) for x in a]


def test_folds(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    for length in [*LENGTHS, 32, 512, 20011]:
        a, b, z = awkward_elements(name, rng, length), awkward_elements(name, rng, length), rng.randrange(p)
        assert field.sum(a).to_int() == sum(a) % p
        assert field.dot(a, b).to_int() == sum(x * y for x, y in zip(a, b, strict=True)) % p
        value = 0
        for coefficient in reversed(a):
            value = (value * z + coefficient) % p
        assert field.evaluate(a, z).to_int() == value
        assert field.evaluate(a, 0).to_int() == (a[0] if a else 0)


def test_running_product(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    for length in [*LENGTHS, 16, 17, 256, 257]:
        a = [rng.randrange(1, p) for _ in range(length)]
        a[length * 9 // 10 : length * 9 // 10 + 1] = [0] * (length > 20)
        assert field.running_product(a).to_ints() == list(accumulate(a, lambda x, y: x * y % p))


def test_linear_combination(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    c, (u, v), constant = awkward_elements(name, rng, 3), [awkward_elements(name, rng, 33) for _ in range(2)], p - 1
    with field.upload(v) as resident:
        combined = field.linear_combination(c, [u, resident, constant])
    assert combined.to_ints() == [(c[0] * x + c[1] * y + c[2] * constant) % p for x, y in zip(u, v, strict=True)]


def test_slice_pad_and_rotate(mill, name, rng):
    field, a = mill.field(name), awkward_elements(name, rng, 33)
    with field.upload(a) as vector:
        for start, stop in [(0, None), (3, 17), (33, 33), (32, None)]:
            assert field.slice(vector, start, stop).to_ints() == vector[start:stop].to_ints() == a[start:stop]
        assert field.pad(vector[1:], 64).to_ints() == a[1:] + [0] * 32
        assert field.pad([], 2).to_ints() == [0, 0]
        for shift in (0, 1, -1, 33, 100):
            assert field.rotate(vector, shift).to_ints() == a[shift % 33 :] + a[: shift % 33]
        assert field.rotate([], 5).to_ints() == []


def test_every_encoding_in_and_out(mill, name, rng):
    field, a = mill.field(name), awkward_elements(name, rng, 33)
    for encoding in encodings_of_field(name):
        packed = encode_elements(name, a, encoding)
        assert field.convert(packed, encoding=encoding, result_encoding="le").to_ints() == a
        assert field.convert(a, result_encoding=encoding).to_bytes(encoding) == packed


def test_a_value_past_the_modulus_is_refused_with_its_index(mill, name):
    field, p, size = mill.field(name), MODULI[name], element_bytes(name)
    for encoding in encodings_of_field(name):
        order = "little" if encoding in ("le", "montgomery") else "big"
        for bad in (p, 256**size - 1):
            packed = bytes(600 * size) + bad.to_bytes(size, order) * 2
            with refused("VALUE_OUT_OF_RANGE", index=600, saying=r"b\[600\]"):
                field.add(1, packed, encoding=encoding)
    assert field.add(1, p - 1).to_int() == 0


def test_a_vector_too_long_to_travel_inline(mill, name):
    field, words = mill.field(name), element_bytes(name) // 4
    count = (5 << 20) // (4 * words) + 1
    expected = np.zeros((count, words), np.uint32)
    expected[:, 0] = 3 * np.arange(count)
    assert np.array_equal(field.mul(np.arange(count), 3).to_numpy(), expected)


def test_limbs_that_provoke_carries(mill, name, rng):
    field, p = mill.field(name), MODULI[name]
    a, b = ([carry_prone(p, rng) for _ in range(3000)] for _ in range(2))
    # As Montgomery residues, these are the very words that the arithmetic sees.
    encoding, unscale = ("le", 1) if name == "goldilocks" else ("montgomery", pow(256, -element_bytes(name), p))
    packed = [encode_elements(name, values, "le") for values in (a, b)]
    for operation, expected in [
        (field.add, lambda x, y: x + y),
        (field.sub, lambda x, y: x - y),
        (field.mul, lambda x, y: x * y * unscale),
    ]:
        wanted = encode_elements(name, [expected(x, y) % p for x, y in zip(a, b, strict=True)], "le")
        assert operation(*packed, encoding=encoding).to_bytes(encoding) == wanted
    inverses = [pow(x * unscale**2, -1, p) if x else 0 for x in a[:300]]
    batch = field.batch()
    for x in a[:300]:
        batch.inverse(encode_elements(name, [x], "le"), encoding=encoding)
    assert b"".join(result.to_bytes(encoding) for result in batch.run()) == encode_elements(name, inverses, "le")
