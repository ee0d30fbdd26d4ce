"""The NTT and the low-degree extension, as steps of a batch of field operations."""

from collections.abc import Iterator
from contextlib import contextmanager

from proofmill.v1.field_ops_pb2 import FieldOperation
from proofmill_kernels.ops.limits import require_at_most, require_length
from proofmill_kernels.ops.ntt import Domain, Ntt, column_length, twiddles
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import CallBudget, Engine

_MAX_LOG_BLOWUP = 28


@contextmanager
def transform(
    engine: Engine,
    field: Field,
    values: Expression,
    request: FieldOperation.Ntt | FieldOperation.Extend,
    budget: CallBudget,
    columns: int | None = None,
) -> Iterator[Expression]:
    """Yields the transform's expression, which may be run while the block holds its twiddles.

    `columns` replaces the request's number, for the values of several calls.
    """
    shape = request.shape
    log_blowup = request.log_blowup if isinstance(request, FieldOperation.Extend) else 0
    require_at_most(log_blowup, _MAX_LOG_BLOWUP, "the blow-up", "bits")
    require_length(values.count << log_blowup, field, "the result")
    columns, coset = columns or shape.columns or 1, int.from_bytes(shape.coset or b"\1", "little")
    root = int.from_bytes(shape.root, "little") if shape.root else None
    domain = Domain.of(field, column_length(values, columns) << log_blowup, root)

    with twiddles(engine, domain, budget) as table:
        inverse, reversed_input = isinstance(request, FieldOperation.Ntt) and request.inverse, shape.bit_reversed_input
        if isinstance(request, FieldOperation.Extend):
            given = domain.subdomain(domain.bits - log_blowup)
            values = Ntt(values, columns, given, table, engine.traits, inverse=True, reversed_input=reversed_input)
            reversed_input = False
        orders = {"reversed_input": reversed_input, "reversed_output": shape.bit_reversed_output}
        yield Ntt(values, columns, domain, table, engine.traits, inverse=inverse, coset=coset, **orders)
