"""Runs PLONK's operations."""

import numpy as np

from proofmill import InvalidInput
from proofmill.v1 import plonk_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill_kernels.ops import plonk
from proofmill_kernels.ops.limits import require_at_most, whole_count
from proofmill_kernels.ops.vectors import Expression, Resident, Vector, zeros
from proofmill_server.operations.common import Context
from proofmill_server.operations.common.values import element, trusted_point
from proofmill_server.operations.plonk.key import KEY

_ROW_BYTES = 4


class _KeyInUse:
    """The key that a request names, with a prover over its tables, and the request's inputs as that key needs them."""

    def __init__(self, context: Context) -> None:
        stored = context.artifact(KEY)
        self.id, self.key, self._context = stored.key.id, stored.value, context
        self.prover = plonk.Prover(context.engine, context.host_engine, self.key, stored.tables, context.budget)

    def proof(self) -> plonk.Proof:
        if (proof := self._context.held("proof", plonk.Proof)).key_id != self.id:
            raise InvalidInput(f"the proof was begun with the key {proof.key_id}", "KEY_MISMATCH")
        return proof

    def challenge(self, data: bytes, label: str) -> int:
        return element(self.key.field, data, label)

    def column(self, operand: Operand, label: str) -> Expression:
        values = self._context.operands.sequence(self.key.field, operand, label)
        if values.count != self.key.size:
            message = f"has {values.count:,} rows and the key's circuit has {self.key.size:,}"
            raise InvalidInput(f"{message}; they are not of the same circuit", "WITNESS_MISMATCH", label=label)
        return values

    def sparse(self, column: pb.SparseColumn, label: str) -> plonk.SparseColumn:
        operands = self._context.operands
        rows = operands.whole(column.rows, f"{label}.rows")
        count = whole_count(rows.nbytes, _ROW_BYTES, f"{label}.rows", "numbers")
        require_at_most(count, self.key.size, label, "rows")
        values = operands.sequence(self.key.field, column.values, f"{label}.values")
        # A copy, since the rows must not change once they are checked.
        (sparse := plonk.SparseColumn(rows.copy().view(np.uint32), values)).require_valid(self.key.size, label)
        return sparse

    def keep(self, values: Expression) -> Vector:
        """Evaluates an expression that is to get a handle. The caller releases the result's allocation."""
        self._context.outputs.require_room_to_keep(values.nbytes)
        return self._context.outputs.compute(values)


def describe_key(request: pb.DescribeKeyRequest, context: Context) -> pb.DescribeKeyResponse:
    curve = (key := context.artifact(KEY).value).setup.curve
    commitments = map(curve.g1.base.from_montgomery, key.commitments)
    return pb.DescribeKeyResponse(curve=curve.name, commitments=commitments, client_data=key.client_data)


def commit_column(request: pb.CommitColumnRequest, context: Context) -> pb.CommitColumnResponse:
    held = _KeyInUse(context)
    vector = held.keep(held.sparse(request.column, "column").dense(held.key.size))
    with vector.allocation:
        commitment = held.prover.commit_column(Resident(vector))
        return pb.CommitColumnResponse(commitment=commitment, vector=context.outputs.handle(vector, None))


def commit_wires(request: pb.CommitWiresRequest, context: Context) -> pb.CommitWiresResponse:
    key = (held := _KeyInUse(context)).key
    if len(request.committed) != key.committed_columns:
        message = (
            f"has {len(request.committed):,} columns, and the key's circuit has {key.committed_columns} commitments"
        )
        raise InvalidInput(message, "WITNESS_MISMATCH", label="committed")
    wires = [held.column(getattr(request, name), name) for name in ("left", "right", "output")]
    public = held.sparse(request.public_inputs, "public_inputs")
    committed = [
        plonk.Committed(
            held.column(column.values, f"committed[{j}].values"),
            trusted_point(context, key.setup.curve.g1, column.commitment, f"committed[{j}].commitment"),
        )
        for j, column in enumerate(request.committed)
    ]
    proof = plonk.Proof(key, held.id, held.keep(zeros(key.field, plonk.Proof.length(key))))
    with proof.allocation:
        commitments = held.prover.commit_wires(proof, wires, public, committed)
        return pb.CommitWiresResponse(proof=context.outputs.handle(proof, None), commitments=commitments)


def commit_permutation(request: pb.CommitPermutationRequest, context: Context) -> pb.CommitPermutationResponse:
    held = _KeyInUse(context)
    beta, gamma = held.challenge(request.beta, "beta"), held.challenge(request.gamma, "gamma")
    return pb.CommitPermutationResponse(commitment=held.prover.commit_permutation(held.proof(), beta, gamma))


def commit_quotient(request: pb.CommitQuotientRequest, context: Context) -> pb.CommitQuotientResponse:
    held = _KeyInUse(context)
    alpha = held.challenge(request.alpha, "alpha")
    commitments = held.prover.commit_quotient(held.proof(), alpha, blinds_parts=request.blind_parts)
    return pb.CommitQuotientResponse(commitments=commitments)


def linearize(request: pb.LinearizeRequest, context: Context) -> pb.LinearizeResponse:
    pack = (held := _KeyInUse(context)).key.field.pack
    values, commitment, shifted = held.prover.linearize(held.proof(), held.challenge(request.zeta, "zeta"))
    return pb.LinearizeResponse(
        values=[pack([value]) for value in values],
        commitment=commitment,
        shifted_value=pack([shifted.value]),
        shifted_opening=shifted.proof,
    )


def open_batch(request: pb.OpenBatchRequest, context: Context) -> pb.OpenBatchResponse:
    held = _KeyInUse(context)
    opening = held.prover.open_batch(held.proof(), held.challenge(request.v, "v"))
    context.release("proof")
    return pb.OpenBatchResponse(opening=opening)
