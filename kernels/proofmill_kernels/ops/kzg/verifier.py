"""Verifying openings, and setups."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.combination import Combinations
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import Elementwise, RunningProduct
from proofmill_kernels.ops.kzg.committer import Committer, Form
from proofmill_kernels.ops.kzg.setup import Setup
from proofmill_kernels.ops.pairing import Pairings
from proofmill_kernels.ops.transfer import download, upload
from proofmill_kernels.ops.vectors import Expression, Keep, Resident, Window
from proofmill_kernels.params import Field, Group
from proofmill_kernels.runtime import Engine, HostBytes, Job


class Claim(NamedTuple):
    """That a committed polynomial has `value` at `point`. Its two points come from `trusted`."""

    commitment: bytes
    proof: bytes
    point: int
    value: int


def trusted(host: Engine, group: Group, packed: bytes, encoding: Encoding, label: str, job: Job) -> list[bytes]:
    """Checked, and in Montgomery form."""
    points = download(host, _given(group, packed, encoding, label, Check.SUBGROUP), Encoding.MONTGOMERY, job)
    return [row.tobytes() for row in points.reshape(-1, group.nbytes)]


def verdicts(engine: Engine, host: Engine, setup: Setup, claims: Sequence[Claim], job: Job) -> list[bool]:
    """Each by itself: e(value G - commitment - point proof, H) e(proof, tau H) = 1."""
    g1, g2, order = setup.curve.g1, setup.curve.g2, setup.curve.g1.scalar.modulus
    generator = g1.base.pack(map(g1.base.to_internal, g1.base.unpack(setup.g1)))
    rows = [(generator + c.commitment + c.proof, [c.value, order - 1, -c.point % order]) for c in claims]
    sums = host.run(Combinations(g1, rows, Encoding.MONTGOMERY), job)
    left = b"".join(total + claim.proof for total, claim in zip(sums, claims, strict=True))
    right = (setup.g2 + setup.tau_g2) * len(claims)
    pairs = _given(g1, left, Encoding.MONTGOMERY, "g1", Check.NONE), _given(g2, right, Encoding.LE, "g2", Check.NONE)
    return [bool(one) for one in engine.run(Pairings(setup.curve, *pairs, np.full(len(claims), 2)), job).is_one]


def require_consistent(engine: Engine, host: Engine, setup: Setup, job: Job) -> None:
    """A random polynomial of the greatest length opens in a basis only if all its points are of one tau."""
    field = setup.curve.g1.scalar
    if not all(any(point) for point in (setup.g1, setup.g2, setup.tau_g2)):
        raise InvalidInput("INCONSISTENT_SETUP", "a generator of the setup, or tau times it, is the point at infinity")
    for name, alone in ("Lagrange", replace(setup, monomial=None)), ("monomial", replace(setup, lagrange=None)):
        if not alone.bases:
            continue
        ratio, point = (secrets.randbelow(field.modulus) for _ in range(2))
        ratios = Elementwise(
            "add", Window(_given(field, b""), 0, alone.bases[0].count), _given(field, field.pack([ratio]))
        )
        powers = engine.run(Keep(RunningProduct(ratios)), job)
        with powers.allocation:
            committer, polynomial = Committer(engine, alone, None, job), [Resident(powers)]
            (commitment,) = committer.commit(polynomial, 1, Form(), Encoding.MONTGOMERY)
            ((proof, value),) = committer.open(polynomial, [point], Form(), Encoding.MONTGOMERY)
        if not verdicts(host, host, setup, [Claim(commitment, proof, point, value)], job)[0]:
            message = f"the setup's {name} points are not those of the tau in G2; check their order, basis and root"
            raise InvalidInput("INCONSISTENT_SETUP", message)


def _given(
    subject: Field | Group, data: bytes, encoding: Encoding = Encoding.LE, label: str = "", check: Check = Check.NONE
) -> Expression:
    return upload(subject, HostBytes.of(data), encoding, label, check)
