"""Describes a Groth16 proving key, and loads it onto the device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import FIELD_VECTORS
from proofmill_kernels.ops.groth16.batch_verifier import BatchVerifier
from proofmill_kernels.ops.groth16.verifier import VerifyingKey
from proofmill_kernels.ops.ntt import Domain
from proofmill_kernels.ops.sparse import Matrix, MatrixUpload, Terms
from proofmill_kernels.ops.transfer import POINT_CODEC, upload
from proofmill_kernels.ops.vectors import Expression, Vector
from proofmill_kernels.params import Curve, Group
from proofmill_kernels.runtime import HostBytes, Task

EXTRA_SIGNALS = 3
"""The prover puts r, s and 1 after a witness's signals, so that the MSMs do most of the blinding."""

# snarkjs takes its roots from the smallest non-residue, which is this on both of its curves.
_ROOT_GENERATOR = 5
_ALIGNMENT = 256
_SPARSE_SHARE = 0.2

P = TypeVar("P")


class Reduction(StrEnum):
    """A way to reduce a circuit to polynomials, which decides what a key's H bases are multiplied by."""

    CIRCOM = "circom"
    """The values of A B - C at the odd points of the double domain."""
    LIBSNARK = "libsnark"
    """The quotient's coefficients, of which there is one fewer than there are rows."""


class CommitmentBases(NamedTuple, Generic[P]):
    """The bases of one of gnark's Pedersen commitments (BSB22), and those of its proof of knowledge."""

    basis: P
    basis_times_sigma: P


