"""Arithmetic and NTTs on vectors of field elements, in batches whose steps can use each other's results."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.field import estimate, run

ENTRIES: list[Entry] = [
    Operation(
        rpc="FieldOps/Compute",
        metric="field",
        access=Access.COMPUTE,
        run=run.compute,
        estimate=estimate.compute,
        split=None,
        max_batch_size=64,
        artifacts={},
    ),
]
