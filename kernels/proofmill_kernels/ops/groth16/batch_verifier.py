"""Verifies the prover's batches on the device, and leaves the last comparison to the host."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.ops.combination import BLOCK_COMBINATION, block_combination_cost, combine_by_block, shifted
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16.verifier import Proof, VerifyingKey
from proofmill_kernels.ops.pairing import BlockPairings, Pairings
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Replayable, Shape, Task

_PAIRS = 3
_MASK_BYTES = 16


class _Prepared(NamedTuple):
    """What the host computes once for a key."""

    alpha_beta: list[int]
    """The coefficients of e(alpha, beta)."""
    ic: bytes
    """The points of IC, shifted."""


class BatchVerifier:
    """A verifier of many proofs at once, whose points are known to be in their subgroups if they are on their curves.

    The device computes m e(A, B) e(inputs, -gamma) e(C, -delta) for each, with a fresh random mask m, and the host
    compares that with m e(alpha, beta). The device is never given the latter, and neither memory that it has left
    untouched nor an earlier result can equal it.
    """

    def __init__(self, key: VerifyingKey) -> None:
        self._key = key
        self._prepared: _Prepared | None = None

    def accepts(
        self, engine: Engine, host: Engine, proofs: Sequence[Proof], rows: int, budget: CallBudget
    ) -> list[bool]:
        """Returns whether each proof is valid. The device runs `rows` items, of which any beyond those are blanks."""
        key, base, scalar = self._key, self._key.curve.g1.base, self._key.curve.g1.scalar
        pool = secrets.token_bytes(_MASK_BYTES * len(proofs))
        masks = [2 + int.from_bytes(pool[at : at + _MASK_BYTES], "little") for at in range(0, len(pool), _MASK_BYTES)]
        self._prepared = self._prepared or self._prepare(host, budget)
        (expected, ic), size = self._prepared, 12 * base.nbytes
        products = engine.run(_MaskedProducts(key, ic, proofs, masks, rows), budget)
        return [
            products[i * size : (i + 1) * size] == base.pack([mask * part for part in expected])
            and max(scalar.unpack(proof.public), default=0) < scalar.modulus
            for i, (proof, mask) in enumerate(zip(proofs, masks, strict=True))
        ]

    def _prepare(self, host: Engine, budget: CallBudget) -> _Prepared:
        key, curve = self._key, self._key.curve
        alpha = upload(curve.g1, HostBytes.of(key.alpha), Encoding.LE, "alpha", Check.NONE)
        beta = upload(curve.g2, HostBytes.of(key.beta), Encoding.LE, "beta", Check.NONE)
        (product,) = host.run(Pairings(curve, alpha, beta, np.array([1]), Encoding.LE), budget).products
        return _Prepared(curve.g1.base.unpack(product), shifted(host, curve.g1, key.montgomery_ic, budget))


class _MaskedProducts(Replayable[HostArray, bytes]):
    """A plan that returns each proof's masked product of pairings, from the host's own copy of its bytes.

    Proofs, masks and key go up in one copy, so no mask can arrive without its proof. The input points are computed into
    a gap in that copy, so none can be left over from an earlier batch.
    """

    def __init__(self, key: VerifyingKey, ic: bytes, proofs: Sequence[Proof], masks: Sequence[int], rows: int) -> None:
        self._curve, self._rows = key.curve, rows
        g1, g2 = key.curve.g1, key.curve.g2
        a, b, c, public = zip(*proofs, strict=True)
        one, self._terms = g1.scalar.pack([1]), len(key.ic) // g1.nbytes

        def column(parts: Sequence[bytes], size: int) -> bytes:
            return b"".join(parts).ljust(rows * size, b"\0")

        sections = [
            column(a, g1.nbytes) + column([], g1.nbytes) + column(c, g1.nbytes),
            column(b, g2.nbytes) + key.negated[g2.nbytes :],
            column([g1.base.pack(masks)], g1.base.nbytes),
            ic,
            column([one, one.join(public)], self._terms * g1.scalar.nbytes),
        ]
        self._sizes = [*map(len, sections)]
        self._input = HostBytes.of(b"".join(sections))

    def shape(self) -> Shape:
        return Shape((self._curve.name, self._rows, self._terms), [self._input])

    def peak_bytes(self) -> int:
        return sum(map(footprint, [sum(self._sizes), len(self._pairings.code), *self._pairings.scratch_sizes]))

    def cost(self) -> float:
        return self._pairings.cost() + self._rows * block_combination_cost(self._curve.g1, self._terms)

    def queue(self, task: Task) -> HostArray:
        g1, pairings = self._curve.g1, self._pairings
        task.prepare([], [pairings.unit, BLOCK_COMBINATION.unit(g1)])
        task.receive(whole := task.allocate(sum(self._sizes)), self._input)
        task.upload_constant(code := task.allocate(len(pairings.code)), np.frombuffer(pairings.code, np.uint8))
        ps, qs, masks, ic, signals = map(whole.view, accumulate(self._sizes, initial=0), self._sizes)
        combine_by_block(task, g1, ic, signals, ps.view(ps.nbytes // _PAIRS, ps.nbytes // _PAIRS), is_shared=True)
        return task.fetch(pairings.run(task, code, ps, qs, masks))

    def finish(self, task: Task, queued: HostArray) -> bytes:
        return queued.tobytes()

    @cached_property
    def _pairings(self) -> BlockPairings:
        return BlockPairings(self._curve, self._rows, _PAIRS)
