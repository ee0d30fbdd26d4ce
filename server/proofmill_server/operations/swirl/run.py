"""Runs SWIRL's operations."""

import numpy as np

from proofmill import InvalidInput
from proofmill.v1 import swirl_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops import swirl
from proofmill_kernels.ops.limits import whole_count
from proofmill_kernels.ops.stark import Tree
from proofmill_server.operations.common import Context
from proofmill_server.operations.stark.run import cells_of
from proofmill_server.operations.swirl.kinds import KEY, TRACE


def describe_key(request: pb.DescribeSwirlKeyRequest, context: Context) -> pb.DescribeSwirlKeyResponse:
    return pb.DescribeSwirlKeyResponse(stacking=context.artifact(KEY).value.parameters.stacking._asdict())


def describe_trace(request: pb.DescribeCachedTraceRequest, context: Context) -> pb.DescribeCachedTraceResponse:
    return pb.DescribeCachedTraceResponse(root=context.artifact(TRACE).value.root)


def prove(request: pb.ProveSegmentRequest, context: Context) -> pb.ProveSegmentResponse:
    key = context.artifact(KEY).value
    traces = [_trace(context, trace, f"traces[{position}]") for position, trace in enumerate(request.traces)]
    proof = context.run(swirl.Prove(key, traces, context.engine.traits))

    def fill(target: HostArray) -> None:
        target[:] = np.frombuffer(proof, np.uint8)

    return pb.ProveSegmentResponse(proof=context.outputs.file(len(proof), fill))


def _trace(context: Context, given: pb.AirTrace, label: str) -> swirl.AirTrace:
    whole_count(len(given.public_values), swirl.FIELD.nbytes, f"{label}.public_values", "elements")
    common = cells_of(swirl.FIELD, context.operands, given.common, f"{label}.common")
    cached = [_cached(context, operand, f"{label}.cached[{j}]") for j, operand in enumerate(given.cached)]
    return swirl.AirTrace(given.air, common, cached, np.frombuffer(given.public_values, "<u4").tolist())


def _cached(context: Context, operand: Operand, label: str) -> Tree:
    part = operand.artifact
    if not operand.HasField("artifact") or part.offset or part.HasField("length"):
        raise InvalidInput("must name a whole artifact", "MISSING_OPERAND", label=label)
    if not isinstance(tree := (stored := context.operands.artifact(part.handle)).value, Tree):
        raise InvalidInput(f"names {stored.kind.noun}, where {TRACE.noun} is needed", "TYPE_MISMATCH", label=label)
    return tree
