"""MSM benchmarks: against sppark and ICICLE on a GPU, against arkworks on the CPU, and with little memory."""

from collections.abc import Iterator
from dataclasses import asdict

from py_arkworks_bls12381 import G1Point, Scalar

import proofmill
from benchmarks import peers
from benchmarks.timing import RUNS, Row, median_ms
from proofmill_kernels.devices import host
from proofmill_kernels.params import GROUPS
from proofmill_server.cli.known_msm import KnownMsm, measure_msm

_SIZES = {"bn254.g1": (16, 20, 22, 24), "bls12-381.g1": (16, 20, 22, 24), "bn254.g2": (16, 20, 22)}


def beside_sppark_and_icicle() -> Iterator[Row]:
    from benchmarks import limit  # needs NVML

    with proofmill.local("cuda", listen="127.0.0.1:0") as mill:
        rate = limit.wide_multiplies_per_ms(mill.devices()[0])
        for name, sizes in _SIZES.items():
            for log_size in sizes:
                msm = KnownMsm(mill, name, 1 << log_size, seed=log_size)
                times = measure_msm(mill, msm, RUNS)
                with msm.points() as points:
                    theirs = {"sppark": peers.sppark_msm_ms(msm, points, RUNS)}
                    if name == "bn254.g1":
                        theirs["icicle"] = peers.icicle_msm_ms(msm, points, RUNS)
                # With a table row for each window, there is one addition for each point of the table.
                additions = times.table_bytes // (GROUPS[name].nbytes << log_size) << log_size
                yield {
                    **asdict(times),
                    **theirs,
                    "multiplier_limit": additions * limit.wide_multiplies_to_add(GROUPS[name]) / rate,
                }


def at_the_limits() -> Iterator[Row]:
    for name, log_size, limit in [("bn254.g1", 24, "16GB"), ("bls12-381.g1", 24, "16GB"), ("bn254.g1", 26, "80GB")]:
        with proofmill.local("cuda", memory_limit=limit) as mill:
            msm = KnownMsm(mill, name, 1 << log_size, seed=0)
            msm.draw("uniform")
            with msm.points() as points, msm.stored(points) as bases:
                points.release()
                yield {
                    "group": name,
                    "log_size": log_size,
                    "memory_limit": limit,
                    "worker": msm.time(bases, msm.scalars, 3).worker,
                    "table_bytes": mill.artifacts.get(bases).table_bytes,
                }


def beside_arkworks() -> Iterator[Row]:
    with proofmill.local("cpu", listen="127.0.0.1:0") as mill:
        msm = KnownMsm(mill, "bls12-381.g1", 1 << 16, seed=0)
        msm.draw("uniform")
        scalars, expected = msm.scalars.copy(), msm.expected.to_bytes("zcash")
        with msm.points() as points, msm.stored(points) as bases:
            their_points = [G1Point.from_xy_bytes_unchecked_le(row.tobytes()) for row in points.to_numpy()]
            their_scalars = [Scalar(int.from_bytes(row.tobytes(), "little")) for row in scalars]
            yield {
                "group": msm.group.name,
                "log_size": 16,
                "cores": host.cores(),
                "tables": msm.time(bases, scalars, RUNS).client,
                "no_tables": msm.time(points, scalars, RUNS).client,
                "arkworks": median_ms(
                    lambda: G1Point.multiexp_unchecked(their_points, their_scalars),
                    lambda point: bytes(point.to_compressed_bytes()) == expected,
                    RUNS,
                ),
            }
