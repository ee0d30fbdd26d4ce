"""Benchmarks of Poseidon2 and of OpenVM's commitment, on resident data."""

import statistics
from collections.abc import Iterator

import numpy as np

import proofmill
from benchmarks.timing import RUNS, Row
from proofmill_kernels.ops.stark.selftest import permute
from proofmill_kernels.params import FIELDS, HASHES

_BABYBEAR = FIELDS["babybear"]


def _noise(field: proofmill.Field, count: int) -> proofmill.Vector:
    """Returns the powers of 3, made on the device, since sending them would take longer than all the runs."""
    batch = field.batch()
    return batch.run(batch.running_product(batch.add(batch.pad([], count), 3), keep=True))[0]


def permutations() -> Iterator[Row]:
    """Times Poseidon2. Each run's first, middle and last states are checked against Python's integers."""
    with proofmill.local("cuda") as mill:
        for name, hash_ in HASHES.items():
            count, times = 1 << 23, []
            with _noise(mill.field(hash_.field.name), count * hash_.width) as states:
                spots = [slice(i * hash_.width, (i + 1) * hash_.width) for i in (0, count // 3, count - 1)]
                expected = [permute(hash_, states[spot].to_ints()) for spot in spots]
                for _ in range(1 + RUNS):
                    with mill.stark.permute(states, hash=name, keep=True) as result:
                        if result.execution is None or [result[spot].to_ints() for spot in spots] != expected:
                            raise AssertionError("a timed run gave a wrong result")
                        times.append(result.execution.compute_seconds)
            yield {"hash": name, "billions_a_second": count / statistics.median(times[1:]) / 1e9}


def commitments() -> Iterator[Row]:
    """Times a commitment to 2^22 x 64 cells at the app preset.

    Every root must equal the CPU backend's. NVML measures the peak memory, on a new worker.
    """
    trace = np.random.default_rng(0).integers(0, _BABYBEAR.modulus, (1 << 22, 64), np.uint32)
    with proofmill.local("cpu") as cpu:
        root = cpu.stark.commit_openvm([trace], preset="app").root
    for by_columns in (True, False):
        with proofmill.local("cuda") as mill:
            mill.stark.commit_openvm([trace[:4]], preset="app", n_stack=9).release()  # which loads the programs
            cells = mill.field("babybear").upload((trace.T if by_columns else trace).ravel())
            before, times = mill.devices()[0].memory_used_bytes or 0, []
            for _ in range(1 + RUNS):
                with mill.stark.commit_openvm([proofmill.Matrix(cells, 64, by_columns)], preset="app") as tree:
                    if tree.root != root:
                        raise AssertionError("a timed run gave a wrong result")
                    times.append(1e3 * tree.execution.compute_seconds)
            yield {
                "layout": "By columns" if by_columns else "By rows",
                "worker": statistics.median(times[1:]),
                "estimate_bytes": mill.stark.estimate_openvm([trace.shape], preset="app", resident=True).peak_bytes,
                "peak_bytes": (mill.devices()[0].memory_used_bytes or 0) - before,
            }
