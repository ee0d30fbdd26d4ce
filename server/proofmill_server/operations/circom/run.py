"""Runs circom's operations."""

from contextlib import closing
from functools import cache, partial

import numpy as np

from proofmill import InvalidInput
from proofmill.formats.circuit import MAX_INPUT_BYTES
from proofmill.formats.wtns import VALUE_BYTES, witness_head
from proofmill.v1 import circom_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16 import Witness
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.core.failures import ITEM_FAILURES
from proofmill_server.operations.circom.circuit import CIRCUIT, Circuit
from proofmill_server.operations.circom.pipeline import made_ahead
from proofmill_server.operations.common import Context
from proofmill_server.operations.groth16.key import KEY
from proofmill_server.operations.groth16.proofs import outcomes_of, require_room_for_signals
from proofmill_server.store import Manifest

# Enough to fill the device with a small circuit's proofs.
_MOST_AHEAD, _MOST_AHEAD_BYTES = 256, 128 << 20
# A prover waits for witnesses with about so many signals in all, but for no more than so many witnesses.
_AWAITED_SIGNALS, _LONGEST_AWAITED_RUN = 1 << 19, 64
# A batch holds the witnesses of one run and of the next, which may take this part of the host's memory each.
_HOST_SHARE = 1 / 8


def calculate_witness(request: pb.CalculateWitnessRequest, context: Context) -> pb.CalculateWitnessResponse:
    circuit, inputs = context.artifact(CIRCUIT).value, _inputs(request.inputs, context)
    head = np.frombuffer(witness_head(circuit.curve, circuit.signal_count), np.uint8)

    def fill(file: HostArray) -> None:
        file[: head.nbytes] = head
        inputs.require(inputs.array.nbytes, context.budget)
        context.witnesses.calculate(circuit.compiled, inputs.array.data, file[head.nbytes :].data, context.budget)

    with context.budget.timed_as_one():
        file = context.outputs.file(head.nbytes + VALUE_BYTES * circuit.signal_count, fill)
    return pb.CalculateWitnessResponse(witness=file)


def full_prove(request: pb.FullProveRequest, context: Context) -> pb.FullProveResponse:
    context.tally.count = len(request.inputs)
    response, threads = pb.FullProveResponse(), context.witnesses.threads_of(context.budget.owner)
    with context.budget.timed_as_one():
        stored, circuit = context.manifest(KEY), context.artifact(CIRCUIT).value
        _require_match(circuit, stored)
        require_room_for_signals(len(request.inputs), stored.public_signal_count or 0)
        inputs = [_inputs_or_error(operand, context) for operand in request.inputs]
        ahead = _reserve_witnesses(circuit, len(inputs), context)
        # The key takes device memory, so it is held only from when the first witness is ready.
        held_key = cache(partial(context.artifact, KEY))
        make, least = partial(_witness, circuit, context), _shortest_run(circuit)
        with closing(made_ahead(make, inputs, threads, ahead, least, context.budget)) as runs:
            for run in runs:
                context.progress.witness_count += len(run)
                items = [
                    values if isinstance(values, Exception) else Witness(held_key().value.header, values, Encoding.LE)
                    for values in run
                ]
                response.outcomes.extend(outcomes_of(held_key, items, context, _unsatisfied_advice(circuit)))
    return response


def _inputs(operand: Operand, context: Context) -> HostBytes:
    if (inputs := context.operands.on_host(operand, "inputs")).array.nbytes > MAX_INPUT_BYTES:
        raise InvalidInput(f"have more than the {MAX_INPUT_BYTES:,} bytes allowed", "LIMIT_EXCEEDED", label="inputs")
    return inputs


def _inputs_or_error(operand: Operand, context: Context) -> HostBytes | Exception:
    """Returns inputs once they have arrived, since the threads that will read them serve other calls too."""
    try:
        (inputs := _inputs(operand, context)).require(inputs.array.nbytes, context.budget)
        return inputs
    except ITEM_FAILURES as error:
        return error


def _witness(
    circuit: Circuit, context: Context, inputs: HostBytes | Exception, budget: CallBudget
) -> HostBytes | Exception:
    if isinstance(inputs, Exception):
        return inputs
    values = np.empty(VALUE_BYTES * circuit.signal_count, np.uint8)
    try:
        context.witnesses.calculate(circuit.compiled, inputs.array.data, values.data, budget)
    except ITEM_FAILURES as error:
        return error
    return HostBytes(values)


def _reserve_witnesses(circuit: Circuit, count: int, context: Context) -> int:
    """Reserves host memory for the witnesses that a batch holds at once, and returns how many it may make ahead."""
    nbytes = VALUE_BYTES * circuit.signal_count
    wanted = max(context.witnesses.size, min(_MOST_AHEAD, _MOST_AHEAD_BYTES // nbytes))
    ahead = max(1, min(wanted, int(_HOST_SHARE * context.engine.host_memory.limit) // nbytes))
    context.outputs.reserve_host(min(count, 2 * ahead) * nbytes)
    return ahead


def _shortest_run(circuit: Circuit) -> int:
    """Returns for how many witnesses the prover waits. A few of a small circuit take it nearly as long as many."""
    return min(_LONGEST_AWAITED_RUN, 1 << (_AWAITED_SIGNALS // circuit.signal_count).bit_length())


def _require_match(circuit: Circuit, key: Manifest) -> None:
    if (circuit.curve, circuit.signal_count) != (key.group, key.signal_count):
        raise InvalidInput(
            f"the circuit has {circuit.signal_count:,} signals on {circuit.curve}, and the key {key.signal_count:,} on"
            f" {key.group}; they must come from one compilation, with the same --O level",
            "CIRCUIT_MISMATCH",
        )


def _unsatisfied_advice(circuit: Circuit) -> str:
    if circuit.compiled.format == "graph":
        return "the inputs fail an assertion, which only the .wasm can name, or the graph is not of the key's circuit"
    return "the circuit and the key must come from one compilation"
