"""Computes a key's circuit hash, snarkjs's csHash, which `snarkjs zkey verify` compares with its own."""

import hashlib

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16.powers_of_tau import PowersOfTau
from proofmill_kernels.ops.groth16.setup import KeyParts
from proofmill_kernels.ops.groth16.stray_point import stray_difference
from proofmill_kernels.ops.sparse import Csr, PointProducts, Terms
from proofmill_kernels.ops.transfer import download, upload
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Curve, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes

_POINTS_AT_ONCE = 1 << 18
# snarkjs hashes the H bases in whole chunks of this many. So a larger domain gets one point more than it counts.
_SNARKJS_CHUNK = 1 << 14


class CircuitHash:
    """BLAKE2b-512 over a key as bellman serialises it: big-endian points, and a count before each list of them."""

    def __init__(self, engine: Engine, curve: Curve, budget: CallBudget) -> None:
        self._engine = engine
        self._curve = curve
        self._budget = budget
        self._state = hashlib.blake2b()

    def of(self, key: KeyParts, ptau: PowersOfTau) -> bytes:
        """Returns the hash of a key that has no contribution. It may be called once."""
        g1, g2 = self._curve.g1, self._curve.g2
        for group, points in (g1, key.alpha1_beta1), (g2, key.beta2_gamma2), (g1, key.delta1), (g2, key.delta2):
            self._add_packed(group, points)
        self._add_list(g1, key.ic)
        self._add_h_bases(ptau, key.h.nbytes // g1.nbytes)
        for group, points in (g1, key.c), (g1, key.a), (g1, key.b1), (g2, key.b2):
            self._add_list(group, points)
        return self._state.digest()

    def _add_h_bases(self, ptau: PowersOfTau, size: int) -> None:
        """Adds bellman's H bases, which are not those of the key: tau^(size + i) - tau^i, for i below size - 1."""
        self._add_count(size - 1)
        for start in range(0, size - 1, _POINTS_AT_ONCE):
            stop = min(size - 1, start + _POINTS_AT_ONCE)
            high, low = (ptau.points("tau_g1", shift + start, shift + stop) for shift in (size, 0))
            pairs = (self._diagonal(1, stop - start), high), (self._diagonal(-1, stop - start), low)
            self._add(PointProducts(pairs, self._engine.scratch_bytes))
        if size > _SNARKJS_CHUNK:
            middle = download(self._engine, ptau.points("tau_g1", size - 1, size), Encoding.MONTGOMERY, self._budget)
            stray = ptau.rows["after_tau_g1"].tobytes()
            self._state.update(stray_difference(self._curve.g1.base, stray, middle.tobytes()))

    def _diagonal(self, value: int, size: int) -> Csr:
        field, places = self._curve.g1.scalar, np.arange(size, dtype=np.uint32)
        coefficients = np.broadcast_to(np.frombuffer(field.pack([value]), np.uint8), (size, field.nbytes))
        return Csr.of(field, Terms((size, size), places, places, coefficients), "a constant")

    def _add_list(self, group: Group, packed: HostArray) -> None:
        self._add_count(packed.nbytes // group.nbytes)
        self._add_packed(group, packed)

    def _add_count(self, count: int) -> None:
        self._state.update(count.to_bytes(4, "big"))

    def _add_packed(self, group: Group, packed: HostArray) -> None:
        for start in range(0, packed.nbytes, step := _POINTS_AT_ONCE * group.nbytes):
            self._add(
                upload(group, HostBytes(packed[start : start + step]), Encoding.MONTGOMERY, "the key", Check.NONE)
            )

    def _add(self, points: Expression) -> None:
        group = points.subject
        assert isinstance(group, Group)
        encoded = download(self._engine, points, Encoding.BE, self._budget)
        imaginary_first = encoded.reshape(-1, group.degree, group.base.nbytes)[:, ::-1]
        self._state.update(np.ascontiguousarray(imaginary_first).data)
