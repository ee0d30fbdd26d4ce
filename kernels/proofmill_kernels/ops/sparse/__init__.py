"""Sparse matrices over a field, and their products with vectors of elements or of points."""

from proofmill_kernels.ops.sparse.csr import SPARSE, Csr, Matrix, MatrixProducts, MatrixUpload, Terms, multiply
from proofmill_kernels.ops.sparse.points import PointProducts

__all__ = ["SPARSE", "Csr", "Matrix", "MatrixProducts", "MatrixUpload", "PointProducts", "Terms", "multiply"]
