"""The benchmark of the first call after a start."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import proofmill
from benchmarks.timing import Row
from proofmill_server.cli.known_msm import KnownMsm


def first_msm() -> Iterator[Row]:
    """Times an MSM of 2^20 stored bases, from starting the process to the result."""
    for name in ("bn254.g1", "bls12-381.g1"):
        # NVRTC keeps a cache of its own, which would warm the cold run.
        with tempfile.TemporaryDirectory() as directory, patch.dict(os.environ, CUDA_CACHE_DISABLE="1"):
            store, cache = Path(directory, "store"), Path(directory, "kernels")
            with proofmill.local("cuda", store=store) as mill:
                msm = KnownMsm(mill, name, 1 << 20, seed=0)
                msm.draw("uniform")
                msm.group.upload(msm.points(), name="bases")
            row: Row = {"group": name}
            for state in ("cold", "warm"):
                started = time.perf_counter()
                with proofmill.local("cuda", store=store, kernel_cache=cache) as mill:
                    group = mill.group(name)
                    point = group.msm(group.bases("bases"), msm.scalars)
                    row[f"{state}_seconds"] = time.perf_counter() - started
                if point != msm.expected:
                    raise AssertionError("a timed run gave a wrong result")
            yield row
