"""The commitment stage of STARK provers."""

from proofmill_kernels.ops.stark.commit import Commit, Tree
from proofmill_kernels.ops.stark.hashing import Permutation, RowDigests
from proofmill_kernels.ops.stark.matrices import Cells, Shape, Trace
from proofmill_kernels.ops.stark.openvm import OpenVm
from proofmill_kernels.ops.stark.plonky3 import TwoAdicFri
from proofmill_kernels.ops.stark.program import Frequencies, ProgramTrace
from proofmill_kernels.ops.stark.queries import Extract, Openings, Part
from proofmill_kernels.ops.stark.schemes import Scheme

__all__ = [
    "Cells",
    "Commit",
    "Extract",
    "Frequencies",
    "OpenVm",
    "Openings",
    "Part",
    "Permutation",
    "ProgramTrace",
    "RowDigests",
    "Scheme",
    "Shape",
    "Trace",
    "Tree",
    "TwoAdicFri",
]
