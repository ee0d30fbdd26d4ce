"""Multi-scalar multiplication by Pippenger's method, with signed digits and precomputed tables."""

from proofmill_kernels.ops.msm.plan import Msm
from proofmill_kernels.ops.msm.tables import Table, Tables

__all__ = ["Msm", "Table", "Tables"]
