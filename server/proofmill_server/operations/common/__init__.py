"""What every operation is built from: its descriptor, the context that it runs in, and its sizes and splits."""

from proofmill_server.operations.common.batching import Demand
from proofmill_server.operations.common.context import Context
from proofmill_server.operations.common.operation import Entry, Operation, Shards
from proofmill_server.operations.common.rowwise import Joint, Rowwise, deliver_rowwise
from proofmill_server.operations.common.sizes import Sizes
from proofmill_server.operations.common.splitting import ByItems, ByRecords, Split
from proofmill_server.resources.kinds import ArtifactKind, Loading, OnHost, Summary, Upload
from proofmill_server.rpc.api import Access
from proofmill_server.store.manifest import Params

__all__ = [
    "Access",
    "ArtifactKind",
    "ByItems",
    "ByRecords",
    "Context",
    "Demand",
    "Entry",
    "Joint",
    "Loading",
    "OnHost",
    "Operation",
    "Params",
    "Rowwise",
    "Shards",
    "Sizes",
    "Split",
    "Summary",
    "Upload",
    "deliver_rowwise",
]
