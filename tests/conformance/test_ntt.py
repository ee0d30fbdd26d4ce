import json
from random import Random

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.reference.fields import MODULI, awkward_elements
from tests.reference.ntt import GENERATORS, evaluate, in_order
from tests.support import refused

ORDERS = ["nn", "nr", "rn", "rr"]

each_field = pytest.mark.parametrize("name", GENERATORS)


def default_root(name, size):
    return pow(GENERATORS[name], (MODULI[name] - 1) // size, MODULI[name])


def laid_out(columns, order):
    return [value for column in columns for value in in_order(column, order)]


@each_field
def test_the_default_root_is_that_of_arkworks_or_plonky3(mill, name):
    expected = json.loads((ROOT / "tests/peers/expected.json").read_text())[f"ntt {name}"]
    assert mill.field(name).ntt([i * i for i in range(1024)]).to_ints()[1] == int(expected)


@each_field
def test_every_small_size_order_and_direction(mill, name):
    field, p, rng = mill.field(name), MODULI[name], Random(name)
    for bits in range(12):
        size, count = 1 << bits, 3 if bits < 10 else 1
        coefficients = [awkward_elements(name, rng, size) for _ in range(count)]
        for coset, root in [
            (1, None),
            (rng.randrange(1, p), pow(default_root(name, size), 2 * rng.randrange(size) + 1, p)),
        ]:
            values = [evaluate(column, root or default_root(name, size), p, coset) for column in coefficients]
            for order in ORDERS:
                shape = {"coset": coset, "root": root, "order": order, "columns": count}
                assert field.ntt(laid_out(coefficients, order[0]), **shape).to_ints() == laid_out(values, order[1])
                back = field.ntt(laid_out(values, order[0]), inverse=True, **shape)
                assert back.to_ints() == laid_out(coefficients, order[1])


@pytest.mark.parametrize(
    ("name", "sizes"), [("bn254.fr", range(12, 19)), ("babybear", range(12, 22)), ("goldilocks", [19])], ids=str
)
def test_sizes_that_take_several_passes(mill, name, sizes):
    """Some values by Horner's rule; all of them by the way back, and by the other orders."""
    field, p, rng = mill.field(name), MODULI[name], np.random.default_rng(0)
    for bits in sizes:
        size, reversal = 1 << bits, np.zeros(1, np.int64)
        for _ in range(bits):
            reversal = np.concatenate([2 * reversal, 2 * reversal + 1])
        coefficients = field.inverse(rng.integers(0, 2**30, size)).to_numpy()
        values = field.ntt(coefficients, coset=11)
        for i in rng.integers(0, size, 3).tolist():
            point = 11 * pow(default_root(name, size), i, p) % p
            assert values[i : i + 1].to_int() == field.evaluate(coefficients, point).to_int()
        ordered = {"n": slice(None), "r": reversal}
        for order in ORDERS if bits < 19 else [ORDERS[bits % 4]]:
            given, wanted = ordered[order[0]], ordered[order[1]]
            forward = field.ntt(coefficients[given], coset=11, order=order)
            assert np.array_equal(forward.to_numpy(), values.to_numpy()[wanted])
            back = field.ntt(values.to_numpy()[given], coset=11, order=order, inverse=True)
            assert np.array_equal(back.to_numpy(), coefficients[wanted])


@each_field
def test_low_degree_extension(mill, name):
    field, p, rng = mill.field(name), MODULI[name], Random(name)
    for size, log_blowup, order in [(1, 3, "nn"), (8, 0, "rr"), (64, 1, "rn"), (512, 3, "nr")]:
        coefficients = [awkward_elements(name, rng, size) for _ in range(2)]
        given = [evaluate(column, default_root(name, size), p) for column in coefficients]
        wide = size << log_blowup
        wanted = [evaluate(column + [0] * (wide - size), default_root(name, wide), p, 7) for column in coefficients]
        extended = field.extend(laid_out(given, order[0]), log_blowup, coset=7, order=order, columns=2)
        assert extended.to_ints() == laid_out(wanted, order[1])


def test_bad_transforms(mill):
    field = mill.field("koalabear")
    for reason, transform in [
        ("WRONG_LENGTH", lambda: field.ntt([])),
        ("WRONG_LENGTH", lambda: field.ntt([1, 2, 3])),
        ("WRONG_LENGTH", lambda: field.ntt([1] * 8, columns=3)),
        ("WRONG_ROOT", lambda: field.ntt([1] * 8, root=default_root("koalabear", 4))),
        ("WRONG_ROOT", lambda: field.ntt([1] * 2, root=2 * field.modulus - 1)),
        ("WRONG_ROOT", lambda: field.ntt([1], root=0)),
        ("VALUE_OUT_OF_RANGE", lambda: field.ntt([1] * 8, coset=0)),
        ("VALUE_OUT_OF_RANGE", lambda: field.ntt([1] * 8, coset=field.modulus)),
        ("UNKNOWN_ORDER", lambda: field.ntt([1] * 8, order="natural")),
        ("NO_ROOT_OF_UNITY", lambda: field.extend([1] * 8, 22)),
        ("LIMIT_EXCEEDED", lambda: field.extend([1] * 8, 2**32 - 1)),
        ("NO_ROOT_OF_UNITY", lambda: mill.field("grumpkin.fr").ntt([1] * 8)),
    ]:
        with refused(reason):
            transform()
