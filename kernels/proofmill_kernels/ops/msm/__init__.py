"""Multi-scalar multiplication by Pippenger's method, with signed digits and precomputed tables."""

from proofmill_kernels.ops.msm.bases import Bases, Table
from proofmill_kernels.ops.msm.plan import Msm, all_sound
from proofmill_kernels.ops.msm.tables import Tables

__all__ = ["Bases", "Msm", "Table", "Tables", "all_sound"]
