"""SWIRL, the STARK of OpenVM: keys, cached traces, and whole proofs."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.swirl import estimate, run
from proofmill_server.operations.swirl.kinds import KEY, TRACE

ENTRIES: list[Entry] = [
    KEY,
    TRACE,
    Operation(
        rpc="Swirl/DescribeSwirlKey",
        metric="swirl.describe_key",
        access=Access.COMPUTE,
        run=run.describe_key,
        estimate=estimate.describe,
        split=None,
        max_batch_size=0,
        artifacts={"key": KEY},
    ),
    Operation(
        rpc="Swirl/DescribeCachedTrace",
        metric="swirl.describe_trace",
        access=Access.COMPUTE,
        run=run.describe_trace,
        estimate=estimate.describe,
        split=None,
        max_batch_size=0,
        artifacts={"trace": TRACE},
    ),
    Operation(
        rpc="Swirl/ProveSegment",
        metric="swirl.prove",
        access=Access.COMPUTE,
        run=run.prove,
        estimate=estimate.prove,
        split=None,
        max_batch_size=0,
        artifacts={"key": KEY},
    ),
]
