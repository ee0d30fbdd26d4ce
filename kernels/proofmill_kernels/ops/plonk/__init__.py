"""PLONK with KZG commitments, by gnark's conventions. The caller keeps the transcript."""

from proofmill_kernels.ops.plonk.columns import SparseColumn
from proofmill_kernels.ops.plonk.key import COLUMNS, MAX_CELLS, MAX_ROWS, Key, KeyData, key_bytes, load_key
from proofmill_kernels.ops.plonk.proof import Proof
from proofmill_kernels.ops.plonk.prover import Committed, Linearized, Prover
from proofmill_kernels.ops.plonk.rows import SPARE

__all__ = [
    "COLUMNS",
    "MAX_CELLS",
    "MAX_ROWS",
    "SPARE",
    "Committed",
    "Key",
    "KeyData",
    "Linearized",
    "Proof",
    "Prover",
    "SparseColumn",
    "key_bytes",
    "load_key",
]
