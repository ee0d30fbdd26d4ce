"""Runs a conversion, and estimates its work."""

from proofmill.v1 import data_pb2 as pb
from proofmill_kernels.ops.encodings import Subject
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import Field, Group, field_named, group_named
from proofmill_server.operations.common import Context, Rowwise, Sizes, deliver_rowwise
from proofmill_server.operations.common.costs import operand_check_cost
from proofmill_server.operations.common.operands import check_of


def convert(request: pb.ConvertRequest, context: Context) -> pb.ConvertResponse:
    subject = _subject(request)
    values = context.operands.sequence(subject, request.values, "values", check_of(request.check))
    # Only the device can tell whether points are sound, and one that is not would fail a whole batch.
    if isinstance(subject, Field) and (operands := context.operands.on_the_host):
        function = Rowwise(subject, lambda joint: joint.elements(subject)[0], operands, subject)
        return pb.ConvertResponse(result=deliver_rowwise(context, function, values, request.output))
    return pb.ConvertResponse(result=context.outputs.deliver(values, request.output))


def estimate(request: pb.ConvertRequest, sizes: Sizes) -> float:
    """Every element is decoded or encoded, and points from the client are checked."""
    subject = _subject(request)
    checking = operand_check_cost(subject, request.values, request.check, sizes) if isinstance(subject, Group) else 0
    return sizes.elements(subject, request.values) * product_cost(subject) + checking


def _subject(request: pb.ConvertRequest) -> Subject:
    return group_named(request.group) if request.HasField("group") else field_named(request.field)
