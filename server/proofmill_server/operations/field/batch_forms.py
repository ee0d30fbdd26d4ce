"""The field operations that have a batch form: those that work element by element, and transforms."""

from proofmill.v1.field_ops_pb2 import FieldOperation
from proofmill_kernels.ops import field as ops
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Engine
from proofmill_server.operations.common import Joint, Rowwise
from proofmill_server.operations.common.operands import Packed
from proofmill_server.operations.field.ntt import transform


def batch_form(engine: Engine, field: Field, operation: FieldOperation, operands: Packed) -> Rowwise | None:
    """Returns that of a valid operation, if it has one and all its operands are among those in host memory."""
    match kind := operation.WhichOneof("kind"), len(operands):
        case ("add" | "sub" | "mul" as name, 2) | ("neg" | "square" as name, 1):

            def apply(joint: Joint) -> Expression:
                return ops.Elementwise(name, *joint.elements(field))

            return Rowwise((field.name, name), apply, operands, field, broadcasts=True)
        case "inverse", 1:
            return Rowwise((field.name, kind), lambda joint: ops.Inverse(joint.elements(field)[0]), operands, field)
        case "pow", 1:
            power = int.from_bytes(operation.pow.exponent, "little")
            return Rowwise(
                (field.name, kind, power), lambda joint: ops.Power(joint.elements(field)[0], power), operands, field
            )
        case "ntt", 1:
            return _transform(engine, field, operation.ntt, operation.ntt.inverse, operands)
        case "extend", 1:
            return _transform(engine, field, operation.extend, operation.extend.log_blowup, operands)
    return None


def _transform(
    engine: Engine, field: Field, request: FieldOperation.Ntt | FieldOperation.Extend, variant: int, operands: Packed
) -> Rowwise:
    """Transforms of one shape become the columns of one. `variant` is the request's field beside its shape."""
    (data,), shape = operands, request.shape
    length = data.array.nbytes // field.nbytes // (shape.columns or 1)

    def apply(joint: Joint) -> Expression:
        (values,) = joint.elements(field)
        return joint.holds.enter_context(
            transform(engine, field, values, request, joint.budget, values.count // length)
        )

    domain, orders = (length, shape.root, shape.coset), (shape.bit_reversed_input, shape.bit_reversed_output)
    return Rowwise((field.name, request.DESCRIPTOR.name, variant, domain, orders), apply, operands, field)
