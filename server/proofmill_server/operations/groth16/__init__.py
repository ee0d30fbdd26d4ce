"""Groth16 for circom's circuits: keys, proofs, their verification, and setups."""

from proofmill_server.operations.common import Access, ByItems, Entry, Operation
from proofmill_server.operations.groth16 import estimate, run, setup, split
from proofmill_server.operations.groth16.key import KEY

ENTRIES: list[Entry] = [
    KEY,
    Operation(
        rpc="Groth16/UploadKey",
        metric="artifact.upload",
        access=Access.MANAGE,
        run=run.upload_key,
        estimate=estimate.upload_key,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
    Operation(
        rpc="Groth16/GetVerifyingKey",
        metric="groth16.verifying_key",
        access=Access.COMPUTE,
        run=run.get_verifying_key,
        estimate=estimate.get_verifying_key,
        split=None,
        max_batch_size=0,
        artifacts={"key": KEY},
    ),
    Operation(
        rpc="Groth16/Prove",
        metric="groth16.prove",
        access=Access.COMPUTE,
        run=run.prove,
        estimate=estimate.prove,
        split=lambda request, sizes: split.ByProofs(request, "witnesses", sizes),
        max_batch_size=256,
        artifacts={"key": KEY},
    ),
    Operation(
        rpc="Groth16/Verify",
        metric="groth16.verify",
        access=Access.COMPUTE,
        run=run.verify,
        estimate=estimate.verify,
        split=lambda request, sizes: ByItems(request, "proofs"),
        max_batch_size=256,
        artifacts={"key": KEY},
    ),
    Operation(
        rpc="Groth16/Setup",
        metric="groth16.setup",
        access=Access.COMPUTE,
        run=setup.single_party,
        estimate=estimate.setup,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
    Operation(
        rpc="Groth16/SetupFromPtau",
        metric="groth16.setup_from_ptau",
        access=Access.COMPUTE,
        run=setup.from_ptau,
        estimate=estimate.setup_from_ptau,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
]
