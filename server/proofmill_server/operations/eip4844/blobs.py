"""A request's blobs: how they are read, estimated and split."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from proofmill import InvalidInput
from proofmill.v1.common_pb2 import ENCODING_BE, Operand
from proofmill.wire.blobs import POINT_BYTES
from proofmill.wire.limits import BLOB_BYTES, BLOB_ELEMENTS
from proofmill_kernels import errors
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most, whole_count
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import CURVES
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_kernels.transcript import Sha256Transcript
from proofmill_server.operations.common import ByRecords, Context, Demand, Sizes, Split
from proofmill_server.operations.common.batching import are_canonical, end_to_end
from proofmill_server.operations.common.costs import msm_cost, pairing_cost
from proofmill_server.operations.common.values import element
from proofmill_server.operations.kzg.setup_in_use import SetupInUse

T = TypeVar("T")

CURVE = CURVES["bls12-381"]
FORM = kzg.Form(is_evaluations=True, is_bit_reversed=True)
"""A blob is a polynomial's values at the 4096th roots of unity, in bit-reversed order."""

COMMITMENT_COST = msm_cost(CURVE.g1, BLOB_ELEMENTS)
EXTENSION_COST = 1e5
"""The work of one blob's NTTs, as the engine's plans count it."""

BlobWork = Callable[[Expression, Sequence[int], CallBudget], Iterable[T]]
"""Computes a result for each of some blobs, from their elements and a point for each, which it may only count."""

_CHALLENGE_DOMAIN = b"FSBLOBVERIFY_V1_" + BLOB_ELEMENTS.to_bytes(16, "big")


class BlobRun(NamedTuple):
    """Consecutive blobs of one call, and a point for each."""

    data: HostBytes
    points: Sequence[int]


def estimate(request: Any, sizes: Sizes) -> float:
    return sizes.count(request.blobs, BLOB_BYTES) * COMMITMENT_COST


def estimate_openings(request: Any, sizes: Sizes) -> float:
    return len(request.proofs) // POINT_BYTES * 2 * pairing_cost(CURVE)


def by_blobs(**record_bytes: int) -> Callable[[Any, Sizes], Split]:
    """Returns the split of a request whose other fields of bytes have entries of these sizes, one for each blob."""
    return partial(ByRecords, record_bytes={"blobs": BLOB_BYTES, **record_bytes})


def require_entries(nbytes: int, size: int, count: int, label: str, owners: str) -> None:
    """Raises unless a field of bytes has one entry for each of `count` things, which are called `owners`."""
    if nbytes != size * count:
        problem = f"has {nbytes:,} bytes, and each of {count:,} {owners} needs {size:,}"
        raise InvalidInput(problem, "WRONG_LENGTH", label=label)


def entries(packed: bytes, size: int, count: int, label: str, owners: str) -> list[bytes]:
    """Cuts a field of bytes into the entries that `require_entries` asks of it."""
    require_entries(len(packed), size, count, label, owners)
    return [packed[i : i + size] for i in range(0, len(packed), size)]


def out_of_range(label: str, index: int, place: int) -> InvalidInput:
    """Returns the error for a blob or a cell whose element at `place` is not canonical."""
    problem = f"has an element, number {place}, that is not below the modulus of {CURVE.g1.scalar.name}"
    return InvalidInput(problem, "VALUE_OUT_OF_RANGE", index, label=label)


