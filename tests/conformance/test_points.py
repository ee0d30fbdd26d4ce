from functools import reduce
from random import Random

import pytest

from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points, encodings_of_group
from tests.support import known_points, reference_msm, refused

each_group = pytest.mark.parametrize("name", CURVES)


@each_group
def test_the_generator_has_the_groups_order(mill, name):
    group, curve = mill.group(name), CURVES[name]
    assert curve.contains(group.generator)
    assert curve.mul(curve.r, group.generator) is None
    assert group.order == curve.r


@each_group
def test_sum(mill, name):
    group, curve, (points, logarithms) = mill.group(name), CURVES[name], known_points(name, 513)
    for length in (0, 1, 2, 31, 33, 513):
        assert group.sum(points[:length]).xy == reference_msm(name, logarithms, [1] * length)
    p = points[0]
    assert group.sum([p, curve.neg(p)] * 20).xy is None
    assert group.sum([None, p] * 33).xy == curve.mul(33, p)


@each_group
def test_sum_is_right_on_the_whole_curve(mill, name):
    curve, rng = CURVES[name], Random(name)
    points = [curve.random_point(rng) for _ in range(3)] * 2
    assert mill.group(name).sum(points, check="curve").xy == reduce(curve.add, points)


def test_points_of_order_two_and_three(mill):
    minus_one = CURVES["bls12-377.g1"].q - 1
    for name, point, order in [("bls12-377.g1", (minus_one, 0), 2), ("bls12-381.g1", (0, 2), 3)]:
        group = mill.group(name)
        for count in range(1, 8):
            assert group.sum([point] * count, check="curve").xy == CURVES[name].mul(count % order, point)
        with refused("POINT_NOT_IN_SUBGROUP", index=0):
            group.sum([point])


@each_group
def test_fixed_base(mill, name):
    group, curve, rng = mill.group(name), CURVES[name], Random(name)
    points, logarithms = known_points(name, 513)
    assert group.fixed_base(curve.generator, [k % curve.r for k in logarithms]).to_xy() == points
    scalars = [0, 1, curve.r - 1, curve.r, 2**256 - 1, rng.randrange(curve.r)]
    assert group.fixed_base(points[0], scalars).to_xy() == [curve.mul(s, points[0]) for s in scalars]
    assert group.fixed_base(points[0], [255, 0, 3]).to_xy() == [curve.mul(s, points[0]) for s in (255, 0, 3)]
    assert group.fixed_base(None, [5]).to_xy() == [None]
    assert group.fixed_base(points[0], []).to_xy() == []


@each_group
def test_every_encoding_in_and_out(mill, name):
    group, curve = mill.group(name), CURVES[name]
    points = [None, *known_points(name, 8)[0]]
    for encoding in encodings_of_group(name):
        packed = encode_points(curve, points, encoding)
        assert group.convert(packed, encoding=encoding).to_xy() == points
        assert group.convert(points, result_encoding=encoding).to_bytes(encoding) == packed
        assert b"".join(group.sum([point]).to_bytes(encoding) for point in points) == packed
    for encoding in {"ethereum", "zcash"} - set(encodings_of_group(name)):
        with refused("UNSUPPORTED_ENCODING"):
            group.sum(b"", encoding=encoding)
        with refused("UNSUPPORTED_ENCODING"):
            group.sum([]).to_bytes(encoding)


@each_group
def test_bad_points_are_refused_with_their_index(mill, name):
    group, curve, (points, _) = mill.group(name), CURVES[name], known_points(name, 33)
    x, y = points[0]
    unreduced = (x, (y[0], y[1] + curve.q) if curve.beta else y + curve.q)
    cases = [(unreduced, "VALUE_OUT_OF_RANGE", "none"), ((y, x), "POINT_NOT_ON_CURVE", "curve")]
    if curve.cofactor > 1:
        stray = curve.random_point(Random(name))
        nearly_in = curve.add(points[0], curve.mul(curve.r, stray))
        cases += [(point, "POINT_NOT_IN_SUBGROUP", "subgroup") for point in (stray, nearly_in)]
    for bad, reason, check in cases:
        mixed = [*points[:31], bad, bad]
        with refused(reason, index=31, saying=r"bases\[31\]"):
            group.msm(mixed, [1] * 33, check=check)
        with refused(reason, index=31):
            group.upload(mixed)
    assert mill.artifacts.list() == []
    assert group.convert([(y, x)], check="none").to_xy() == [(y, x)]


@pytest.mark.parametrize("name", ["bls12-381.g1", "bls12-381.g2"])
def test_malformed_compressed_points(mill, name):
    group, curve = mill.group(name), CURVES[name]
    good = encode_points(curve, known_points(name, 1)[0], "zcash")
    rest = bytes(len(good) - 1)
    for bad in (bytes([good[0] & 0x7F]) + good[1:], b"\xe0" + rest, b"\xc0" + rest[1:] + b"\1", bytes(len(good))):
        with refused("MALFORMED_POINT", index=1):
            group.sum(good + bad, encoding="zcash")
    with refused("VALUE_OUT_OF_RANGE", index=0):
        group.sum(b"\x9f" + b"\xff" * len(rest), encoding="zcash")
    with refused("POINT_NOT_ON_CURVE", index=0):
        group.sum(b"\x80" + rest[1:] + b"\1", encoding="zcash", check="none")
