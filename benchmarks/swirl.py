"""The benchmark of a whole SWIRL proof of an RV32IM program, through the engine and by OpenVM's own provers."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import proofmill
from benchmarks.services import serving
from benchmarks.timing import Row
from proofmill_kernels.devices import host

_PROGRAM = Path(__file__).parent.parent / "client/openvm/target/release/proofmill-openvm-rv32"
_SAMPLE_SECONDS = 0.02


def beside_openvm(backend: str = "cuda", rounds: int = 260_000) -> Iterator[Row]:
    """Times a program of one segment over TCP. OpenVM's verifier checks every proof.

    `cargo build --release -p proofmill-openvm-rv32 --features cuda` must have built the Rust program.
    """
    with (
        tempfile.TemporaryDirectory() as store,
        serving(backend, Path(store)) as service,
        proofmill.Client(service.address) as mill,
        ThreadPoolExecutor(1) as watcher,
    ):
        command, warmed = [str(_PROGRAM), "--compare", "--rounds", str(rounds)], threading.Event()
        environment = os.environ | {"PROOFMILL_SERVER": service.address}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            process.stdout.readline()  # by then OpenVM has opened the card, which takes memory that is not ours
            memory = watcher.submit(_peak_memory, mill, warmed)
            try:
                process.stdout.readline()  # the table's head follows the first proof, which is not timed
            finally:
                warmed.set()
            before = mill.devices()[0].operations.get("swirl.prove")
            printed = process.stdout.read()
        if process.returncode or not before:
            raise subprocess.CalledProcessError(process.returncode, command)
        after = mill.devices()[0].operations["swirl.prove"]
    _, row, _ = printed.splitlines()
    _, cells, engine, on_the_cpu, on_cuda = map(float, row.strip("|").split("|"))
    yield {
        "cells": cells,
        "cores": host.cores(),
        "worker": 1e3 * (after.compute_seconds - before.compute_seconds) / (after.count - before.count),
        "engine": engine,
        "openvm_cpu": on_the_cpu,
        "openvm_cuda": on_cuda,
        **memory.result(),
    }


def _peak_memory(mill: proofmill.Client, stop: threading.Event) -> Row:
    """Returns the most that plans reserved, and the most by which the card's memory in use grew, until `stop`."""
    samples = mill.devices()
    while not stop.wait(_SAMPLE_SECONDS):
        samples += mill.devices()
    used = [device.memory_used_bytes or 0 for device in samples]
    return {"estimate_bytes": max(each.memory_reserved_bytes for each in samples), "peak_bytes": max(used) - used[0]}
