"""Blobs, and setups for them."""

from random import Random

from tests.reference.curves import CURVES

MODULUS = CURVES["bls12-381.g1"].r
INFINITY = b"\xc0" + bytes(47)
BAD_BLOB = bytes(131_040) + MODULUS.to_bytes(32, "big")
"""Its last element is out of range."""


def random_blob(seed):
    rng = Random(seed)
    return b"".join(rng.randrange(MODULUS).to_bytes(32, "big") for _ in range(4096))
