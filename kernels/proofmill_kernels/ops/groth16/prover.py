"""Proving: the sums on the device, and the rest on the host."""

import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from proofmill_kernels.errors import InvalidInput, Miscomputed
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16.blinding import Sums, blind
from proofmill_kernels.ops.groth16.key import ProvingKey
from proofmill_kernels.ops.groth16.quotient import Quotient
from proofmill_kernels.ops.groth16.verifier import EQUATION_FAILS, Proof, VerifyingKey
from proofmill_kernels.ops.groth16.witness import LoadWitnesses, Witness
from proofmill_kernels.ops.msm import Bases, Msm, Table
from proofmill_kernels.ops.ntt import twiddles
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import Keep, Resident, Vector
from proofmill_kernels.runtime import Engine, Job

# Witnesses share launches until they have this many signals for each of the device's threads.
_SIGNALS_A_THREAD = 8
_MOST_TOGETHER = 256

_Checked = list[tuple[Proof, str | None]]


class Prover:
    """No proof leaves it unverified. `host` is a CPU engine, which blinds and verifies while the device goes on."""

    def __init__(
        self,
        engine: Engine,
        host: Engine,
        key: ProvingKey,
        tables: Sequence[Table] | None,
        draw: Callable[[int], int] = secrets.randbelow,
    ) -> None:
        self._engine = engine
        self._host = host
        self._key = key
        self._tables = tables
        self._draw = draw

    def prove(self, witnesses: Sequence[Witness], job: Job) -> list[Proof | InvalidInput]:
        header = self._key.header
        room = min(_SIGNALS_A_THREAD * self._engine.traits.threads, self._engine.scratch_bytes // 512)
        together = min(_MOST_TOGETHER, max(1, room // max(header.signals, header.domain_size)))
        outcomes: list[Sums | InvalidInput] = []
        checks: list[Future[_Checked]] = []
        with ThreadPoolExecutor(1, thread_name_prefix="verify") as verifier:
            for first in range(0, len(witnesses), together):
                outcomes += self._sums(witnesses[first : first + together], job)
                if sound := [sums for sums in outcomes[first:] if isinstance(sums, Sums)]:
                    checks.append(verifier.submit(self._blind_and_verify, sound, job))
        checked = (entry for check in checks for entry in check.result())

        results: list[Proof | InvalidInput] = []
        for witness, sums in zip(witnesses, outcomes, strict=True):
            if isinstance(sums, Sums):
                proof, objection = next(checked)
                results.append(proof if objection is None else self._diagnose(witness, sums, objection, job))
            else:
                results.append(sums)
        return results

    def _sums(self, witnesses: Sequence[Witness], job: Job, *, afresh: bool = False) -> list[Sums | InvalidInput]:
        engine, key = self._engine, self._key
        tables = [None] * len(key.bases) if afresh or self._tables is None else self._tables
        bases = list(map(Bases, map(Resident, key.bases), tables, key.is_sparse))
        loaded = engine.run(LoadWitnesses(key.header, witnesses), job)
        sound = [i for i, public in enumerate(loaded.public) if isinstance(public, bytes)]

        def multiply(sets: Sequence[Bases], scalars: Vector) -> list[list[bytes]]:
            length = scalars.count // len(witnesses)
            items = [Scalars.resident(key.domain.field, Resident(scalars, i * length, length)) for i in sound]
            results = engine.run(Msm(engine, sets, items, Encoding.MONTGOMERY), job)
            if not all(isinstance(result, list) for result in results):
                raise Miscomputed("the device left a value that is no field element; check its health")
            return [result for result in results if isinstance(result, list)]

        with loaded.vector.allocation:
            by_signal = multiply(bases[:-1], loaded.vector)
            with twiddles(engine, key.domain, job, afresh=afresh) as table:
                quotient = engine.run(Keep(Quotient(key, Resident(loaded.vector), table, engine.traits)), job)
        with quotient.allocation:
            rows = iter([*a, *h] for a, h in zip(by_signal, multiply(bases[-1:], quotient), strict=True))
        return [Sums._make([*next(rows), public]) if isinstance(public, bytes) else public for public in loaded.public]

    def _blind_and_verify(self, sums: Sequence[Sums], job: Job) -> _Checked:
        proofs = blind(self._host, self._key.header, sums, self._draw, job)
        return list(zip(proofs, VerifyingKey.of(self._key.header).objections(self._host, proofs, job), strict=True))

    def _diagnose(self, witness: Witness, sums: Sums, objection: str, job: Job) -> InvalidInput:
        """A key has no matrix C, so only the proof can tell that a witness is wrong. But a wrong witness gives points
        of the right groups, and the same ones again without tables, by other windows; a faulty device hardly does."""
        if objection != EQUATION_FAILS or self._sums([witness], job, afresh=True) != [sums]:
            raise Miscomputed("the device computed a proof wrongly; try again, and check the device's health")
        return InvalidInput(
            "UNSATISFIED_WITNESS",
            "the witness does not satisfy the key's circuit; check that both come from the same compilation",
        )
