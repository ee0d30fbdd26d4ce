"""Multi-scalar multiplication, sums and fixed-base multiples of points, and the stored bases that they use."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.msm import estimate, run, split
from proofmill_server.operations.msm.bases import BASES

ENTRIES: list[Entry] = [
    BASES,
    Operation(
        rpc="Data/UploadBases",
        metric="artifact.upload",
        access=Access.MANAGE,
        run=run.upload_bases,
        estimate=estimate.upload_bases,
        split=None,
        max_batch_size=0,
        artifacts={},
        point_check=lambda request: request.check,
    ),
    Operation(
        rpc="Msm/Multiply",
        metric="msm",
        access=Access.COMPUTE,
        run=run.multiply,
        estimate=estimate.multiply,
        split=split.ByPoints,
        max_batch_size=64,
        artifacts={},
        shards=split.shards,
        point_check=lambda request: request.check,
    ),
    Operation(
        rpc="Msm/BatchMultiply",
        metric="msm",
        access=Access.COMPUTE,
        run=run.batch_multiply,
        estimate=estimate.multiply,
        split=split.by_scalars,
        max_batch_size=256,
        artifacts={},
        shards=split.shards,
        point_check=lambda request: request.check,
    ),
    Operation(
        rpc="Msm/SumPoints",
        metric="point_sum",
        access=Access.COMPUTE,
        run=run.sum_points,
        estimate=estimate.sum_points,
        split=None,
        max_batch_size=0,
        artifacts={},
        point_check=run.check_of_sum,
    ),
    Operation(
        rpc="Msm/MultiplyFixedBase",
        metric="fixed_base",
        access=Access.COMPUTE,
        run=run.multiply_fixed_base,
        estimate=estimate.multiply_fixed_base,
        split=None,
        max_batch_size=64,
        artifacts={},
        point_check=lambda request: request.check,
    ),
]
