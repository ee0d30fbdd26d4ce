import json
from random import Random

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

import proofmill
from tests.conformance.test_ethereum_vectors import REASONS, cases
from tests.conftest import ROOT
from tests.reference.curves import CURVES
from tests.support import refused

each_curve = pytest.mark.parametrize("curve", ["bn254", "bls12-381", "bls12-377"])


@pytest.fixture(params=["host", "device"])
def place(request, mill):
    """A GPU worker gives a few packed pairs to its host. Resident ones stay on the device."""
    kept = []

    def put(group, points, **options):
        if request.param == "host":
            return points
        kept.append(group.convert(points, keep=True, **options))
        return kept[-1]

    yield put
    for points in kept:
        points.release()


def groups(mill, curve):
    return mill.group(f"{curve}.g1"), mill.group(f"{curve}.g2")


@each_curve
def test_the_product_is_that_of_arkworks(mill, curve, place):
    (g1, g2), expected = groups(mill, curve), json.loads((ROOT / "tests/peers/expected.json").read_text())
    ps, qs = g1.fixed_base(g1.generator, [5, 1, 0, 3]), g2.fixed_base(g2.generator, [7, 1, 3, 0])
    assert mill.pairing(curve).product(place(g1, ps), place(g2, qs)).to_bytes().hex() == expected[f"pairing {curve}"]
    assert mill.pairing(curve).check([], [])


def test_random_pairings_agree_with_arkworks(mill):
    rng, (g1, g2) = Random(0), groups(mill, "bls12-381")
    a, b = ([rng.randrange(g1.order) for _ in range(5)] for _ in range(2))
    expected = GT.multi_pairing([G1Point() * Scalar(k) for k in a], [G2Point() * Scalar(k) for k in b])
    product = mill.pairing("bls12-381").product(g1.fixed_base(g1.generator, a), g2.fixed_base(g2.generator, b))
    assert product.to_bytes().hex() == str(expected)


@each_curve
def test_a_batch_of_uneven_checks(mill, curve, place):
    rng, (g1, g2) = Random(curve), groups(mill, curve)
    sizes, a, b, expected = [2, 0, 1, 3, 0, 17, 2, 5, 8, 2, 0], [], [], []
    for size in sizes:
        own = [(rng.randrange(g1.order), rng.randrange(g1.order)) for _ in range(size - 1)]
        expected.append(size == 0 or rng.random() < 0.6)
        own += [((-sum(x * y for x, y in own) + (not expected[-1])) % g1.order, 1)] * (size > 0)
        a, b = a + [x for x, _ in own], b + [y for _, y in own]
    ps, qs = place(g1, g1.fixed_base(g1.generator, a)), place(g2, g2.fixed_base(g2.generator, b))
    assert mill.pairing(curve).check_batch(ps, qs, sizes) == expected
    assert set(expected) == {True, False}


def test_a_bad_point_fails_its_own_item(mill):
    (g1, g2), pairing = groups(mill, "bn254"), mill.pairing("bn254")
    ps, qs = [g1.generator, CURVES[g1.name].neg(g1.generator)] * 150, [g2.generator] * 300
    ps[5], qs[299] = (1, 3), CURVES[g2.name].random_point(Random(0))
    with refused("POINT_NOT_ON_CURVE", index=5, saying=r"g1\[5\]") as caught:
        pairing.check_batch(ps, qs, 2)
    *others, last = caught.value.outcomes
    assert (others.count(True), last.reason, last.index) == (148, "POINT_NOT_IN_SUBGROUP", 299)
    for mismatch in (lambda: pairing.check(ps[:2], qs[:3]), lambda: pairing.check_batch(ps[:2], qs[:2], [1])):
        with refused("WRONG_LENGTH"):
            mismatch()
    with refused("UNKNOWN_CURVE"):
        mill.pairing("pallas")


def split(data, g1_bytes):
    pairs = [data[i : i + 3 * g1_bytes] for i in range(0, len(data), 3 * g1_bytes)]
    return b"".join(pair[:g1_bytes] for pair in pairs), b"".join(pair[g1_bytes:] for pair in pairs)


@pytest.mark.parametrize(
    ("curve", "file", "g1_bytes"),
    [("bn254", "eip196/bn256Pairing.json", 64), ("bls12-381", "eip2537/pairing_check_bls.json", 128)],
)
def test_ethereums_vectors(mill, vectors, place, curve, file, g1_bytes):
    for case, data in cases(vectors / file):
        points = (
            place(g, part, encoding="ethereum")
            for g, part in zip(groups(mill, curve), split(data, g1_bytes), strict=True)
        )
        assert mill.pairing(curve).check(*points, encoding="ethereum") == int(case["Expected"], 16), case["Name"]


def test_ethereums_failures(mill, vectors):
    for case, data in cases(vectors / "eip2537/fail-pairing_check_bls.json"):
        with pytest.raises(proofmill.InvalidInput) as caught:
            mill.pairing("bls12-381").check(*split(data, 128), encoding="ethereum")
        (allowed,) = [reasons for words, reasons in REASONS.items() if words in case["ExpectedError"]]
        assert caught.value.reason in allowed, case["Name"]
