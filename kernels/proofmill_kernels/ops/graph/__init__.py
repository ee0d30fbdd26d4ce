"""The witness graphs of circom-witnesscalc: straight-line programs of circom's operators, run on one core."""

from proofmill_kernels.ops.graph.program import FIELD, Program, compile_nodes

__all__ = ["FIELD", "Program", "compile_nodes"]
