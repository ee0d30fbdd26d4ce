"""Dynamic batching of row-wise functions, whose result over operands laid end to end is their results end to end."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from proofmill.v1.common_pb2 import Output, Result
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.transfer import Download, download, upload
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.operations.common.batching import Demand, are_canonical
from proofmill_server.operations.common.context import Context
from proofmill_server.operations.common.operands import Packed, encoding_of


class Joint(NamedTuple):
    """The operands of all the calls in a batch, each laid end to end."""

    operands: Sequence[tuple[HostBytes, Encoding]]
    budget: CallBudget
    holds: ExitStack
    """It is closed once the batch has run."""

    def elements(self, field: Field) -> list[Expression]:
        return [upload(field, data, encoding, "the batch") for data, encoding in self.operands]


class Rowwise(NamedTuple):
    """A row-wise function, and one call's operands."""

    key: Hashable
    """It determines all that `apply` depends on."""
    apply: Callable[[Joint], Expression]
    operands: Packed
    field: Field | None
    """The field of which the operands must be canonical elements, unless any bytes will do."""
    broadcasts: bool = False
    """Whether an operand of one element stands for as many as the result has."""


class _Call(NamedTuple):
    """One call's part of a batch."""

    alone: Download
    arrays: Sequence[HostArray]


def deliver_rowwise(context: Context, function: Rowwise, values: Expression, output: Output) -> Result:
    """Like `Outputs.deliver`, where `values` is the function of this call's operands.

    A result that stays on the device needs an allocation of its own, and so is computed alone.
    """
    if output.WhichOneof("destination") in ("keep", "discard") or not values.count:
        return context.outputs.deliver(values, output)
    engine, operands, field = context.engine, function.operands, function.field

    def work(calls: Sequence[_Call], budget: CallBudget) -> Sequence[HostArray]:
        if len(calls) == 1:
            engine.run(calls[0].alone, budget)
            return [calls[0].alone.target]
        columns = zip(*(_broadcast(call) if function.broadcasts else call.arrays for call in calls), strict=True)
        joined = [HostBytes(np.concatenate(column)) for column in columns]
        with ExitStack() as holds:
            joint = Joint([*zip(joined, map(encoding_of, operands.values()), strict=True)], budget, holds)
            whole = download(engine, function.apply(joint), encoding_of(output.encoding), budget)
        return np.split(whole, np.cumsum([call.alone.nbytes for call in calls[:-1]]))

    def run(plan: Download) -> None:
        key, call = (function.key, output.encoding, *operands.values()), _Call(plan, [data.array for data in operands])
        demand = Demand(1, values.count * values.cost_each(), operands, plan.nbytes)
        (result,) = context.batched(key, [call], work, demand, lambda: not field or are_canonical(field, operands))
        # The call's own thread copies it, since a batch must not write to a call that has left.
        if result is not plan.target:
            plan.target[:] = result

    return context.outputs.download(values, output, run)


def _broadcast(call: _Call) -> list[HostArray]:
    nbytes = call.alone.nbytes
    return [array if array.nbytes == nbytes else np.tile(array, nbytes // array.nbytes) for array in call.arrays]
