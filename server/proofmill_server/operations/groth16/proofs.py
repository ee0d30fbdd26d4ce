"""Proves a call's witnesses, whether they were sent or made here, and turns the results into its outcomes."""

import logging
from collections.abc import Callable, Sequence

from prometheus_client import Counter

from proofmill import UnsatisfiedWitness
from proofmill.v1 import groth16_pb2 as pb
from proofmill.wire.limits import MAX_INLINE_BYTES
from proofmill_kernels.errors import Miscomputed
from proofmill_kernels.ops.groth16 import Proof, Prover, ProvingKey, Witness
from proofmill_kernels.ops.limits import require_at_most
from proofmill_server.operations.common import Context, Demand
from proofmill_server.resources.resident import InUse
from proofmill_server.telemetry import metrics

logger = logging.getLogger(__name__)

_FAILED_PROOFS = Counter(
    "proofmill_failed_proofs",
    "Proofs that failed their own check, by what is to blame.",
    ["cause"],
    registry=metrics.WORKER,
)
_UNSATISFIED, _MISCOMPUTED = _FAILED_PROOFS.labels("witness"), _FAILED_PROOFS.labels("device")


def require_room_for_signals(proofs: int, public_signals: int) -> None:
    require_at_most(32 * proofs * public_signals, MAX_INLINE_BYTES, "the batch", "bytes of public signals")


def outcomes_of(
    key: Callable[[], InUse[ProvingKey]], items: Sequence[Witness | Exception], context: Context, advice: str = ""
) -> list[pb.ProofOutcome]:
    """Returns the proof or the error of each item. `advice` says better than the prover why a witness may not fit."""
    witnesses, done = [item for item in items if isinstance(item, Witness)], context.progress.done_count
    proofs, outcomes = iter(_proofs(key(), witnesses, context) if witnesses else ()), []
    for result in (next(proofs) if isinstance(item, Witness) else item for item in items):
        if isinstance(result, Proof):
            proof = pb.Proof(a=result.a, b=result.b, c=result.c, public_signals=result.public)
            outcomes.append(pb.ProofOutcome(proof=proof))
            continue
        if getattr(result, "reason", "") == "UNSATISFIED_WITNESS":
            _UNSATISFIED.inc()
            if advice:
                result = UnsatisfiedWitness(f"the witness does not satisfy the key: {advice}", "UNSATISFIED_WITNESS")
        outcomes.append(pb.ProofOutcome(error=context.item_error(result)))
    context.progress.done_count = done + len(items)
    return outcomes


def _proofs(key: InUse[ProvingKey], witnesses: Sequence[Witness], context: Context) -> Sequence[Proof | Exception]:
    """Proves the witnesses. A few small ones share their launches with those of other calls."""

    def on_batch(count: int) -> None:
        context.progress.done_count += count

    prover = Prover(context.engine, context.host_engine, key.value, key.tables, on_batch=on_batch)
    demand = Demand(len(witnesses), 0, context.operands.on_the_host, max_batch_size=prover.together)
    try:
        return context.batched(key.key, witnesses, prover.prove, demand)
    except Miscomputed:
        _MISCOMPUTED.inc()
        logger.error(
            "%s computed a proof wrongly; its copy of %s is dropped", context.engine.device.info.label, key.key.id
        )
        context.distrust(key)
        raise
