"""Runs Groth16's setups."""

from typing import Any

from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.common_pb2 import Operand, Range
from proofmill.wire.generators import GENERATORS
from proofmill_kernels.ops.groth16 import Circuit, PowersOfTau, PtauSetup, Setup, SinglePartySetup
from proofmill_kernels.params import Group
from proofmill_server.operations.common import Context
from proofmill_server.operations.groth16.r1cs import read_circuit
from proofmill_server.operations.groth16.zkey import KeyWriter


def single_party(request: pb.SetupRequest, context: Context) -> pb.SetupResponse:
    circuit = _circuit(request.r1cs, context)
    with SinglePartySetup(context.engine, circuit, _generators(circuit), context.budget) as setup:
        return pb.SetupResponse(**_new_key(circuit, setup, context))


def from_ptau(request: pb.SetupFromPtauRequest, context: Context) -> pb.SetupFromPtauResponse:
    circuit, names = _circuit(request.r1cs, context), request.ptau.DESCRIPTOR.fields_by_name
    parts = {name: context.operands.whole(getattr(request.ptau, name), f"ptau.{name}") for name in names}
    ptau = PowersOfTau(circuit.curve, circuit.domain_size, parts)
    with PtauSetup(context.engine, circuit, _generators(circuit), context.budget, ptau) as setup:
        return pb.SetupFromPtauResponse(**_new_key(circuit, setup, context))


def _circuit(r1cs: Operand, context: Context) -> Circuit:
    return read_circuit(context.operands.whole(r1cs, "r1cs").data, "the circuit")


def _new_key(circuit: Circuit, setup: Setup, context: Context) -> dict[str, Any]:
    """Writes the key into a new buffer, and returns the fields of a response that say where it is."""
    writer = KeyWriter(circuit)
    handle = context.outputs.buffer(writer.nbytes, lambda target: writer.write(setup, target))
    return {"zkey": Range(handle=handle, length=writer.nbytes), "ticket": context.outputs.ticket(handle)}


def _generators(circuit: Circuit) -> tuple[bytes, bytes]:
    return _generator(circuit.curve.g1), _generator(circuit.curve.g2)


def _generator(group: Group) -> bytes:
    numbers = [n for coordinate in GENERATORS[group.name] for n in (coordinate if group.degree == 2 else [coordinate])]
    return group.base.pack(numbers)
