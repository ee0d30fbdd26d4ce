"""Estimates the work of PLONK's operations."""

from collections.abc import Callable
from typing import Any

from proofmill.v1 import plonk_pb2 as pb
from proofmill_kernels.ops.plonk import COLUMNS
from proofmill_kernels.params import curve_named
from proofmill_server.operations.common import Sizes
from proofmill_server.operations.common.costs import msm_cost


def describe_key(request: pb.DescribeKeyRequest, sizes: Sizes) -> float:
    """A point is copied for each column."""
    return len(COLUMNS)


def work(*, msms: int, ntts: int) -> Callable[[Any, Sizes], float]:
    """Returns the estimate of a call that makes so many MSMs over its key's rows, and other work worth so many NTTs."""

    def estimate(request: Any, sizes: Sizes) -> float:
        if not (key := sizes.artifacts.get(request.key)):
            return 0
        rows: int = key.count
        return msms * msm_cost(curve_named(key.group).g1, rows) + ntts * rows * rows.bit_length() / 2

    return estimate
