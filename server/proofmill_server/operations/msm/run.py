"""Runs MSMs, sums and fixed-base multiplications, and stores bases."""

from collections.abc import Sequence

from proofmill import InvalidInput
from proofmill.v1 import data_pb2
from proofmill.v1 import msm_pb2 as pb
from proofmill.v1.common_pb2 import POINT_CHECK_CURVE, POINT_CHECK_NONE, Encoding, PointCheck, PointOutcome
from proofmill_kernels.codegen.constants import Check, Layout
from proofmill_kernels.ops.encodings import layout_of
from proofmill_kernels.ops.inspection import msm_objections, require_fixed_base, require_passing
from proofmill_kernels.ops.msm import Bases, Msm
from proofmill_kernels.ops.multiples import FixedBase
from proofmill_kernels.ops.point_sum import PointSum
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.vectors import Expression, Resident
from proofmill_kernels.params import group_named
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.core.failures import ITEM_FAILURES
from proofmill_server.operations.common import Context, Demand, Joint, Rowwise, deliver_rowwise
from proofmill_server.operations.common.costs import msm_cost
from proofmill_server.operations.common.operands import check_of, encoding_of
from proofmill_server.operations.msm.bases import BASES


def upload_bases(request: data_pb2.UploadBasesRequest, context: Context) -> data_pb2.UploadBasesResponse:
    group, encoding = group_named(request.group), encoding_of(request.points.encoding)
    params = {"group": group.name, "encoding": encoding.value, "check": check_of(request.check).name.lower()}
    if (data := context.operands.packed(request.points, "points")) is None:
        data = context.outputs.to_host(context.operands.sequence(group, request.points, "points"), encoding)
    return data_pb2.UploadBasesResponse(artifact=context.upload(BASES, params, data))


def multiply(request: pb.MultiplyRequest, context: Context) -> pb.MultiplyResponse:
    group, operands = group_named(request.group), context.operands
    scalars = operands.scalars(group.scalar, request.scalars, "scalars")
    bases = operands.uninspected(group, request.bases, "bases", check := check_of(request.check))
    if scalars.count != bases.count:
        raise InvalidInput(
            f"there are {scalars.count:,} scalars and {bases.count:,} bases; they must be as many. To use"
            " fewer bases, name a range of them, such as bases[:n]",
            "WRONG_LENGTH",
        )
    (result,) = _products(Bases(bases, operands.table), [scalars], check, request.result_encoding, context)
    if isinstance(result, Exception):
        raise result
    return pb.MultiplyResponse(point=result[0])


def batch_multiply(request: pb.BatchMultiplyRequest, context: Context) -> pb.BatchMultiplyResponse:
    context.tally.count = len(request.items)
    group, operands = group_named(request.group), context.operands
    bases = operands.uninspected(group, request.bases, "bases", check := check_of(request.check))
    table = operands.table
    items: list[Scalars | Exception] = []
    for position, item in enumerate(request.items):
        try:
            items.append(operands.scalars(group.scalar, item, f"items[{position}]"))
        except ITEM_FAILURES as error:
            items.append(error)
    valid = [item for item in items if isinstance(item, Scalars)]
    points = iter(_products(Bases(bases, table), valid, check, request.result_encoding, context))
    results = (next(points) if isinstance(item, Scalars) else item for item in items)
    return pb.BatchMultiplyResponse(
        outcomes=[
            PointOutcome(point=result[0])
            if isinstance(result, list)
            else PointOutcome(error=context.item_error(result))
            for result in results
        ]
    )


def _products(
    bases: Bases, items: Sequence[Scalars], check: Check, result_encoding: Encoding, context: Context
) -> Sequence[list[bytes] | Exception]:
    """Returns each MSM's point, in a list, or its error. Calls over the same resident bases share their launches."""
    engine, points, group, encoding = context.engine, bases.points, bases.group, encoding_of(result_encoding)

    def work(some: Sequence[Scalars], budget: CallBudget) -> Sequence[list[bytes] | Exception]:
        return engine.run(Msm(engine, [bases], some, encoding), budget)

    if not isinstance(points, Resident):
        return work(items, context.budget)
    layout_of(group, encoding)  # which refuses the call, whatever becomes of its items
    objections = msm_objections(engine, points, items, check, context.budget)
    sound, inputs, cost = [], [], 0.0
    for item, objection in zip(items, objections, strict=True):
        if objection is None:
            sound.append(item)
            cost += msm_cost(group, item.count, item.bits)
            if isinstance(item.source, HostBytes):
                inputs.append(item.source)
    results = iter(
        context.batched((group.name, points.buffer, encoding), sound, work, Demand(len(sound), cost, inputs))
    )
    return [objection or next(results) for objection in objections]


def check_of_sum(request: pb.SumPointsRequest) -> PointCheck:
    """Returns the check for a sum's resident points. A sum is right on the whole curve, so that is the most."""
    return POINT_CHECK_NONE if request.check == POINT_CHECK_NONE else POINT_CHECK_CURVE


def sum_points(request: pb.SumPointsRequest, context: Context) -> pb.SumPointsResponse:
    group = group_named(request.group)
    points = context.operands.uninspected(group, request.points, "points", check_of(request.check))
    plan = PointSum(group, points, encoding_of(request.result_encoding), context.engine.traits)
    require_passing(context.engine, points, check_of(check_of_sum(request)), context.budget)
    return pb.SumPointsResponse(point=context.run(plan))


def multiply_fixed_base(request: pb.MultiplyFixedBaseRequest, context: Context) -> pb.MultiplyFixedBaseResponse:
    group, engine = group_named(request.group), context.engine
    scalars = context.operands.scalars(group.scalar, request.scalars, "scalars")
    operands = context.operands.take_packed()
    base = context.operands.uninspected(group, request.base, "base", check := check_of(request.check))
    multiples = FixedBase(base, scalars, engine.traits, engine.scratch_bytes)
    require_fixed_base(engine, base, scalars, check, context.budget)
    if not (operands and request.base.HasField("data")):
        return pb.MultiplyFixedBaseResponse(result=context.outputs.deliver(multiples, request.output))

    def apply(joint: Joint) -> Expression:
        joined = Scalars.packed(group.scalar, *joint.operands[0], scalars.width)
        return FixedBase(base, joined, engine.traits, engine.scratch_bytes)

    key = group.name, request.base.data, request.base.encoding, check, scalars.width
    function = Rowwise(key, apply, operands, group.scalar if Layout.MONTGOMERY in scalars.layout else None)
    return pb.MultiplyFixedBaseResponse(result=deliver_rowwise(context, function, multiples, request.output))
