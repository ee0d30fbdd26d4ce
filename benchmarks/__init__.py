"""Proofmill beside its peers. `python -m benchmarks.run` measures, and `python -m benchmarks.report` draws."""
