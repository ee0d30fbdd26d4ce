"""Sparse matrices over a field, and their products with vectors."""

from proofmill_kernels.ops.sparse.csr import SPARSE, Matrix, MatrixProducts, MatrixUpload, Terms, multiply

__all__ = ["SPARSE", "Matrix", "MatrixProducts", "MatrixUpload", "Terms", "multiply"]
