"""Runs the benchmarks, and merges each section's rows into the JSON file of results."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import (
    blobs,
    cells,
    gnark,
    groth16,
    latency,
    msm,
    ntt,
    offload,
    pairing,
    paths,
    ptau,
    scheduler,
    simulation,
    stark,
    startup,
    swirl,
    throughput,
    witnesses,
)
from benchmarks.timing import Row
from proofmill_kernels.devices import discover

RESULTS = Path(__file__).parent / "results.json"

SECTIONS: dict[str, tuple[str | None, Callable[[], Iterator[Row]]]] = {
    "msm": ("cuda", msm.beside_sppark_and_icicle),
    "msm-limits": ("cuda", msm.at_the_limits),
    "msm-cpu": ("cpu", msm.beside_arkworks),
    "paths": ("cuda", paths.by_each_path),
    "throughput": ("cuda", throughput.beside_the_release),
    "first-msm": ("cuda", latency.first_msm),
    "ntt": ("cuda", ntt.beside_sppark),
    "pairing": ("cuda", pairing.two_pair_checks),
    "groth16": ("cuda", groth16.large_circuits),
    "groth16-huge": ("cuda", groth16.a_huge_circuit),
    "startup": ("cuda", startup.second_proof),
    "semaphore-cpu": ("cpu", groth16.beside_snarkjs),
    "ptau": ("cuda", ptau.on_a_gpu),
    "ptau-cpu": ("cpu", ptau.beside_snarkjs),
    "witnesses": ("cpu", witnesses.beside_node),
    "http": ("cuda", witnesses.over_http),
    "poseidon2": ("cuda", stark.permutations),
    "openvm": ("cuda", stark.commitments),
    "swirl": ("cuda", swirl.beside_openvm),
    "blobs": ("cuda", blobs.commitments),
    "cells": ("cuda", cells.on_a_gpu),
    "cells-cpu": ("cpu", cells.on_the_cpu),
    "offload": ("cuda", offload.beside_gnark),
    "gnark": ("cuda", gnark.whole_proofs),
    "overload": ("cuda", scheduler.overload),
    "simulation": (None, simulation.mixed_fleet),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"by default all: {', '.join(SECTIONS)}")
    parser.add_argument("--output", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"there is no section {min(unknown)}")
    results = json.loads(arguments.output.read_text()) if arguments.output.exists() else {}
    for name in arguments.sections or SECTIONS:
        backend, measure = SECTIONS[name]
        results[name] = {"device": discover(backend)[0].name if backend else "simulated devices", "rows": []}
        for row in measure():
            results[name]["rows"].append({k: round(v, 3) if isinstance(v, float) else v for k, v in row.items()})
            print(name, *results[name]["rows"][-1].values(), file=sys.stderr)
        arguments.output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
