"""Runs the STARK operations."""

from google.protobuf.duration_pb2 import Duration

from proofmill import InvalidInput
from proofmill.v1 import stark_pb2 as pb
from proofmill.wire.names import MATRIX_KINDS
from proofmill_kernels.ops import stark
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field, hash_named
from proofmill_server.operations.common import Context, Joint, Rowwise, deliver_rowwise
from proofmill_server.operations.common.operands import Operands, encoding_of
from proofmill_server.operations.stark.schemes import commit_plan, outline_plan
from proofmill_server.resources.handles import lease_seconds


def permute(request: pb.PermuteRequest, context: Context) -> pb.PermuteResponse:
    field = (hash_ := hash_named(request.hash)).field
    states = stark.Permutation(hash_, context.operands.sequence(field, request.states, "states"))
    if not (operands := context.operands.on_the_host):
        return pb.PermuteResponse(result=context.outputs.deliver(states, request.output))
    function = Rowwise(request.hash, lambda joint: stark.Permutation(hash_, joint.elements(field)[0]), operands, field)
    return pb.PermuteResponse(result=deliver_rowwise(context, function, states, request.output))


def hash_rows(request: pb.HashRowsRequest, context: Context) -> pb.HashRowsResponse:
    field, width = (hash_ := hash_named(request.hash)).field, request.matrix.shape.width
    digests = stark.RowDigests(hash_, cells_of(field, context.operands, request.matrix, "matrix"))
    if request.matrix.column_major or not (operands := context.operands.on_the_host):
        return pb.HashRowsResponse(result=context.outputs.deliver(digests, request.output))

    def apply(joint: Joint) -> Expression:
        ((rows, encoding),) = joint.operands
        shape = stark.Shape(rows.array.nbytes // field.nbytes // width, width)
        return stark.RowDigests(hash_, stark.Cells(field, shape, rows, "matrix", encoding=encoding))

    function = Rowwise((request.hash, width), apply, operands, field)
    return pb.HashRowsResponse(result=deliver_rowwise(context, function, digests, request.output))


def commit(request: pb.CommitRequest, context: Context) -> pb.CommitResponse:
    field = hash_named(request.scheme.hash).field
    traces = [cells_of(field, context.operands, matrix, f"matrices[{i}]") for i, matrix in enumerate(request.matrices)]
    return pb.CommitResponse(tree=_kept_tree(commit_plan(request.scheme, traces), request.lease, context))


def estimate_commit(request: pb.EstimateCommitRequest, context: Context) -> pb.EstimateCommitResponse:
    plan = outline_plan(request.scheme, request.shapes, resident=request.resident)
    return pb.EstimateCommitResponse(peak_bytes=plan.peak_bytes(), kept_bytes=plan.kept_bytes())


def commit_program(request: pb.CommitProgramRequest, context: Context) -> pb.CommitProgramResponse:
    if not request.scheme.HasField("openvm"):
        raise InvalidInput("a program is committed with OpenVM's scheme; give its parameters", "MISSING_OPERAND")
    field, slots = hash_named(request.scheme.hash).field, context.operands.whole(request.slots, "slots")
    trace = stark.ProgramTrace(field, request.pc_base, slots, encoding_of(request.slots.encoding))
    return pb.CommitProgramResponse(tree=_kept_tree(commit_plan(request.scheme, [trace]), request.lease, context))


def pad_frequencies(request: pb.PadFrequenciesRequest, context: Context) -> pb.PadFrequenciesResponse:
    counts = context.operands.on_host(request.counts, "counts")
    column = stark.Frequencies(context.held("tree", stark.Tree), counts)
    return pb.PadFrequenciesResponse(result=context.outputs.deliver(column, request.output))


def open_tree(request: pb.OpenTreeRequest, context: Context) -> pb.OpenTreeResponse:
    openings = stark.Openings(context.held("tree", stark.Tree), request.indices[:])
    return pb.OpenTreeResponse(result=context.outputs.deliver(openings, request.output))


def read_matrix(request: pb.ReadMatrixRequest, context: Context) -> pb.ReadMatrixResponse:
    tree, part = context.held("tree", stark.Tree), stark.Part(MATRIX_KINDS.name(request.kind))
    columns = request.columns if request.HasField("columns") else None
    cells = stark.Extract(tree, part, request.index, request.first_column, columns, by_columns=request.column_major)
    return pb.ReadMatrixResponse(result=context.outputs.deliver(cells, request.output), shape=_shape(cells.shape))


def _kept_tree(plan: stark.Commit, lease: Duration, context: Context) -> pb.Tree:
    """Runs a commitment, and keeps its tree on the device under a new handle."""
    seconds = lease_seconds(lease)
    context.outputs.require_room_to_keep(plan.kept_bytes())
    with (tree := context.run(plan)).allocation:
        handle = context.outputs.handle(tree, seconds)
    return pb.Tree(
        handle=handle,
        root=tree.root,
        traces=map(_shape, tree.scheme.traces.shapes),
        codewords=map(_shape, tree.scheme.codewords.shapes),
        depth=tree.depth,
        rows_per_index=1 << (tree.scheme.query_bits or 0),
    )


def cells_of(field: Field, operands: Operands, matrix: pb.Matrix, label: str) -> stark.Cells:
    source = operands.packed(matrix.values, label) or operands.resident(field, matrix.values, label).buffer
    shape, encoding = stark.Shape(matrix.shape.height, matrix.shape.width), encoding_of(matrix.values.encoding)
    return stark.Cells(field, shape, source, label, encoding=encoding, by_columns=matrix.column_major)


def _shape(shape: stark.Shape) -> pb.Shape:
    return pb.Shape(height=shape.height, width=shape.width)
