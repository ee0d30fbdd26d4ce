"""The operations on an artifact of any kind: uploading it, and loading it onto a device."""

from proofmill_server.operations.artifacts import estimate, run
from proofmill_server.operations.common import Access, Entry, Operation

ENTRIES: list[Entry] = [
    Operation(
        rpc="Data/UploadArtifact",
        metric="artifact.upload",
        access=Access.MANAGE,
        run=run.upload,
        estimate=estimate.upload,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
    Operation(
        rpc="Data/StoreArtifact",
        metric="artifact.store",
        access=Access.MANAGE,
        run=run.store,
        estimate=estimate.store,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
    Operation(
        rpc="Data/LoadArtifact",
        metric="artifact.load",
        access=Access.COMPUTE,
        run=run.load,
        estimate=estimate.load,
        split=None,
        max_batch_size=0,
        artifacts={"artifact": None},
    ),
]
