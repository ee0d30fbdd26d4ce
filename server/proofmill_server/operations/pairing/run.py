"""Runs products and checks of pairings, and estimates their work."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill.v1 import pairing_pb2 as pb
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.pairing import PairingResults, Pairings
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.params import curve_named
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes
from proofmill_server.core.failures import to_item
from proofmill_server.operations.common import Context, Demand, Sizes
from proofmill_server.operations.common.batching import end_to_end
from proofmill_server.operations.common.costs import pairing_cost
from proofmill_server.operations.common.operands import check_of, encoding_of

_REFUSED = 2
_PAIRS_A_CORE = 8


class _Call(NamedTuple):
    """One call's part of a batch: its points, and how many pairs each of its items takes."""

    g1: HostBytes
    g2: HostBytes
    sizes: NDArray[np.int64]


def engine_for_pairs(context: Context, count: int) -> Engine:
    """Returns the faster engine for so many pairs. A GPU's thread takes ten times as long over one as a core does."""
    host = context.host_engine
    return host if count <= _PAIRS_A_CORE * host.device.info.multiprocessors else context.engine


def multiply_pairings(request: pb.MultiplyPairingsRequest, context: Context) -> pb.MultiplyPairingsResponse:
    results = _run(request.pairs, None, encoding_of(request.result_encoding), context)
    if results.errors:
        raise results.errors[0]
    return pb.MultiplyPairingsResponse(product=results.products[0])


def check_pairings(request: pb.CheckPairingsRequest, context: Context) -> pb.CheckPairingsResponse:
    context.tally.count = len(request.item_sizes)
    results = _run(request.pairs, request.item_sizes[:], None, context)
    context.tally.errors = int(results.refused.sum())
    return pb.CheckPairingsResponse(
        verdicts=np.where(results.refused, _REFUSED, results.is_one).astype(np.uint8).tobytes(),
        errors={item: to_item(error) for item, error in results.errors.items()},
    )


def estimate(request: pb.MultiplyPairingsRequest | pb.CheckPairingsRequest, sizes: Sizes) -> float:
    curve = curve_named(request.pairs.curve)
    return sizes.elements(curve.g1, request.pairs.g1) * pairing_cost(curve)


def _run(pairs: pb.Pairs, sizes: Sequence[int] | None, encoding: Encoding | None, context: Context) -> PairingResults:
    curve, check = curve_named(pairs.curve), check_of(pairs.check)
    g1 = context.operands.uninspected(curve.g1, pairs.g1, "g1", check)
    g2 = context.operands.uninspected(curve.g2, pairs.g2, "g2", check)
    counts = np.array([g1.count] if sizes is None else sizes, np.int64)
    plan, operands = Pairings(curve, g1, g2, counts, encoding, check), context.operands.on_the_host
    if len(operands) < 2:
        return context.run(plan)

    def work(calls: Sequence[_Call], budget: CallBudget) -> Sequence[PairingResults]:
        if len(calls) == 1:
            return [engine_for_pairs(context, g1.count).run(plan, budget)]
        left = upload(curve.g1, end_to_end([call.g1 for call in calls]), encoding_of(pairs.g1.encoding), "g1", check)
        right = upload(curve.g2, end_to_end([call.g2 for call in calls]), encoding_of(pairs.g2.encoding), "g2", check)
        whole = Pairings(curve, left, right, np.concatenate([call.sizes for call in calls]), encoding, check)
        return list(_apart(engine_for_pairs(context, left.count).run(whole, budget), calls))

    key, (first, second) = (curve.name, check, encoding, *operands.values()), operands
    return context.batched(key, [_Call(first, second, counts)], work, Demand(len(counts), plan.cost(), operands))[0]


def _apart(whole: PairingResults, calls: Sequence[_Call]) -> Iterator[PairingResults]:
    """Yields each call's results, with items and pairs numbered from its own first."""
    item = pair = 0
    for call in calls:
        own = slice(item, item + len(call.sizes))
        errors = {
            position - item: InvalidInput(error.problem, error.reason, (error.index or 0) - pair, label=error.label)
            for position, error in whole.errors.items()
            if own.start <= position < own.stop
        }
        yield PairingResults(whole.is_one[own], whole.refused[own], errors, whole.products[own])
        item, pair = own.stop, pair + int(call.sizes.sum())
