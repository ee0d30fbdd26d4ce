"""The time of a whole `proofmill prove`, from starting its process to its exit, with a key that it has seen."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import proofmill
from benchmarks.groth16 import SEMAPHORE
from benchmarks.services import Environment, released_environment, serving
from benchmarks.timing import Row

_RUNS = 9


def second_proof(backend: str = "cuda") -> Iterator[Row]:
    """Times the command beside a bare import of gRPC and beside the released command.

    They take turns, so that drift in the host's speed affects all. A first turn, which is not timed, hashes the key
    and writes Python's bytecode.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = stack.enter_context(serving(backend, folder / "store"))
        mill = stack.enter_context(proofmill.Client(service.address))
        mill.artifacts.load(mill.groth16.upload((SEMAPHORE / "circuit.zkey").read_bytes()))

        outputs = folder / "proof.json", folder / "public.json"
        files = SEMAPHORE / "circuit.zkey", SEMAPHORE / "witness.wtns", *outputs
        prove = ["-m", "proofmill_server", "prove", "--server", service.address, *map(str, files)]
        commands: dict[str, tuple[list[str], Environment]] = {
            "Python importing gRPC": (["-c", "import grpc"], {}),
            "`proofmill prove`": (prove, {}),
            "`proofmill prove` of 0.1.0": (prove, stack.enter_context(released_environment())),
        }

        times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        for _ in range(1 + _RUNS):
            for number, (name, (arguments, environment)) in enumerate(commands.items()):
                times[name].append(_run(arguments, environment, folder / f"cache-{number}"))
                if arguments is prove:
                    _check(mill, *outputs)
        for name, (_, *timed) in times.items():
            wall, cpu = map(statistics.median, zip(*timed, strict=True))
            yield {"command": name, "wall": wall, "cpu": cpu}


def _run(arguments: list[str], environment: Environment, cache: Path) -> tuple[float, float]:
    """Runs Python, and returns its milliseconds on the clock and on the CPU."""
    caches = {"XDG_CACHE_HOME": str(cache), "PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    started, spent = time.perf_counter(), _children_seconds()
    subprocess.run([sys.executable, "-P", *arguments], env=os.environ | environment | caches, check=True)
    return 1e3 * (time.perf_counter() - started), 1e3 * (_children_seconds() - spent)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _check(mill: proofmill.Client, proof: Path, public: Path) -> None:
    """Verifies the proof, and removes it so that the next run must write its own."""
    if not mill.groth16.verify(SEMAPHORE / "verification_key.json", proofmill.Proof.from_json(proof, public)):
        raise AssertionError("a timed run gave a wrong result")
    proof.unlink()
    public.unlink()
