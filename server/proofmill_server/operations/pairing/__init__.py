"""Products of pairings, and checks that such products are 1."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.pairing import run, split

ENTRIES: list[Entry] = [
    Operation(
        rpc="Pairing/MultiplyPairings",
        metric="pairing",
        access=Access.COMPUTE,
        run=run.multiply_pairings,
        estimate=run.estimate,
        split=None,
        max_batch_size=64,
        artifacts={},
        point_check=lambda request: request.pairs.check,
    ),
    Operation(
        rpc="Pairing/CheckPairings",
        metric="pairing",
        access=Access.COMPUTE,
        run=run.check_pairings,
        estimate=run.estimate,
        split=split.ByChecks,
        max_batch_size=512,  # fewer than the errors that a plan describes
        artifacts={},
        point_check=lambda request: request.pairs.check,
    ),
]
