"""Groth16, with snarkjs's conventions: its roots of unity, and its basis for the quotient."""

from proofmill_kernels.ops.groth16.key import KeyData, KeyHeader, LoadKey, ProvingKey
from proofmill_kernels.ops.groth16.powers_of_tau import PowersOfTau
from proofmill_kernels.ops.groth16.prover import Prover
from proofmill_kernels.ops.groth16.ptau_setup import PtauSetup
from proofmill_kernels.ops.groth16.setup import Circuit, KeyParts, Setup
from proofmill_kernels.ops.groth16.single_party import SinglePartySetup
from proofmill_kernels.ops.groth16.verifier import Proof, VerifyingKey
from proofmill_kernels.ops.groth16.witness import Witness

__all__ = [
    "Circuit",
    "KeyData",
    "KeyHeader",
    "KeyParts",
    "LoadKey",
    "PowersOfTau",
    "Proof",
    "Prover",
    "ProvingKey",
    "PtauSetup",
    "Setup",
    "SinglePartySetup",
    "VerifyingKey",
    "Witness",
]
