"""Runs KZG's operations."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from proofmill import InvalidInput
from proofmill.v1 import kzg_pb2 as pb
from proofmill.v1.common_pb2 import Operand, PointOutcome, VerdictOutcome
from proofmill.wire.ids import SETUP_FILE, setup_layout
from proofmill.wire.names import ENCODINGS
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import encoded_size
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import curve_named
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.failures import ITEM_FAILURES, to_item
from proofmill_server.operations.common import Context, Demand, Params
from proofmill_server.operations.common.batching import are_canonical
from proofmill_server.operations.common.costs import msm_cost
from proofmill_server.operations.common.operands import Packed, encoding_of
from proofmill_server.operations.common.values import element
from proofmill_server.operations.kzg.setup import SETUP
from proofmill_server.operations.kzg.setup_in_use import SetupInUse

T = TypeVar("T")

_MAX_ROOT_BYTES = 64


class _Item(NamedTuple):
    """A polynomial, the point at which to open it if any, and its operand if that is in host memory."""

    values: Expression
    point: int
    packed: Packed


def setup_params(request: pb.UploadSetupRequest) -> Params:
    """Returns the parameters that UploadArtifact would take for the same setup."""
    if not request.HasField("points"):
        return {"layout": SETUP_FILE}
    points, encoding = request.points, ENCODINGS.name(request.content.encoding)
    return {"layout": setup_layout(curve_named(points.curve).name, encoding, points.lagrange, _root(points.root))}


def upload_setup(request: pb.UploadSetupRequest, context: Context) -> pb.UploadSetupResponse:
    params, content = setup_params(request), context.operands.on_host(request.content, "the setup")
    return pb.UploadSetupResponse(artifact=context.upload(SETUP, params, content))


def commit_polynomials(request: pb.CommitPolynomialsRequest, context: Context) -> pb.CommitPolynomialsResponse:
    encoding, form = encoding_of(request.result_encoding), _form(request)

    def commit(held: SetupInUse, items: Sequence[_Item], budget: CallBudget) -> list[PointOutcome]:
        points = held.committer(budget).commit([item.values for item in items], len(items), form, encoding)
        return [PointOutcome(point=point) for point in points]

    given = [(polynomial, None) for polynomial in request.polynomials]
    return pb.CommitPolynomialsResponse(
        outcomes=_by_length(request, "polynomials", given, commit, PointOutcome, context)
    )


def open_polynomials(request: pb.OpenPolynomialsRequest, context: Context) -> pb.OpenPolynomialsResponse:
    encoding, form = encoding_of(request.result_encoding), _form(request)

    def open_(held: SetupInUse, items: Sequence[_Item], budget: CallBudget) -> list[pb.OpeningOutcome]:
        points, pack = [item.point for item in items], held.field.pack
        openings = held.committer(budget).open([item.values for item in items], points, form, encoding)
        return [
            pb.OpeningOutcome(opening=pb.Opening(point=pack([point]), value=pack([value]), proof=proof))
            for point, (proof, value) in zip(points, openings, strict=True)
        ]

    given = [(query.polynomial, query.point) for query in request.queries]
    return pb.OpenPolynomialsResponse(outcomes=_by_length(request, "queries", given, open_, pb.OpeningOutcome, context))


def verify_openings(request: pb.VerifyOpeningsRequest, context: Context) -> pb.VerifyOpeningsResponse:
    context.tally.count = len(request.claims)
    encoding, held = encoding_of(request.encoding), SetupInUse(context)
    size = encoded_size(held.group, encoding)

    def verify(claims: Sequence[pb.Claim]) -> list[VerdictOutcome]:
        if any(len(point) != size for claim in claims for point in (claim.commitment, claim.opening.proof)):
            raise InvalidInput(f"a commitment and a proof each have {size} bytes", "WRONG_LENGTH")
        packed, label = b"".join(claim.commitment + claim.opening.proof for claim in claims), "(commitment, proof)"
        points = iter(kzg.trusted(context.host_engine, held.group, packed, encoding, label, context.budget))
        numbers = [[element(held.field, getattr(c.opening, n), f"the {n}") for n in ("point", "value")] for c in claims]
        checked = [kzg.Claim(next(points), next(points), point, value) for point, value in numbers]
        return [VerdictOutcome(valid=valid) for valid in held.verdicts(checked)]

    outcomes = _bisecting(request.claims[:], verify, VerdictOutcome) if request.claims else []
    context.tally.errors = sum(outcome.HasField("error") for outcome in outcomes)
    return pb.VerifyOpeningsResponse(outcomes=outcomes)


def _by_length(
    request: pb.CommitPolynomialsRequest | pb.OpenPolynomialsRequest,
    field: str,
    given: Sequence[tuple[Operand, bytes | None]],
    work: Callable[[SetupInUse, Sequence[_Item], CallBudget], Sequence[Any]],
    outcome: Any,
    context: Context,
) -> list[Any]:
    """Returns the outcome of `work` for each polynomial and its point. Those of one length share their launches."""
    context.tally.count = len(given)
    form, held, outcomes = _form(request), SetupInUse(context), {}
    encoded_size(held.group, encoding := encoding_of(request.result_encoding))
    alike: defaultdict[int, dict[int, _Item]] = defaultdict(dict)
    for position, (operand, point) in enumerate(given):
        context.operands.take_packed()  # those of earlier items
        try:
            values = context.operands.sequence(held.field, operand, label := f"{field}[{position}]")
            held.require_fitting(values.count, form, label)
            number = 0 if point is None else element(held.field, point, "the point")
            alike[values.count][position] = _Item(values, number, context.operands.on_the_host)
        except ITEM_FAILURES as error:
            outcomes[position] = outcome(error=to_item(error))

    def at_once(length: int) -> int:
        return max(1, held.elements_at_once() // length)

    def run(items: Sequence[_Item]) -> Sequence[Any]:
        length, packed = items[0].values.count, {data: code for item in items for data, code in item.packed.items()}
        demand = Demand(len(items), len(items) * msm_cost(held.group, length), packed, max_batch_size=at_once(length))
        key = held.stored.key, form, encoding, length
        return context.batched(key, items, partial(work, held), demand, lambda: are_canonical(held.field, packed))

    for length, items in alike.items():
        positions, step = list(items), at_once(length)
        for some in (positions[first : first + step] for first in range(0, len(positions), step)):
            outcomes.update(zip(some, _bisecting([items[p] for p in some], run, outcome), strict=True))
    context.tally.errors = sum(each.HasField("error") for each in outcomes.values())
    return [outcomes[position] for position in range(len(given))]


def _bisecting(items: Sequence[T], work: Callable[[Sequence[T]], Sequence[Any]], outcome: Any) -> list[Any]:
    """Runs items together. If that fails, each half is tried by itself, down to the items that are to blame."""
    try:
        return list(work(items))
    except ITEM_FAILURES as error:
        failure = to_item(error)
    if len(items) == 1:
        return [outcome(error=failure)]
    return [
        each
        for half in (items[: len(items) // 2], items[len(items) // 2 :])
        for each in _bisecting(half, work, outcome)
    ]


def _form(request: pb.CommitPolynomialsRequest | pb.OpenPolynomialsRequest) -> kzg.Form:
    return kzg.Form(request.HasField("evaluations"), _root(request.evaluations.root), request.evaluations.bit_reversed)


def _root(data: bytes) -> int | None:
    require_at_most(len(data), _MAX_ROOT_BYTES, "the root", "bytes")
    return int.from_bytes(data, "little") if data else None
