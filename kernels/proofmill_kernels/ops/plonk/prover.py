"""The rounds of a PLONK proof. Each takes the caller's challenge, and leaves its polynomials on the device."""

import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.combination import Combinations
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import Elementwise, Evaluation, Inverse, LinearCombination, RunningProduct
from proofmill_kernels.ops.msm import Table
from proofmill_kernels.ops.plonk import linearization
from proofmill_kernels.ops.plonk.columns import (
    WIRES,
    CosetQuotient,
    Patched,
    Permutation,
    PermutationFactors,
    SparseColumn,
    elements,
)
from proofmill_kernels.ops.plonk.key import QCP, Key
from proofmill_kernels.ops.plonk.proof import (
    COMMITTED,
    GRAND_PRODUCT,
    PUBLIC_INPUTS,
    QUOTIENT_PARTS,
    Proof,
    Round,
    Term,
)
from proofmill_kernels.ops.plonk.rows import SPARE, Rows, rows_of
from proofmill_kernels.ops.transfer import download
from proofmill_kernels.ops.vectors import Expression, Joined, Resident, Rotation, Window, Write, kept, zeros
from proofmill_kernels.runtime import CallBudget, Engine

# A blinding polynomial has one more coefficient than the points at which the blinded one is opened, as in gnark.
_WIRE_BLINDING, _GRAND_PRODUCT_BLINDING = 2, 3


class Committed(NamedTuple):
    """The column of one of the circuit's own commitments (BSB22), and that commitment from `kzg.trusted`."""

    values: Expression
    commitment: bytes


class Linearized(NamedTuple):
    """The results of the fourth round."""

    values: list[int]
    """The values at zeta of the linearized polynomial, the wires, S1, S2 and each Qcp."""
    commitment: bytes
    shifted: kzg.Opening
    """The opening of the grand product at w zeta."""


