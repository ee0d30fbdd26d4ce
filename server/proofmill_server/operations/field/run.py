"""Runs a batch of field operations."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

from proofmill import InvalidInput
from proofmill.v1 import field_ops_pb2 as pb
from proofmill.v1.common_pb2 import Operand, Result
from proofmill_kernels.ops import field as ops
from proofmill_kernels.ops.limits import require_at_most, require_length
from proofmill_kernels.ops.vectors import Expression, Resident, Rotation, Window, range_length
from proofmill_kernels.params import Field, field_named
from proofmill_server.core.failures import ITEM_FAILURES, to_item
from proofmill_server.operations.common import Context, deliver_rowwise
from proofmill_server.operations.common.operands import Operands
from proofmill_server.operations.field.batch_forms import batch_form
from proofmill_server.operations.field.ntt import transform

_MAX_EXPONENT_BYTES = 1024


def compute(request: pb.ComputeRequest, context: Context) -> pb.ComputeResponse:
    context.tally.count = 0  # each step is measured under its own name
    with closing(_Steps(request, context)) as steps:
        return steps.run()


class _Steps:
    """The steps of one request. A result that later steps name stays on the device until the last of them has run."""

    def __init__(self, request: pb.ComputeRequest, context: Context) -> None:
        self._context = context
        self._field = field_named(request.field)
        self._operations = request.operations
        self._operands, self._outputs = context.operands, context.outputs
        self._last_reader: dict[int, int] = {}
        for position, operation in enumerate(request.operations[1:], 1):
            self._last_reader.update((earlier, position) for earlier in _results_named(operation) if earlier < position)
        self._held_until: dict[int, ExitStack] = {}

    def run(self) -> pb.ComputeResponse:
        response = pb.ComputeResponse()
        for position, operation in enumerate(self._operations):
            try:
                with self._context.measured_step((kind := operation.WhichOneof("kind")) or "unknown"):
                    response.outcomes.add(result=self._run_one(position, kind, operation))
            except ITEM_FAILURES as error:
                self._operands.earlier[position] = None
                response.outcomes.add(error=to_item(error))
            if position in self._held_until:
                self._held_until.pop(position).close()
        return response

    def close(self) -> None:
        """Releases the results whose last reader never ran."""
        for held in self._held_until.values():
            held.close()

    def _run_one(self, position: int, kind: str | None, operation: pb.FieldOperation) -> Result:
        self._operands.take_packed()  # those of earlier steps
        if kind is None or kind not in ("ntt", "extend"):
            return self._deliver(position, _expression(self._field, self._operands, kind, operation), operation)
        arguments = getattr(operation, kind)
        source = self._operands.sequence(self._field, arguments.values, "values")
        with transform(self._context.engine, self._field, source, arguments, self._context.budget) as values:
            return self._deliver(position, values, operation)

    def _deliver(self, position: int, values: Expression, operation: pb.FieldOperation) -> Result:
        context, output = self._context, operation.output
        if position not in self._last_reader:
            if function := batch_form(context.engine, self._field, operation, self._operands.on_the_host):
                return deliver_rowwise(context, function, values, output)
            return self._outputs.deliver(values, output)
        if (reader := self._last_reader[position]) not in self._held_until:
            self._held_until[reader] = ExitStack()
        vector = self._operands.earlier[position] = self._outputs.compute(values)
        self._held_until[reader].enter_context(vector.allocation)
        if output.WhichOneof("destination") in ("keep", "discard"):
            return self._outputs.keep(vector, output)
        return self._outputs.download(Resident(vector), output)


def _results_named(operation: pb.FieldOperation) -> Iterator[int]:
    if kind := operation.WhichOneof("kind"):
        for descriptor, value in getattr(operation, kind).ListFields():
            if descriptor.message_type is Operand.DESCRIPTOR:
                operands = value if descriptor.is_repeated else [value]
                yield from (operand.result_of for operand in operands if operand.HasField("result_of"))


def _expression(field: Field, operands: Operands, kind: str | None, operation: pb.FieldOperation) -> Expression:
    if kind is None:
        raise InvalidInput("the operation has no kind that this release knows", "UNKNOWN_OPERATION")
    arguments = getattr(operation, kind)

    def operand(name: str = "values") -> Expression:
        return operands.sequence(field, getattr(arguments, name), name)

    match kind:
        case "add" | "sub" | "mul":
            return ops.Elementwise(kind, operand("a"), operand("b"))
        case "neg" | "square":
            return ops.Elementwise(kind, operand())
        case "pow":
            require_at_most(len(arguments.exponent), _MAX_EXPONENT_BYTES, "the exponent", "bytes")
            return ops.Power(operand(), int.from_bytes(arguments.exponent, "little"))
        case "inverse":
            return ops.Inverse(operand())
        case "dot":
            return ops.Dot(operand("a"), operand("b"))
        case "sum":
            return ops.Sum(operand())
        case "running_product":
            return ops.RunningProduct(operand())
        case "linear_combination":
            vectors = [operands.sequence(field, v, f"vectors[{j}]") for j, v in enumerate(arguments.vectors)]
            return ops.LinearCombination(operand("coefficients"), vectors)
        case "evaluate":
            return ops.Evaluation(operand("coefficients"), operand("point"))
        case "slice":
            values, length = operand(), arguments.length if arguments.HasField("length") else None
            return Window(values, arguments.offset, range_length(values.count, arguments.offset, length, "values"))
        case "pad":
            require_length(arguments.length, field, "the padded vector")
            if (values := operand()).count > arguments.length:
                message = f"{values.count:,} elements cannot be padded to {arguments.length:,}; slice them"
                raise InvalidInput(message, "WRONG_LENGTH")
            return Window(values, 0, arguments.length)
        case "rotate":
            return Rotation(operand(), arguments.shift)
    raise AssertionError(f"field_ops.proto has a kind that is not served: {kind}")