class BlobSetup(SetupInUse):
    """A call's setup, which must be on Ethereum's curve."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if self.setup.curve != CURVE:
            raise InvalidInput(f"blobs need a setup on {CURVE.name}, not {self.setup.curve.name}", "TYPE_MISMATCH")

    def decompressed(self, packed: bytes, label: str) -> list[bytes]:
        return kzg.trusted(self.context.host_engine, self.group, packed, Encoding.ZCASH, label, self.context.budget)

    def elements(self, given: Sequence[bytes], label: str) -> list[int]:
        return [element(self.field, entry, label, "big", index) for index, entry in enumerate(given)]

    def batched(
        self, own: BlobRun, work: BlobWork[T], cost_each: float, at_once: int, known: bytes | None = None
    ) -> Sequence[T]:
        """Returns the result of `work` for each blob, which shares launches with up to `at_once` of any calls.

        Where the blobs are given by cells, `known` has those cells' indices.
        """

        def joined(runs: Sequence[BlobRun], budget: CallBudget) -> list[Sequence[T]]:
            data, label = end_to_end([run.data for run in runs]), "blobs" if known is None else "cells"
            points = [point for run in runs for point in run.points]
            results = iter(work(upload(self.field, data, Encoding.BE, label), points, budget))
            return [list(islice(results, len(run.points))) for run in runs]

        def is_sound() -> bool:
            # More cells than a blob's worth may contradict each other, which only the device can tell.
            is_exact = own.data.array.nbytes == count * BLOB_BYTES
            return is_exact and are_canonical(self.field, {own.data: ENCODING_BE})

        count = len(own.points)
        demand = Demand(count, count * cost_each, [own.data], max_batch_size=at_once)
        return self.context.batched((self.stored.key, known), [own], joined, demand, is_sound)[0]


class Blobs(BlobSetup):
    """The blobs of one call, and the setup that they are committed with."""

    def __init__(self, blobs: Operand, context: Context, most: int = MAX_BATCH_ITEMS) -> None:
        super().__init__(context)
        self.require_fitting(BLOB_ELEMENTS, FORM, "a blob")
        self.data = context.operands.on_host(blobs, "blobs")
        self.count = whole_count(self.data.array.nbytes, BLOB_BYTES, "the input", "blobs")
        require_at_most(self.count, most, "the batch", "blobs")
        context.tally.count = self.count

    def entries(self, packed: bytes, size: int, label: str) -> list[bytes]:
        """Cuts a field of bytes into one entry for each blob."""
        return entries(packed, size, self.count, label, "blobs")

    def points(self, packed: bytes, label: str) -> list[bytes]:
        """Decompresses and checks one point for each blob."""
        self.entries(packed, POINT_BYTES, label)
        return self.decompressed(packed, label)

    def challenges(self, commitments: bytes) -> list[int]:
        """Returns the point at which each blob's proof opens it."""
        found = []
        for i, commitment in enumerate(self.entries(commitments, POINT_BYTES, "commitments")):
            self.data.require((i + 1) * BLOB_BYTES, self.context.budget)
            blob = self.data.array[i * BLOB_BYTES : (i + 1) * BLOB_BYTES].data
            found.append(Sha256Transcript(_CHALLENGE_DOMAIN).absorb(blob, commitment).challenge(self.field))
        return found

    def in_steps(
        self, work: BlobWork[T], cost_each: float, points: Sequence[int] | None = None, most: int = MAX_BATCH_ITEMS
    ) -> list[T]:
        """Returns the result of `work` for each blob. It gets as many at a time as the device has room for."""
        results, step = list[T](), max(1, min(most, self.elements_at_once() // BLOB_ELEMENTS))
        for first in range(0, self.count, step):
            stop = min(first + step, self.count)
            data = self.data.part(first * BLOB_BYTES, stop * BLOB_BYTES)
            some = BlobRun(data, range(stop - first) if points is None else points[first:stop])
            try:
                results += self.batched(some, work, cost_each, step)
            except errors.InvalidInput as error:
                if error.index is None:
                    raise
                raise out_of_range("blobs", *divmod(first * BLOB_ELEMENTS + error.index, BLOB_ELEMENTS)) from None
        return results

    def open(self, points: Sequence[int]) -> list[kzg.Opening]:
        def work(values: Expression, some: Sequence[int], budget: CallBudget) -> list[kzg.Opening]:
            return self.committer(budget).open([values], some, FORM, Encoding.ZCASH)

        return self.in_steps(work, COMMITMENT_COST, points)
