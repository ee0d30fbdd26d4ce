"""EIP-4844's blob functions, over a KZG setup on BLS12-381."""

from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES
from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.eip4844 import run
from proofmill_server.operations.eip4844.blobs import by_blobs, estimate, estimate_openings
from proofmill_server.operations.kzg.setup import SETUP

ENTRIES: list[Entry] = [
    Operation(
        rpc="Eip4844/BlobToCommitment",
        metric="eip4844.commit",
        access=Access.COMPUTE,
        run=run.blob_to_commitment,
        estimate=estimate,
        split=by_blobs(),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip4844/ComputeProof",
        metric="eip4844.prove",
        access=Access.COMPUTE,
        run=run.compute_proof,
        estimate=estimate,
        split=by_blobs(points=ELEMENT_BYTES),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip4844/ComputeBlobProof",
        metric="eip4844.prove",
        access=Access.COMPUTE,
        run=run.compute_blob_proof,
        estimate=estimate,
        split=by_blobs(commitments=POINT_BYTES),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip4844/VerifyProof",
        metric="eip4844.verify",
        access=Access.COMPUTE,
        run=run.verify_proof,
        estimate=estimate_openings,
        split=None,
        max_batch_size=256,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip4844/VerifyBlobProof",
        metric="eip4844.verify",
        access=Access.COMPUTE,
        run=run.verify_blob_proof,
        estimate=estimate,
        split=by_blobs(commitments=POINT_BYTES, proofs=POINT_BYTES),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
]
