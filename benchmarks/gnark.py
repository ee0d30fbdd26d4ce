"""The benchmark of gnark's provers on the host's cores against the same proofs through the service."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import proofmill
from benchmarks.services import serving
from benchmarks.timing import RUNS, Row

_PROGRAM = Path(__file__).parent.parent / "client" / "go" / "build" / "timing"
_CASES = ("Groth16", 20), ("Groth16", 22), ("PLONK", 20), ("PLONK", 22), ("PLONK", 24)
_SAMPLE_SECONDS = 0.25
# From this size on, one of gnark's own proofs can take minutes.
_LOG_SIZE_RUN_ONCE = 22


def whole_proofs(backend: str = "cuda", cases: Sequence[tuple[str, int]] = _CASES) -> Iterator[Row]:
    """Times proofs on BN254 from the solved witness on, over TCP, each case on a new service. All are verified.

    `go build -C client/go/gnark -o ../build/timing ./cmd/timing` must have built the Go program.
    """
    for system, log_size in cases:
        with (
            tempfile.TemporaryDirectory() as store,
            serving(backend, Path(store)) as service,
            proofmill.Client(service.address) as mill,
        ):
            own_runs = 1 if log_size >= _LOG_SIZE_RUN_ONCE else 3
            flags = {"server": service.address, "system": system.lower(), "log-size": log_size}
            row = _watched(mill, flags | {"runs": RUNS, "own-runs": own_runs})
            yield {"work": system, **row, "table_bytes": sum(key.table_bytes for key in mill.artifacts.list())}


def _watched(mill: proofmill.Client, flags: dict[str, object]) -> Row:
    """Runs the Go program, and adds to its row the most device memory that was seen in use."""
    command = [str(_PROGRAM), *(f"-{name}={value}" for name, value in flags.items())]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                printed, _ = process.communicate(timeout=_SAMPLE_SECONDS)
            # NVML also counts what the worker's pool keeps after a proof, so no peak falls between two samples.
            peak = max(peak, *(device.memory_used_bytes or device.memory_reserved_bytes for device in mill.devices()))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {**json.loads(printed), "peak_bytes": peak}
