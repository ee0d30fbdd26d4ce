"""Groth16, for the keys of snarkjs, gnark and arkworks. Its setups make those of snarkjs."""

from proofmill_kernels.ops.groth16.key import (
    CommitmentBases,
    KeyData,
    KeyHeader,
    LoadKey,
    ProvingKey,
    Reduction,
    double_domain,
)
from proofmill_kernels.ops.groth16.powers_of_tau import PowersOfTau
from proofmill_kernels.ops.groth16.prover import Prover
from proofmill_kernels.ops.groth16.ptau_setup import PtauSetup
from proofmill_kernels.ops.groth16.setup import Circuit, KeyParts, Setup
from proofmill_kernels.ops.groth16.single_party import SinglePartySetup
from proofmill_kernels.ops.groth16.verifier import Proof, VerifyingKey
from proofmill_kernels.ops.groth16.witness import Witness

__all__ = [
    "Circuit",
    "CommitmentBases",
    "KeyData",
    "KeyHeader",
    "KeyParts",
    "LoadKey",
    "PowersOfTau",
    "Proof",
    "Prover",
    "ProvingKey",
    "PtauSetup",
    "Reduction",
    "Setup",
    "SinglePartySetup",
    "VerifyingKey",
    "Witness",
    "double_domain",
]
