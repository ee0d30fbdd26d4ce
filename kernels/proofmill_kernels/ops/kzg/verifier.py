"""Verifies KZG opening proofs, and checks that a setup is consistent and not trivially forgeable."""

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
from proofmill_kernels.ops.vectors import Expression, Keep, Resident, Rotation, Window, zeros
from proofmill_kernels.params import Field, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes

_FORGEABLE = "so anyone could forge openings; use the result of a ceremony"
# The scalar field of every pairing curve has the roots of unity of this order.
_SMALL_ORDER = 12


class Claim(NamedTuple):
    """A claim that a committed polynomial has `value` at `point`. Its commitment and proof come from `trusted`."""

    commitment: bytes
    proof: bytes
    point: int
    value: int


def trusted(
    host: Engine, group: Group, packed: bytes, encoding: Encoding, label: str, budget: CallBudget
) -> list[bytes]:
    """Decodes points, checks that they are in the subgroup, and returns them in Montgomery form."""
    points = download(host, _given(group, packed, encoding, label, Check.SUBGROUP), Encoding.MONTGOMERY, budget)
    return [row.tobytes() for row in points.reshape(-1, group.nbytes)]


def verdicts(engine: Engine, host: Engine, setup: Setup, claims: Sequence[Claim], budget: CallBudget) -> list[bool]:
    """Returns for each claim whether e(value G - commitment - point proof, H) e(proof, tau H) = 1."""
    g1, g2, order = setup.curve.g1, setup.curve.g2, setup.curve.g1.scalar.modulus
    generator = g1.base.to_montgomery(setup.g1)
    rows = [(generator + c.commitment + c.proof, [c.value, order - 1, -c.point % order]) for c in claims]
    sums = host.run(Combinations(g1, rows, Encoding.MONTGOMERY), budget)
    left = b"".join(total + claim.proof for total, claim in zip(sums, claims, strict=True))
    right = (setup.g2 + setup.tau_g2) * len(claims)
    pairs = _given(g1, left, Encoding.MONTGOMERY, "g1", Check.NONE), _given(g2, right, Encoding.LE, "g2", Check.NONE)
    return [bool(one) for one in engine.run(Pairings(setup.curve, *pairs, np.full(len(claims), 2)), budget).is_one]


def require_consistent(engine: Engine, host: Engine, setup: Setup, budget: CallBudget) -> None:
    """Raises unless all the setup's points come from one tau.

    It opens a random polynomial of the greatest length in each basis, which verifies only if they do.
    """
    field = setup.curve.g1.scalar
    if not (any(setup.g1) and any(setup.g2)):
        raise InvalidInput("a generator of the setup is the point at infinity", "INCONSISTENT_SETUP")
    if not any(setup.tau_g2):
        raise InvalidInput(
            f"is 0, the point at infinity, {_FORGEABLE}", "INCONSISTENT_SETUP", label="the setup's tau in G2"
        )
    for name, alone in ("Lagrange", replace(setup, monomial=None)), ("monomial", replace(setup, lagrange=None)):
        if not alone.bases:
            continue
        ratio, point = (secrets.randbelow(field.modulus) for _ in range(2))
        ratios = Elementwise("add", zeros(field, alone.bases[0].count), _given(field, field.pack([ratio])))
        powers = engine.run(Keep(RunningProduct(ratios)), budget)
        with powers.allocation:
            committer, polynomial = Committer(engine, alone, None, budget), [Resident(powers)]
            (commitment,) = committer.commit(polynomial, 1, Form(), Encoding.MONTGOMERY)
            ((proof, value),) = committer.open(polynomial, [point], Form(), Encoding.MONTGOMERY)
        if not verdicts(host, host, setup, [Claim(commitment, proof, point, value)], budget)[0]:
            message = "are not those of the tau in G2; check their order, basis and root"
            raise InvalidInput(message, "INCONSISTENT_SETUP", label=f"the setup's {name} points")


def require_contribution(engine: Engine, host: Engine, setup: Setup, budget: CallBudget) -> None:
    """Raises if the tau of a consistent setup is a root of unity that is cheap to recognise, and so no secret.

    Those are 1 and -1, and the roots whose order divides 12 n, for the highest power of two n that the setup can commit
    to as an exponent. They include every point of the setup's own domain.
    """
    g1, field, half = setup.curve.g1, setup.curve.g1.scalar, setup.curve.g2.nbytes // 2
    if setup.tau_g2 == setup.g2:
        raise InvalidInput(
            f"has had no contribution: its tau is 1, {_FORGEABLE}", "DEGENERATE_SETUP", label="the setup"
        )
    is_root = setup.tau_g2[:half] == setup.g2[:half]  # only a point's negative shares its x
    if not is_root and (degree := setup.bases[-1].count - 1):
        exponent = 1 << degree.bit_length() - 1
        monomial = Rotation(Window(_given(field, field.pack([1])), 0, exponent + 1), 1)
        (power,) = Committer(engine, setup, None, budget).commit([monomial], 1, Form(), Encoding.LE)
        assert field.generator is not None
        root = pow(field.generator, (field.modulus - 1) // _SMALL_ORDER, field.modulus)
        rows = [(g1.base.to_montgomery(setup.g1), [pow(root, i, field.modulus)]) for i in range(_SMALL_ORDER)]
        is_root = power in host.run(Combinations(g1, rows), budget)
    if is_root:
        message = f"has had no secret contribution: its tau is a root of unity, {_FORGEABLE}"
        raise InvalidInput(message, "DEGENERATE_SETUP", label="the setup")


def _given(
    subject: Field | Group, data: bytes, encoding: Encoding = Encoding.LE, label: str = "", check: Check = Check.NONE
) -> Expression:
    return upload(subject, HostBytes.of(data), encoding, label, check)
