"""Runs EIP-4844's blob functions."""

from proofmill.v1 import eip4844_pb2 as pb
from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most, whole_count
from proofmill_server.operations.common import Context
from proofmill_server.operations.eip4844.blobs import (
    COMMITMENT_COST,
    EXTENSION_COST,
    FORM,
    Blobs,
    BlobSetup,
    entries,
    require_entries,
)


def blob_to_commitment(request: pb.BlobToCommitmentRequest, context: Context) -> pb.BlobToCommitmentResponse:
    blobs = Blobs(request.blobs, context)
    with context.budget.timed_as_one():
        points = blobs.in_steps(
            lambda values, some, budget: blobs.committer(budget).commit([values], len(some), FORM, Encoding.ZCASH),
            COMMITMENT_COST,
        )
    return pb.BlobToCommitmentResponse(commitments=b"".join(points))


def compute_proof(request: pb.ComputeProofRequest, context: Context) -> pb.ComputeProofResponse:
    blobs = Blobs(request.blobs, context)
    with context.budget.timed_as_one():
        openings = blobs.open(blobs.elements(blobs.entries(request.points, ELEMENT_BYTES, "points"), "points"))
    return pb.ComputeProofResponse(
        proofs=b"".join(opening.proof for opening in openings),
        values=b"".join(opening.value.to_bytes(ELEMENT_BYTES, "big") for opening in openings),
    )


def compute_blob_proof(request: pb.ComputeBlobProofRequest, context: Context) -> pb.ComputeBlobProofResponse:
    blobs = Blobs(request.blobs, context)
    with context.budget.timed_as_one():
        blobs.points(request.commitments, "commitments")
        openings = blobs.open(blobs.challenges(request.commitments))
    return pb.ComputeBlobProofResponse(proofs=b"".join(opening.proof for opening in openings))


def verify_proof(request: pb.VerifyProofRequest, context: Context) -> pb.VerifyProofResponse:
    held, count = BlobSetup(context), whole_count(len(request.commitments), POINT_BYTES, "commitments", "points")
    require_at_most(count, MAX_BATCH_ITEMS, "the batch", "openings")
    require_entries(len(request.proofs), POINT_BYTES, count, "proofs", "commitments")
    context.tally.count = count
    with context.budget.timed_as_one():
        commitments, proofs = (held.decompressed(getattr(request, name), name) for name in ("commitments", "proofs"))
        points, values = (
            held.elements(entries(getattr(request, name), ELEMENT_BYTES, count, name, "commitments"), name)
            for name in ("points", "values")
        )
        verdicts = held.verdicts(list(map(kzg.Claim, commitments, proofs, points, values)))
    return pb.VerifyProofResponse(verdicts=bytes(verdicts))


def verify_blob_proof(request: pb.VerifyBlobProofRequest, context: Context) -> pb.VerifyBlobProofResponse:
    blobs = Blobs(request.blobs, context)
    with context.budget.timed_as_one():
        commitments = blobs.points(request.commitments, "commitments")
        proofs = blobs.points(request.proofs, "proofs")
        points = blobs.challenges(request.commitments)
        values = blobs.in_steps(
            lambda elements, some, budget: blobs.committer(budget).evaluate(elements, some, FORM),
            EXTENSION_COST,
            points,
        )
        verdicts = blobs.verdicts(list(map(kzg.Claim, commitments, proofs, points, values)))
    return pb.VerifyBlobProofResponse(verdicts=bytes(verdicts))
