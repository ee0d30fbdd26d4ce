from random import Random

import pytest
from py_arkworks_bls12381 import G1Point, G2Point, Scalar


@pytest.mark.parametrize(("name", "kind"), [("bls12-381.g1", G1Point), ("bls12-381.g2", G2Point)], ids=["g1", "g2"])
def test_msm_agrees_with_arkworks(mill, name, kind):
    group, rng = mill.group(name), Random(name)
    points = [kind() * Scalar(rng.randrange(group.order)) for _ in range(100)]
    scalars = [rng.randrange(group.order) for _ in points]
    expected = kind.multiexp_unchecked(points, [Scalar(s) for s in scalars])

    packed = b"".join(bytes(point.to_compressed_bytes()) for point in points)
    assert group.msm(packed, scalars, encoding="zcash").to_bytes("zcash") == bytes(expected.to_compressed_bytes())
    assert group.sum([group.generator]).to_bytes("zcash") == bytes(kind().to_compressed_bytes())
