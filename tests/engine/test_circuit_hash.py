"""A key's circuit hash does not depend on how many points are hashed at once."""

import numpy as np

from proofmill_kernels.ops.groth16 import KeyParts, PowersOfTau, circuit_hash
from proofmill_kernels.params import CURVES
from proofmill_kernels.runtime import CallBudget
from tests.reference import curves
from tests.reference.encodings import encode_points
from tests.support import known_points


def points(name, count):
    group = "bn254.g2" if name.endswith("2") else "bn254.g1"
    return np.frombuffer(encode_points(curves.CURVES[group], known_points(group, count)[0], "montgomery"), np.uint8)


def test_any_step_gives_the_same_hash(engine, monkeypatch):
    curve, size = CURVES["bn254"], 8
    counts = dict.fromkeys(["after_tau_g1", "alpha_g1", "beta_g1", "beta_g2"], 1) | {"tau_g1": 2 * size - 1}
    counts |= {f"{kind}lagrange_g1": size for kind in ("", "alpha_", "beta_", "odd_")} | {"lagrange_g2": size}
    ptau = PowersOfTau(curve, size, {name: points(name, count) for name, count in counts.items()})
    key, digests = KeyParts._make(points(name, size) for name in KeyParts._fields), set()
    for step in 3, size - 1, 100:
        monkeypatch.setattr(circuit_hash, "_POINTS_AT_ONCE", step)
        digests.add(circuit_hash.CircuitHash(engine, curve, CallBudget()).of(key, ptau))
    assert len(digests) == 1
