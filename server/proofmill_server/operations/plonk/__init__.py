"""PLONK as gnark has it: keys, and the rounds of a proof."""

from collections.abc import Callable
from typing import Any

from proofmill_server.operations.common import Access, Context, Entry, Operation, Sizes
from proofmill_server.operations.plonk import estimate, run
from proofmill_server.operations.plonk.key import KEY


def _operation(
    method: str, metric: str, compute: Callable[[Any, Context], Any], cost: Callable[[Any, Sizes], float], *handles: str
) -> Operation:
    return Operation(
        rpc=f"Plonk/{method}",
        metric=f"plonk.{metric}",
        access=Access.COMPUTE,
        run=compute,
        estimate=cost,
        split=None,
        max_batch_size=0,
        artifacts={"key": KEY},
        handles=handles,
    )


ENTRIES: list[Entry] = [
    KEY,
    _operation("DescribeKey", "describe_key", run.describe_key, estimate.describe_key),
    _operation("CommitColumn", "commit_column", run.commit_column, estimate.work(msms=1, ntts=0)),
    _operation("CommitWires", "wires", run.commit_wires, estimate.work(msms=3, ntts=4)),
    _operation("CommitPermutation", "permutation", run.commit_permutation, estimate.work(msms=1, ntts=3), "proof"),
    _operation("CommitQuotient", "quotient", run.commit_quotient, estimate.work(msms=3, ntts=32), "proof"),
    _operation("Linearize", "linearization", run.linearize, estimate.work(msms=1, ntts=2), "proof"),
    _operation("OpenBatch", "opening", run.open_batch, estimate.work(msms=1, ntts=2), "proof"),
]
