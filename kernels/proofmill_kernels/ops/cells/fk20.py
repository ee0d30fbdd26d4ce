"""Computes the KZG proofs of all 128 cells of a blob, by Feist and Khovratovich's method (FK20) with no FFT of points.

FK20 first takes 128 MSMs E_k, of the polynomial that interpolates cell k with 64 points that depend only on the setup.
Read as the values of a polynomial at the cells' roots z_k, the proofs are the values of its lower half. An FFT each way
would find them, but each of its layers waits for a whole scalar multiplication. Here the two FFTs are one matrix. With
G_0[j] and G_1[j] the sum and the difference of E_2j and E_2j+1, and x = z_2i / z_2j,

    proof_2i and proof_2i+1 = E_2i / 2 + (M_0[i] + M_1[i]) / 2 and E_2i+1 / 2 + (M_0[i] - M_1[i]) / 2,
    M_c[i] = the sum of x^c G_c[j] / (32 (1 - x^2)), over the 32 j in the other half from i.

So both steps are products of a matrix with points, and take about as much work as the FFTs would.
"""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.cells.arithmetic import BLOB_LENGTH, CELL_LENGTH, CELLS, CURVE, FIELD, ROOTS, remainders
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.ntt import constants
from proofmill_kernels.ops.point_matrix import NEGATED, NO_POINT, MatrixProduct, SignedSums, SmallMultiples
from proofmill_kernels.ops.transfer import download
from proofmill_kernels.ops.vectors import Expression, Joined, Keep, RawUpload, Resident, Vector, kept
from proofmill_kernels.runtime import CallBudget, Engine
from proofmill_kernels.runtime.cache import Tier
from proofmill_kernels.runtime.keyed_lock import KeyedLock

_PAIRS = CELLS // 2
_HALF = _PAIRS // 2
_WIDE_BITS, _NARROW_BITS = 8, 4
_WIDE_TABLE_BYTES = CELLS * CELL_LENGTH * CURVE.g1.nbytes << _WIDE_BITS - 1
# About what a blob takes on the device while it is proved.
_BLOB_BYTES = 6 << 20
# Joining the windows takes a thread for each cell, so this many blobs fill a device.
_THREADS_A_BLOB = 2 * CELLS
# On a CPU, this many make a launch long enough for all cores, and share each part of the table while it is in cache.
_FEWEST_BLOBS = 32

_BUILDING = KeyedLock()
"""Makes calls that need the same table wait for the first, which builds it."""


def blobs_at_once(engine: Engine) -> int:
    """Returns how many blobs to prove together."""
    enough = max(_FEWEST_BLOBS, engine.traits.threads // _THREADS_A_BLOB)
    return max(1, min(enough, engine.scratch_bytes // _BLOB_BYTES))


class Fk20:
    """FK20 over a setup's monomial points. The first use builds a table, which is cached under `key`."""

    def __init__(self, engine: Engine, monomial: Vector, key: Hashable, budget: CallBudget) -> None:
        self._engine, self._monomial, self._key, self._budget = engine, monomial, ("cell proofs", key), budget
        self._bits = _WIDE_BITS if engine.scratch_bytes >= _WIDE_TABLE_BYTES else _NARROW_BITS

    def proofs(self, coefficients: Resident) -> HostArray:
        """Returns a row of 128 compressed proofs for each blob of 4096 coefficients."""
        engine, blobs = self._engine, coefficients.count // BLOB_LENGTH
        sides, terms = _wiring(blobs)
        with ExitStack() as holds:
            with self._table() as table:
                products = self._product(table, remainders(coefficients), CELL_LENGTH, blobs)
                halved = holds.enter_context(kept(engine, products, self._budget))
            bases = SmallMultiples(SignedSums(halved, sides), self._bits, engine)
            mixed = self._product(bases, RawUpload(FIELD, _mixing_matrix()), _HALF, _HALF)
            proofs = SignedSums(Joined([halved, mixed]), terms)
            return download(engine, proofs, Encoding.ZCASH, self._budget).reshape(blobs, -1)

    def discard_table(self) -> None:
        self._engine.cache.discard(Tier.TABLE, self._key)

    def _product(self, table: Expression, matrix: Expression, terms: int, group_rows: int) -> Expression:
        return MatrixProduct(table, matrix, self._engine, terms=terms, group_rows=group_rows, window_bits=self._bits)

    @contextmanager
    def _table(self) -> Iterator[Resident]:
        engine = self._engine
        with ExitStack() as holds:
            with _BUILDING.holding((engine, self._key), self._budget):
                if (table := holds.enter_context(engine.cache.use(Tier.TABLE, self._key))) is None:
                    holds.enter_context((table := self._build_table()).allocation)
                    engine.cache.put(Tier.TABLE, self._key, table)
            yield Resident(table)

    def _build_table(self) -> Vector:
        """Returns the small multiples of T[k][b] / 2, where T[k][b] is the sum of S_(64 a + b) / z_k^(a + 1), a < 63.

        The even and the odd powers are summed apart, since cells 2 q and 2 q + 1 have opposite roots.
        """
        engine, budget = self._engine, self._budget
        budget.is_cold = True
        b, parity, t = np.ogrid[:CELL_LENGTH, :2, :_HALF]
        power = 2 * t + parity
        chosen = np.where(power, (power - 1) * CELL_LENGTH + b, NO_POINT)[..., None]
        bases = SmallMultiples(SignedSums(Resident(self._monomial), chosen), self._bits, engine)
        parts = self._product(bases, RawUpload(FIELD, _setup_matrix()), _HALF, _PAIRS)
        q, is_odd, b = np.ogrid[:_PAIRS, :2, :CELL_LENGTH]
        even = b * CELLS + q
        with kept(engine, SignedSums(parts, _stacked(even, even + _PAIRS | is_odd * NEGATED)), budget) as points:
            return engine.run(Keep(SmallMultiples(points, self._bits, engine)), budget)


def _wiring(blobs: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the terms of each G_c[j] among the E, and those of each proof among the E and then the M.

    The E lie by cell and then by blob. The G and the M lie by blob, by c and by pair, with the G's halves swapped.
    """
    blob, c, pair = np.ogrid[:blobs, :2, :_PAIRS]
    first = 2 * (pair ^ _HALF) * blobs + blob
    sides = _stacked(first, first + blobs | c * NEGATED)
    blob, k = np.ogrid[:blobs, :CELLS]
    mixed = (blobs + blob) * CELLS + k // 2
    return sides, _stacked(k * blobs + blob, mixed, mixed + _PAIRS | k % 2 * NEGATED)


def _stacked(*terms: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


@cache
def _mixing_matrix() -> bytes:
    r, inverse = FIELD.modulus, cache(lambda value: pow(value, -1, FIELD.modulus))
    others = [range(_HALF, _PAIRS)] * _HALF + [range(_HALF)] * _HALF
    ratios = [ROOTS[2 * i] * inverse(ROOTS[2 * j]) % r for i in range(_PAIRS) for j in others[i]]
    return constants(FIELD, [x**c * inverse(_HALF * (1 - x * x) % r) % r for c in (0, 1) for x in ratios]).tobytes()


def _setup_matrix() -> bytes:
    r, inverses = FIELD.modulus, [pow(z, -1, FIELD.modulus) for z in ROOTS[::2]]
    powers = [pow(z, 2 * t + parity, r) for parity in (0, 1) for z in inverses for t in range(_HALF)]
    return constants(FIELD, [power * (r + 1) // 2 % r for power in powers]).tobytes()