def double_domain(curve: Curve, size: int) -> Domain:
    """Returns the `KeyHeader.domain` that snarkjs has for so many rows."""
    field = curve.g1.scalar
    return Domain(field, size.bit_length(), pow(_ROOT_GENERATOR, (field.modulus - 1) // (2 * size), field.modulus))


@dataclass(frozen=True)
class KeyHeader:
    """The sizes and the few fixed points of a proving key. Points are in Montgomery form."""

    curve: Curve
    signals: int
    """The number of signals, with the constant 1."""
    public: int
    """The number of public signals, without the constant 1."""
    domain: Domain
    """Twice as many points as there are rows. Constraints lie at the even points, and the quotient at the odd ones."""
    alpha1: bytes
    beta1: bytes
    beta2: bytes
    gamma2: bytes
    delta1: bytes
    delta2: bytes
    ic: bytes
    reduction: Reduction = Reduction.CIRCOM
    client_data: bytes = b""

    @property
    def domain_size(self) -> int:
        """The number of rows."""
        return 1 << self.domain.bits - 1

    @cached_property
    def verifying_key(self) -> VerifyingKey:
        parts = self.alpha1, self.beta2, self.gamma2, self.delta2, self.ic
        return VerifyingKey(self.curve, *map(self.curve.g1.base.from_montgomery, parts))


@dataclass(frozen=True)
class KeyData:
    """A whole proving key on the host. Points are in Montgomery form."""

    header: KeyHeader
    terms: Terms
    """Row 2 i is constraint i's row of A, and the next its row of B."""
    a: HostArray
    b1: HostArray
    b2: HostArray
    c: HostArray
    """The C bases, which only private signals have."""
    h: HostArray
    double_montgomery: bool
    """Whether the coefficients carry the radix twice, as in a .zkey file, and are not plain."""
    commitments: Sequence[CommitmentBases[HostArray]] = ()


@dataclass(frozen=True)
class ProvingKey:
    """A proving key on the device."""

    header: KeyHeader
    matrix: Matrix
    bases: Sequence[Vector]
    """A, B1, B2 and C, each with a point for every signal, and then H.

    Those of the extra signals add alpha + r delta to A, beta to B1, and beta + s delta to B2.
    """
    is_sparse: Sequence[bool]
    commitments: Sequence[CommitmentBases[Vector]]
    allocation: Allocation[Any]

    @property
    def domain(self) -> Domain:
        return self.header.domain

    @cached_property
    def verifier(self) -> BatchVerifier:
        return BatchVerifier(self.header.verifying_key)


class LoadKey:
    """A plan that uploads and checks a proving key. The key takes one allocation, so that it is evicted whole."""

    def __init__(self, data: KeyData, check: Check) -> None:
        self._header = header = data.header
        g1, g2 = header.curve.g1, header.curve.g2

        def points(group: Group, packed: HostArray | bytes, label: str) -> Expression:
            return upload(group, HostBytes.of(packed), Encoding.MONTGOMERY, label, check)

        sections = [(g1, data.a, "A"), (g1, data.b1, "B1"), (g2, data.b2, "B2"), (g1, data.c, "C"), (g1, data.h, "H")]
        self._is_sparse = [_infinite_share(group, packed) > _SPARSE_SHARE for group, packed, _ in sections]
        committing = [
            points(g1, packed, f"commitments[{j}].{name}")
            for j, pair in enumerate(data.commitments)
            for name, packed in pair._asdict().items()
        ]
        self._bases = [points(*section) for section in sections] + committing
        self._only_checked = [
            points(g1, header.alpha1 + header.beta1 + header.delta1, "(alpha1, beta1, delta1)"),
            points(g2, header.beta2 + header.gamma2 + header.delta2, "(beta2, gamma2, delta2)"),
            points(g1, header.ic, "IC"),
        ]
        self._matrix = MatrixUpload(g1.scalar, data.terms, "coefficients", double_montgomery=data.double_montgomery)
        none = bytes(g1.nbytes)
        self._extra_bases = [
            header.delta1 + none + header.alpha1,
            none + none + header.beta1,
            bytes(g2.nbytes) + header.delta2 + header.beta2,
            none * EXTRA_SIGNALS,
            none * (header.reduction is Reduction.LIBSNARK),
            *[b""] * len(committing),
        ]
        self._counts = [header.signals + EXTRA_SIGNALS] * 4 + [header.domain_size, *(b.count for b in committing)]
        self._sizes = [
            n * b.subject.nbytes for n, b in zip(self._counts, self._bases, strict=True)
        ] + self._matrix.sizes
        self._offsets = [0, *accumulate(-(-size // _ALIGNMENT) * _ALIGNMENT for size in self._sizes)]

    def peak_bytes(self) -> int:
        staging = sum(footprint(size) for bases in self._bases for size in bases.scratch_sizes())
        return footprint(self._offsets[-1]) + staging + sum(points.peak_bytes() for points in self._only_checked)

    def cost(self) -> float:
        return sum(bases.cost() for bases in self._bases)

    def run(self, task: Task) -> ProvingKey:
        header, g1 = self._header, self._header.curve.g1
        codecs = [POINT_CODEC.unit(group) for group in (g1, header.curve.g2)]
        task.prepare([], [*codecs, FIELD_VECTORS.unit(g1.scalar)])
        whole = task.allocate(self._offsets[-1])
        places = [whole.view(offset, size) for offset, size in zip(self._offsets, self._sizes, strict=False)]
        for points in self._only_checked:
            points.run(task)
        for bases, extra, place in zip(self._bases, self._extra_bases, places, strict=False):
            if public_bytes := place.nbytes - bases.nbytes - len(extra):
                task.stream.fill(place.view(0, public_bytes), 0)
            bases.run_into(task, place.view(public_bytes, bases.nbytes))
            if extra:
                task.upload_constant(place.view(place.nbytes - len(extra)), np.frombuffer(extra, np.uint8))
        matrix = self._matrix.run(task, places[len(self._bases) :])
        matrix = replace(matrix, shape=(matrix.shape[0], self._counts[0]))
        task.require_valid_input()
        allocation = task.keep(whole)
        vectors = [
            Vector(b.subject, n, allocation, at)
            for b, n, at in zip(self._bases, self._counts, self._offsets, strict=False)
        ]
        proving, committing = vectors[: len(self._is_sparse)], vectors[len(self._is_sparse) :]
        commitments = [*map(CommitmentBases, committing[::2], committing[1::2])]
        return ProvingKey(header, matrix, proving, self._is_sparse, commitments, allocation)


def _infinite_share(group: Group, packed: HostArray) -> float:
    """Estimates the share of points that are infinity, from a sample of about a thousand."""
    points = packed.reshape(-1, group.nbytes)
    sample = points[:: len(points) // 1000 | 1]
    return 1 - int(np.count_nonzero(sample.any(axis=1))) / max(1, len(sample))
