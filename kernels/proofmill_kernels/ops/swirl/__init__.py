"""SWIRL, the STARK of OpenVM 2.0: LogUp-GKR, a batched constraint sumcheck, a stacked reduction, and WHIR."""

from proofmill_kernels.ops.swirl.air import Air, Interaction, Node
from proofmill_kernels.ops.swirl.key import Key, KeyData, commit_alone, load_key
from proofmill_kernels.ops.swirl.parameters import FIELD, Parameters, Stacking
from proofmill_kernels.ops.swirl.plan import Prove
from proofmill_kernels.ops.swirl.segment import AirTrace

__all__ = [
    "FIELD",
    "Air",
    "AirTrace",
    "Interaction",
    "Key",
    "KeyData",
    "Node",
    "Parameters",
    "Prove",
    "Stacking",
    "commit_alone",
    "load_key",
]
