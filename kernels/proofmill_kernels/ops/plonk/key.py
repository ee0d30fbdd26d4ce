"""Describes a PLONK proving key, and loads it onto the device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.ntt import Domain
from proofmill_kernels.ops.plonk.columns import WIRES, SparseColumn
from proofmill_kernels.ops.plonk.rows import SPARE, coset_count, rows_of
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Expression, Keep, Resident, Vector, Window, Write, kept, zeros
from proofmill_kernels.params import Curve, Field
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes

MAX_ROWS = 1 << 24
MAX_CELLS = 14 * MAX_ROWS
"""The most values in all of a key's columns, so that one NTT can take every polynomial."""

COLUMNS = "Ql", "Qr", "Qm", "Qo", "Qk", "S1", "S2", "S3"
"""The columns that every circuit has. Each of its commitments (BSB22) adds a Qcp."""

# The key's polynomials, as in plonk.c. FIRST_ROW is 1 on that row and 0 on the others.
QL, QR, QM, QO, QK, S1, S2, S3, FIRST_ROW, QCP = range(10)


@dataclass(frozen=True)
class KeyData:
    """A whole proving key on the host, in Montgomery form."""

    curve: Curve
    size: int
    """The number of rows."""
    g2: HostArray
    g1: HostArray
    """The Lagrange points, and then the monomial ones."""
    commitments: Sequence[bytes]
    columns: Sequence[HostArray]
    client_data: bytes


@dataclass(frozen=True)
class Key:
    """A proving key on the device. It takes one allocation, so that it is evicted whole."""

    size: int
    setup: kzg.Setup
    commitments: Sequence[bytes]
    """The commitment to each of COLUMNS and then to each Qcp, in Montgomery form."""
    vanishing: bytes
    """The commitments to 1, X, X^n and X^(n + 1), of which those to a wire's blinding are made."""
    polynomials: Resident
    sigmas: Resident
    """The values of S1, S2 and S3 on the rows."""
    on_cosets: Sequence[Resident]
    """The polynomials' bit-reversed values on each coset."""
    client_data: bytes

    @property
    def allocation(self) -> Allocation[object]:
        return self.setup.allocation

    @property
    def field(self) -> Field:
        return self.setup.curve.g1.scalar

    @property
    def committed_columns(self) -> int:
        """The number of the circuit's own commitments."""
        return len(self.commitments) - len(COLUMNS)

    def polynomial(self, number: int) -> Resident:
        return self.polynomials.slice(number * (self.size + SPARE), self.size + SPARE)

    def commitment(self, number: int) -> bytes:
        assert number != FIRST_ROW
        return self.commitments[number - (number > FIRST_ROW)]


def _lengths(curve: Curve, size: int, committed_columns: int) -> list[int]:
    """Returns the room that each part of a key takes, in scalars: the points, and then the members of `Key`."""
    points, polynomials = (2 * size + SPARE) * curve.g1.nbytes // curve.g1.scalar.nbytes, QCP + committed_columns
    return [points, polynomials * (size + SPARE), WIRES * size, *[polynomials * size] * coset_count(size)]


def key_bytes(curve: Curve, size: int, committed_columns: int) -> int:
    """Returns the device memory that a key takes."""
    return sum(_lengths(curve, size, committed_columns)) * curve.g1.scalar.nbytes


def load_key(engine: Engine, host: Engine, data: KeyData, check: Check, budget: CallBudget) -> Key:
    """Uploads a key, whose allocation the caller must release. With a `check`, its parts must belong together."""
    field, size, point_bytes = data.curve.g1.scalar, data.size, data.curve.g1.nbytes
    lengths = _lengths(data.curve, size, len(data.columns) - len(COLUMNS))
    whole = engine.run(Keep(zeros(field, sum(lengths))), budget)
    with whole.allocation:
        _, polynomials, sigmas, *on_cosets = map(Resident(whole).slice, accumulate(lengths, initial=0), lengths)
        setup = _load_setup(engine, data, whole, check, budget)
        if check != Check.NONE:
            kzg.require_consistent(engine, host, setup, budget)
        powers = data.g1.reshape(-1, point_bytes)[[size, size + 1, 2 * size, 2 * size + 1]].tobytes()
        key = Key(size, setup, data.commitments, powers, polynomials, sigmas, on_cosets, data.client_data)
        _load_columns(engine, data, key, check, budget)
        whole.allocation.retain()
    return key


def _load_setup(engine: Engine, data: KeyData, whole: Vector, check: Check, budget: CallBudget) -> kzg.Setup:
    """Loads the setup, and moves its points to the start of `whole`."""
    domain = Domain.of(data.curve.g1.scalar, data.size)
    alone = kzg.load_setup(
        engine, kzg.SetupData(data.curve, Encoding.MONTGOMERY, data.g1, data.g2, domain), check, budget
    )
    with alone.allocation:
        lagrange, monomial = moved = [replace(bases, allocation=whole.allocation) for bases in alone.bases]
        for source, target in zip(alone.bases, moved, strict=True):
            engine.run(Write(Resident(target), Resident(source)), budget)
    return replace(alone, lagrange=lagrange, monomial=monomial, allocation=whole.allocation)


def _load_columns(engine: Engine, data: KeyData, key: Key, check: Check, budget: CallBudget) -> None:
    field, size, committer = key.field, key.size, kzg.Committer(engine, key.setup, None, budget)
    names = {**dict(enumerate(COLUMNS)), **{QCP + j: f"Qcp[{j}]" for j in range(key.committed_columns)}}
    with rows_of(engine, field, size, budget) as rows:

        def interpolate(number: int, values: Expression) -> None:
            engine.run(Write(key.polynomial(number), Window(rows.interpolate(values), 0, size + SPARE)), budget)

        interpolate(FIRST_ROW, SparseColumn.of(field, {0: 1}).dense(size))
        for (number, name), column in zip(names.items(), data.columns, strict=True):
            with kept(engine, upload(field, HostBytes(column), Encoding.MONTGOMERY, name), budget) as values:
                form = kzg.Form(is_evaluations=True)
                if check != Check.NONE and committer.commit([values], 1, form, Encoding.MONTGOMERY) != [
                    key.commitment(number)
                ]:
                    message = f"the key is not this circuit's: its commitment to {name} differs; run the setup again"
                    raise InvalidInput(message, "KEY_MISMATCH")
                if S1 <= number <= S3:
                    engine.run(Write(key.sigmas.slice((number - S1) * size, size), values), budget)
                interpolate(number, values)
        for target, shift in zip(key.on_cosets, rows.shifts, strict=True):
            engine.run(Write(target, rows.on_coset(key.polynomials, shift)), budget)
