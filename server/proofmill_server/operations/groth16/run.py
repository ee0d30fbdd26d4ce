"""Runs Groth16's operations."""

from collections.abc import Sequence

from proofmill import InvalidInput
from proofmill.formats.zkey import MAX_PUBLIC_SIGNALS
from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.common_pb2 import VerdictOutcome
from proofmill.v1.msm_pb2 import Scalars
from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16 import Proof, ProvingKey, VerifyingKey, Witness
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.msm import Bases, Msm
from proofmill_kernels.ops.vectors import Resident
from proofmill_kernels.params import curve_named
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.core.failures import ITEM_FAILURES
from proofmill_server.operations.common import Context, Demand
from proofmill_server.operations.common.operands import encoding_of
from proofmill_server.operations.common.values import trusted_point
from proofmill_server.operations.groth16.estimate import PAIRS_A_PROOF, verification_cost
from proofmill_server.operations.groth16.key import KEY, held_key
from proofmill_server.operations.groth16.proofs import outcomes_of, require_room_for_signals
from proofmill_server.operations.pairing.run import engine_for_pairs


def upload_key(request: pb.UploadKeyRequest, context: Context) -> pb.UploadKeyResponse:
    return pb.UploadKeyResponse(artifact=context.upload(KEY, {}, context.stream))


def get_verifying_key(request: pb.GetVerifyingKeyRequest, context: Context) -> pb.GetVerifyingKeyResponse:
    key = (header := held_key(context, request.key).value.header).verifying_key
    parts = {name: getattr(key, name) for name in ("alpha", "beta", "gamma", "delta", "ic")}
    verifying_key = pb.VerifyingKey(curve=key.curve.name, **parts)
    return pb.GetVerifyingKeyResponse(verifying_key=verifying_key, client_data=header.client_data)


def commit_signals(request: pb.CommitSignalsRequest, context: Context) -> pb.CommitSignalsResponse:
    key = held_key(context, request.key).value
    if request.index >= len(key.commitments):
        message = f"is {request.index:,}, and the key has {len(key.commitments)} commitments"
        raise InvalidInput(message, "RANGE_OUT_OF_BOUNDS", label="index")
    bases = key.commitments[request.index]
    values = context.operands.scalars(key.domain.field, Scalars(values=request.values), "values")
    if values.count != bases.basis.count:
        message = f"has {values.count:,} elements, and the commitment takes {bases.basis.count:,}"
        raise InvalidInput(message, "WRONG_LENGTH", label="values")
    (points,) = context.run(Msm(context.engine, [Bases(Resident(vector)) for vector in bases], [values]))
    if isinstance(points, Exception):
        raise points
    return pb.CommitSignalsResponse(commitment=points[0], proof_of_knowledge=points[1])


def prove(request: pb.ProveRequest, context: Context) -> pb.ProveResponse:
    context.tally.count = len(request.witnesses)
    with context.budget.timed_as_one():
        key = held_key(context, request.key)
        require_room_for_signals(len(request.witnesses), key.value.header.public)
        items = [_witness(context, key.value, witness) for witness in request.witnesses]
        return pb.ProveResponse(outcomes=outcomes_of(lambda: key, items, context))


def verify(request: pb.VerifyRequest, context: Context) -> pb.VerifyResponse:
    context.tally.count = len(request.proofs)
    key, outcomes, well_formed = _verifying_key(request, context), [], {}
    for position, message in enumerate(request.proofs):
        try:
            key.require_shape(proof := Proof(message.a, message.b, message.c, message.public_signals))
            well_formed[position] = proof
            outcomes.append(VerdictOutcome())
        except ITEM_FAILURES as error:
            outcomes.append(VerdictOutcome(error=context.item_error(error)))
    objections = _objections(key, [*well_formed.values()], context, is_stored=not request.HasField("verifying_key"))
    for position, objection in zip(well_formed, objections, strict=True):
        outcomes[position] = VerdictOutcome(valid=objection is None, objection=objection)
    return pb.VerifyResponse(outcomes=outcomes)


def _verifying_key(request: pb.VerifyRequest, context: Context) -> VerifyingKey:
    if not request.HasField("verifying_key"):
        if (stored := held_key(context, request.key).value).commitments:
            raise InvalidInput("the key has commitments, so verify its proofs with gnark", "UNSUPPORTED_PROTOCOL")
        return stored.header.verifying_key
    given = request.verifying_key
    key = VerifyingKey(curve_named(given.curve), given.alpha, given.beta, given.gamma, given.delta, given.ic)
    require_at_most(len(key.ic) // key.curve.g1.nbytes - 1, MAX_PUBLIC_SIGNALS, "the verifying key", "public signals")
    return key


def _objections(
    key: VerifyingKey, proofs: Sequence[Proof], context: Context, *, is_stored: bool
) -> Sequence[str | None]:
    """Verifies the proofs. A few share their launches, and the check of a key that is not stored, with other calls'."""

    def work(batch: Sequence[Proof], budget: CallBudget) -> list[str | None]:
        if not is_stored:
            key.check(context.host_engine, budget)
        inputs = key.input_points(context.host_engine, [proof.public for proof in batch], budget)
        return key.objections(engine_for_pairs(context, PAIRS_A_PROOF * len(batch)), batch, inputs, budget)

    cost = len(proofs) * verification_cost(key.curve, len(key.ic) // key.curve.g1.nbytes)
    return context.batched((key, is_stored), proofs, work, Demand(len(proofs), cost, ()))


def _witness(context: Context, key: ProvingKey, witness: pb.Witness) -> Witness | Exception:
    operands, header = context.operands, key.header
    try:
        values: HostBytes | Buffer
        if (packed := operands.packed(witness.values, "witness")) is not None:
            values, encoding = packed, encoding_of(witness.values.encoding)
        else:
            resident = operands.resident(header.curve.g1.scalar, witness.values, "witness")
            values, encoding = resident.buffer, Encoding.MONTGOMERY
        # A copy, since the marks must not change once they are counted.
        small = (
            operands.whole(witness.small_values, "small_values").copy() if witness.HasField("small_values") else None
        )
        result = Witness(header, values, encoding, small)
        if key.commitments:
            result.commitment_sum = trusted_point(context, header.curve.g1, witness.commitment_sum, "commitment_sum")
        elif witness.commitment_sum:
            raise InvalidInput("is given, and the key has no commitments", "WITNESS_MISMATCH", label="commitment_sum")
    except ITEM_FAILURES as error:
        return error
    return result
