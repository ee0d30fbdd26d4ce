"""Estimates the work of circom's operations."""

from proofmill.v1 import circom_pb2 as pb
from proofmill_server.operations.common import Sizes
from proofmill_server.operations.groth16.estimate import cost_of_proofs

_PRODUCTS_A_SIGNAL = 100


def calculate_witness(request: pb.CalculateWitnessRequest, sizes: Sizes) -> float:
    circuit = sizes.artifacts.get(request.circuit)
    return _PRODUCTS_A_SIGNAL * circuit.signal_count if circuit else 0


def full_prove(request: pb.FullProveRequest, sizes: Sizes) -> float:
    """The witnesses are made beside the device's work, so only the proofs count."""
    return cost_of_proofs(len(request.inputs), sizes.artifacts.get(request.key))
