"""Conversion, which copies field elements or points between bytes, encodings and the device."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.convert import run

ENTRIES: list[Entry] = [
    Operation(
        rpc="Data/Convert",
        metric="convert",
        access=Access.COMPUTE,
        run=run.convert,
        estimate=run.estimate,
        split=None,
        max_batch_size=64,
        artifacts={},
        point_check=lambda request: request.check,
    ),
]