class Prover:
    """A PLONK prover for one resident key. `host` is a CPU engine. The points that it returns are little-endian."""

    def __init__(
        self, engine: Engine, host: Engine, key: Key, tables: Sequence[Table] | None, budget: CallBudget
    ) -> None:
        self._engine, self._host, self._key, self._budget = engine, host, key, budget
        self._field, self._group, self._size = key.field, key.setup.curve.g1, key.size
        self._committer = kzg.Committer(engine, key.setup, tables, budget)

    def commit_column(self, values: Resident, encoding: Encoding = Encoding.LE) -> bytes:
        """Commits to a column by its values, which are often short and then cheaper than its coefficients."""
        return self._committer.commit([values], 1, kzg.Form(is_evaluations=True), encoding)[0]

    def commit_wires(
        self, proof: Proof, wires: Sequence[Expression], public: SparseColumn, committed: Sequence[Committed]
    ) -> list[bytes]:
        """Takes one wire after another, so that the device works on each while the next one arrives."""
        size, r, blinded = self._size, self._field.modulus, []
        with proof.in_round(Round.WIRES), self._rows() as rows:
            for number, wire in enumerate(wires):
                self._write(values := proof.wire_values.slice(number * size, size), wire)
                blinding = self._draw(_WIRE_BLINDING)
                self._write(proof.polynomials(number), self._blinded(rows.interpolate(values), blinding))
                points = self.commit_column(values, Encoding.MONTGOMERY) + self._key.vanishing
                blinded.append((points, [1, *(-b % r for b in blinding), *blinding]))
            others = {PUBLIC_INPUTS: public.dense(size)}
            for number, column in enumerate(committed, COMMITTED):
                others[number], proof.commitments[number] = column
            for number, column_values in others.items():
                self._write(proof.polynomials(number), Window(rows.interpolate(column_values), 0, size + SPARE))
            return self._host.run(Combinations(self._group, blinded), self._budget)

    def commit_permutation(self, proof: Proof, beta: int, gamma: int) -> bytes:
        with proof.in_round(Round.PERMUTATION), self._rows() as rows:
            proof.permutation = Permutation(beta, gamma)
            numerators, denominators = (
                PermutationFactors(proof.wire_values, sigmas, rows.twiddles, proof.permutation)
                for sigmas in (None, self._key.sigmas)
            )
            steps = Elementwise("mul", numerators, Inverse(denominators))
            with self._kept(Rotation(RunningProduct(steps), -1)) as products:
                if self._read(products.slice(0, 1)) != [1]:
                    raise _unsatisfied("a copy constraint")
                blinded = self._blinded(rows.interpolate(products), self._draw(_GRAND_PRODUCT_BLINDING))
                self._write(proof.polynomials(GRAND_PRODUCT), blinded)
            return self._commit(proof, GRAND_PRODUCT, 1)[0]

    def commit_quotient(self, proof: Proof, alpha: int, *, blinds_parts: bool) -> list[bytes]:
        part = self._size + 2
        with proof.in_round(Round.QUOTIENT), self._rows() as rows:
            proof.alpha = alpha
            with self._kept(zeros(self._field, 1 << rows.extended.bits)) as quotient:
                self._divide(proof, rows, quotient)
                # A remainder spreads over the coefficients that the quotient has no use for.
                unused = quotient.slice(QUOTIENT_PARTS * part, quotient.count - QUOTIENT_PARTS * part)
                if self._evaluate([unused], *self._draw(1)) != [0]:
                    raise _unsatisfied("a gate")
                # What is added to the top of one part is taken from the bottom of the next.
                carries = [0, *(self._draw(QUOTIENT_PARTS - 1) if blinds_parts else (0, 0)), 0]
                for k in range(QUOTIENT_PARTS):
                    patch = SparseColumn.of(self._field, {0: -carries[k], part: carries[k + 1]})
                    padded = Patched(quotient.slice(k * part, part), self._size + SPARE, patch)
                    self._write(proof.polynomials(proof.first_part + k), padded)
            return self._commit(proof, proof.first_part, QUOTIENT_PARTS)

    def linearize(self, proof: Proof, zeta: int) -> Linearized:
        """Needs the linearized polynomial only as a sum of others, whose values and commitments it adds up."""
        key, r = self._key, self._field.modulus
        assert key.setup.domain is not None
        with proof.in_round(Round.LINEARIZATION):
            proof.zeta = zeta
            fixed = self._evaluate([*map(key.polynomial, range(QCP + key.committed_columns))], zeta)
            own = self._evaluate([*map(proof.polynomials, range(proof.first_part + QUOTIENT_PARTS))], zeta)
            shifted = self._open(proof.polynomials(GRAND_PRODUCT), key.setup.domain.root * zeta % r)
            proof.linearization = terms = linearization.linearize(key, proof, fixed, own[:WIRES], shifted.value)

            def value(of: Sequence[Term]) -> int:
                return sum(term.weight * (fixed if term.is_the_keys else own)[term.number] for term in of) % r

            points = b"".join(key.commitment(t.number) if t.is_the_keys else proof.commitments[t.number] for t in terms)
            (commitment,) = self._host.run(
                Combinations(self._group, [(points, [t.weight for t in terms])]), self._budget
            )
            return Linearized(
                [value(terms), *(value([term]) for term in linearization.opened(key))], commitment, shifted
            )

    def open_batch(self, proof: Proof, v: int) -> bytes:
        key, r = self._key, self._field.modulus
        with proof.in_round(Round.OPENING):
            others = [term._replace(weight=pow(v, i, r)) for i, term in enumerate(linearization.opened(key), 1)]
            terms = proof.linearization + others
            polynomials = [(key.polynomial if term.is_the_keys else proof.polynomials)(term.number) for term in terms]
            weights = elements(self._field, [term.weight for term in terms])
            return self._open(LinearCombination(weights, polynomials), proof.zeta).proof

    def _divide(self, proof: Proof, rows: Rows, quotient: Resident) -> None:
        """Writes the quotient's coefficients. It takes a coset at a time, which needs a quarter of the memory."""
        for coset, (shift, fixed) in enumerate(zip(rows.shifts, self._key.on_cosets, strict=True)):
            values = CosetQuotient(
                fixed,
                rows.on_coset(proof.polynomials(0, proof.first_part), shift),
                size=self._size,
                commitments=self._key.committed_columns,
                twiddles=rows.twiddles,
                shift=shift,
                permutation=proof.permutation,
                alpha=proof.alpha,
            )
            self._write(quotient.slice(coset * self._size, self._size), values)
        # From bit-reversed order to natural, an NTT works in place.
        self._write(quotient, rows.interpolate_cosets(quotient))

    def _blinded(self, coefficients: Expression, blinding: Sequence[int]) -> Expression:
        """Adds X^n - 1 times the blinding polynomial, which changes no value on the rows."""
        patch = Counter(dict(enumerate(blinding, self._size)))
        patch.subtract(dict(enumerate(blinding)))
        return Patched(coefficients, self._size + SPARE, SparseColumn.of(self._field, patch))

    def _commit(self, proof: Proof, first: int, count: int) -> list[bytes]:
        points = self._committer.commit([proof.polynomials(first, count)], count, kzg.Form(), Encoding.LE)
        proof.commitments.update(enumerate(map(self._group.base.to_montgomery, points), first))
        return points

    def _open(self, polynomial: Expression, point: int) -> kzg.Opening:
        return self._committer.open([polynomial], [point], kzg.Form(), Encoding.LE)[0]

    def _evaluate(self, polynomials: Sequence[Expression], point: int) -> list[int]:
        return self._read(Joined([Evaluation(each, elements(self._field, [point])) for each in polynomials]))

    def _draw(self, count: int) -> list[int]:
        return [secrets.randbelow(self._field.modulus) for _ in range(count)]

    def _rows(self) -> AbstractContextManager[Rows]:
        return rows_of(self._engine, self._field, self._size, self._budget)

    def _kept(self, source: Expression) -> AbstractContextManager[Resident]:
        return kept(self._engine, source, self._budget)

    def _write(self, target: Resident, source: Expression) -> None:
        self._engine.run(Write(target, source), self._budget)

    def _read(self, source: Expression) -> list[int]:
        return self._field.unpack(download(self._engine, source, Encoding.LE, self._budget).tobytes())


def _unsatisfied(constraint: str) -> InvalidInput:
    message = f"the wires break {constraint} of the key's circuit; check that both come from the same compilation"
    return InvalidInput(message, "UNSATISFIED_WITNESS")
