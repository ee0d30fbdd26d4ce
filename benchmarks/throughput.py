"""The benchmark of how busy six Python client processes keep a card over TCP, beside the released version."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import proofmill
from benchmarks.groth16 import SEMAPHORE
from benchmarks.services import Environment, released_environment, serving
from benchmarks.timing import Row
from proofmill_kernels.devices import nvml
from proofmill_server.cli.known_msm import KnownMsm

_CLIENTS = 6
_SCALAR_SETS = 3
_WARM_UP_SECONDS = 2.5
_SECONDS = 3
_WARM_UP_COUNTS = 1, 2, 4, 8, 16, 64
"""The sizes of the batches of proofs that come first, since each may need other kernels."""
_SAMPLE_SECONDS = 0.1


class Work(NamedTuple):
    """What each client does, over and over."""

    name: str
    in_flight: int
    details: dict[str, Any]


class Rate(NamedTuple):
    """The results a second from all the clients, and the card's utilisation meanwhile, in percent."""

    results: float
    utilization: float


class Clients:
    """The client processes of one service."""

    def __init__(self, processes: list["subprocess.Popen[str]"], card: str) -> None:
        self.processes = processes
        self._card = card
        self._answers()

    def measure(self, work: Work, seconds: float = _SECONDS) -> Rate:
        start = time.time() + _WARM_UP_SECONDS
        job = {**work.details, "in_flight": work.in_flight, "start": start, "end": start + seconds}
        for process in self.processes:
            print(json.dumps(job), file=process.stdin, flush=True)
        time.sleep(_WARM_UP_SECONDS)
        samples = []
        while time.time() < job["end"]:
            samples.append(nvml.telemetry(self._card).utilization_percent or 0)
            time.sleep(_SAMPLE_SECONDS)
        return Rate(sum(map(float, self._answers())), statistics.fmean(samples))

    def _answers(self) -> list[str]:
        answers = [process.stdout.readline() for process in self.processes if process.stdout]
        if not all(answers):
            raise RuntimeError("a client failed")
        return answers


@contextmanager
def clients_of(address: str, card: str, environment: Environment) -> Iterator[Clients]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("load_client.py")), address]
    options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | environment}
    with ExitStack() as stack:
        yield Clients(
            [stack.enter_context(subprocess.Popen(command, text=True, **options)) for _ in range(_CLIENTS)], card
        )


def beside_the_release(backend: str = "cuda", log_sizes: tuple[int, ...] = (12, 16, 20)) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory, released_environment() as released:
        folder = Path(directory)
        works: list[Work] = []
        rates: list[list[Rate]] = []
        for environment in ({}, released):
            with serving(backend, folder / "store", environment) as service, proofmill.Client(service.address) as mill:
                works = works or prepare(mill, folder, log_sizes)
                with clients_of(service.address, mill.devices()[0].uuid or "", environment) as clients:
                    warm_up(mill, works)
                    rates.append([clients.measure(work) for work in works])
    for work, ours, theirs in zip(works, *rates, strict=True):
        yield {
            "work": work.name,
            "in_flight": work.in_flight,
            **ours._asdict(),
            **{f"released_{name}": value for name, value in theirs._asdict().items()},
        }


def prepare(mill: proofmill.Client, folder: Path, log_sizes: tuple[int, ...]) -> list[Work]:
    """Stores the bases and the key, and writes scalars whose MSMs are known."""
    works = []
    for log_size in log_sizes:
        msm, cases = KnownMsm(mill, "bn254.g1", 1 << log_size, seed=log_size), []
        for number in range(_SCALAR_SETS):
            msm.draw("uniform")
            np.save(path := folder / f"scalars-{log_size}-{number}.npy", msm.scalars)
            cases.append((str(path), msm.expected.xy))
        with msm.points() as points:
            details = {"artifact": msm.group.upload(points, check="none").id, "cases": cases}
        works.append(Work(f"MSMs of 2^{log_size}", 1, details))
    key = {"artifact": mill.groth16.upload(SEMAPHORE / "circuit.zkey").id, "folder": str(SEMAPHORE)}
    return [
        *works,
        Work("Semaphore proofs, one a call", 8, key | {"batch": 1}),
        Work("Semaphore proofs, 64 a call", 1, key | {"batch": 64}),
    ]


def warm_up(mill: proofmill.Client, works: list[Work]) -> None:
    """Loads the artifacts with their tables, and has every kernel compiled."""
    for work in works:
        mill.artifacts.load(artifact := work.details["artifact"])
        if "cases" in work.details:
            group, scalars = mill.group("bn254.g1"), np.load(work.details["cases"][0][0])
            group.msm(group.bases(artifact), scalars)
        else:
            witness = (SEMAPHORE / "witness.wtns").read_bytes()
            for count in _WARM_UP_COUNTS:
                proofs = mill.groth16.prove_batch(mill.groth16.key(artifact), [witness] * count)
            mill.groth16.verify_batch(SEMAPHORE / "verification_key.json", proofs)
