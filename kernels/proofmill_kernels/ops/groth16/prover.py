"""The Groth16 prover, which cuts witnesses into batches, verifies every proof, and finds out why one fails."""

import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.errors import InvalidInput, Miscomputed
from proofmill_kernels.ops.groth16.key import ProvingKey
from proofmill_kernels.ops.groth16.plan import Proofs
from proofmill_kernels.ops.groth16.verifier import EQUATION_FAILS, Proof
from proofmill_kernels.ops.groth16.witness import Witness, draw_factors, staged, usual_size
from proofmill_kernels.ops.msm import Table
from proofmill_kernels.ops.ntt import twiddles
from proofmill_kernels.runtime import CallBudget, Engine

# Witnesses share launches until they have this many signals for each of the device's threads.
_SIGNALS_A_THREAD = 8
_MOST_TOGETHER = 256
# A GPU blinds and verifies any batch in about the time that the host takes if each proof has this many cores.
_CORES_A_PROOF = 4
# One batch of a call can fill the device while another is in its short last steps, or with the host.
_BATCHES_AT_ONCE = 2


def fewest_on_device(engine: Engine, host: Engine) -> float:
    """Returns the size from which a batch is blinded and verified on the device, and not by the host's cores."""
    if not engine.device.info.is_gpu:
        return float("inf")
    return max(2, host.device.info.multiprocessors // _CORES_A_PROOF)


class Prover:
    """A Groth16 prover for one resident key. It verifies every proof before returning it.

    `host` is a CPU engine. `entropy(n)` gives n secret random bytes. Where the witnesses make several batches,
    `on_batch` is told the size of each that is done.
    """

    def __init__(
        self,
        engine: Engine,
        host: Engine,
        key: ProvingKey,
        tables: Sequence[Table] | None,
        entropy: Callable[[int], bytes] = secrets.token_bytes,
        on_batch: Callable[[int], None] = lambda count: None,
    ) -> None:
        self._engine = engine
        self._host = host
        self._key = key
        self._tables = tables
        self._entropy = entropy
        self._on_batch = on_batch
        signals = min(_SIGNALS_A_THREAD * engine.traits.threads, engine.scratch_bytes // 512)
        fitting = min(_MOST_TOGETHER, max(1, signals // max(key.header.signals, key.header.domain_size)))
        self.together = 1 << fitting.bit_length() - 1
        """The most witnesses that share launches."""

    def prove(self, witnesses: Sequence[Witness], budget: CallBudget) -> list[Proof | InvalidInput]:
        batches = [witnesses[first : first + self.together] for first in range(0, len(witnesses), self.together)]
        if len(batches) <= 1:
            return self._prove_batch(witnesses, budget) if witnesses else []
        results = []
        with ThreadPoolExecutor(_BATCHES_AT_ONCE, thread_name_prefix="prove") as threads:
            for batch in threads.map(self._prove_batch, batches, repeat(budget)):
                results += batch
                self._on_batch(len(batch))
        return results

    def _prove_batch(self, witnesses: Sequence[Witness], budget: CallBudget) -> list[Proof | InvalidInput]:
        engine, key = self._engine, self._key
        factors = draw_factors(key.domain.field, len(witnesses), self._entropy)
        # Only the host's verifier adds commitments to a proof's input point.
        on_device = len(witnesses) >= fewest_on_device(engine, self._host) and not key.commitments
        results = self._attempt(witnesses, factors, budget, on_device=on_device)

        unproven = {i: result for i, result in enumerate(results) if isinstance(result, Proof)}
        if on_device and unproven:
            verdicts = key.verifier.accepts(engine, self._host, [*unproven.values()], usual_size(len(results)), budget)
            unproven = {i: unproven[i] for i, is_valid in zip(unproven, verdicts, strict=True) if not is_valid}
        # The host verifies a batch of its own, and otherwise only what the device has refused.
        objections = self._objections([*unproven.values()], [witnesses[i] for i in unproven], budget)
        for (i, proof), objection in zip(unproven.items(), objections, strict=True):
            if objection or on_device:
                results[i] = self._diagnose(witnesses[i], factors[i], proof, objection, budget)
        return results

    def _attempt(
        self,
        witnesses: Sequence[Witness],
        factors: Sequence[bytes],
        budget: CallBudget,
        *,
        on_device: bool = False,
        afresh: bool = False,
    ) -> list[Proof | InvalidInput]:
        """Computes proofs, which are blinded on the device or by the host. `afresh` relies on no cached table."""
        engine, key, tables = self._engine, self._key, None if afresh else self._tables
        rows = usual_size(len(witnesses)) if on_device else len(witnesses)
        with staged(engine, self._host, witnesses, factors, rows, budget) as batch:
            with twiddles(engine, key.domain, budget, afresh=afresh) as table:
                plan = Proofs(engine, key, tables, table, batch, blinds_on_device=on_device)
                # Sizing takes time, which a replay saves. Beside a small circuit's MSMs, the twiddles hardly count.
                if self.together > 1 or engine.admission.could_grant(plan.peak_bytes()):
                    return engine.run(plan, budget)
            return engine.run(Proofs(engine, key, tables, None, batch, blinds_on_device=on_device), budget)

    def _objections(
        self, proofs: Sequence[Proof], witnesses: Sequence[Witness], budget: CallBudget
    ) -> list[str | None]:
        if not proofs:
            return []
        key = self._key.header.verifying_key
        sums = [witness.commitment_sum for witness in witnesses] if self._key.commitments else ()
        inputs = key.input_points(self._host, [proof.public for proof in proofs], budget, sums)
        # Sums of the key's points lie in the subgroups, unless a fault has thrown them off the curve altogether.
        return key.objections(self._host, proofs, inputs, budget, Check.CURVE)

    def _diagnose(
        self, witness: Witness, factors: bytes, proof: Proof, objection: str | None, budget: CallBudget
    ) -> InvalidInput:
        """Returns the error for a wrong witness, or raises if the device is to blame for the failed proof.

        A key has no matrix C, so only the proof can tell that a witness is wrong. But a wrong witness gives finite
        points of the right groups, and the same ones again without tables, by other windows; a faulty device hardly
        does. `objection` is the host's, and so is None if the device has refused a valid proof.
        """
        is_plausible = objection == EQUATION_FAILS and any(proof.a) and any(proof.b)
        if not is_plausible or self._attempt([witness], [factors], budget, afresh=True) != [proof]:
            raise Miscomputed("the device computed a proof wrongly; try again, and check the device's health")
        return InvalidInput(
            "the witness does not satisfy the key's circuit; check that both come from the same compilation",
            "UNSATISFIED_WITNESS",
        )
