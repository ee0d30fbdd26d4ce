"""The benchmarks of witnesses beside Node's, and of whole proofs from inputs over HTTP."""

import hashlib
import lzma
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import proofmill
from benchmarks.circuits import CIRCOM
from benchmarks.groth16 import SEMAPHORE
from benchmarks.services import free_address, serving
from benchmarks.throughput import Work, clients_of
from benchmarks.timing import RUNS, Row, median_ms
from proofmill_kernels.devices import host

_VECTORS = SEMAPHORE.parents[1] / "witness"
_PACKAGES = CIRCOM / "node_modules"
_SEMAPHORE_WASM = _PACKAGES / "@zk-kit/semaphore-artifacts/semaphore-32.wasm"
_SEMAPHORE_INPUTS = _VECTORS / "semaphore32.input.json"


def beside_node() -> Iterator[Row]:
    """Times each circuit's .wasm and its graph, in the worker and as a client on the same host sees them."""
    with proofmill.local("cpu") as mill:
        for circuit, name, wasm in ("Semaphore", "semaphore32", _SEMAPHORE_WASM), ("SHA-256", "sha256", _sha256_wasm()):
            inputs = _VECTORS / f"{name}.input.json"
            node, digest = subprocess.check_output(["node", CIRCOM / "witness.js", wasm, inputs], text=True).split()
            row: Row = {"circuit": circuit, "node": float(node)}
            for kind, program in ("wasm", wasm.read_bytes()), ("graph", _graph(name)):
                stored = mill.circom.upload(program)
                row[f"{kind}_client"], row[kind] = _witness_ms(mill, stored, inputs, digest)
            yield row | {"signals": stored.signal_count}


def over_http(
    backend: str = "cuda", loads: Sequence[tuple[int, int]] = ((1, 16), (64, 1)), seconds: float = 6
) -> Iterator[Row]:
    """Has six clients prove Semaphore from its inputs, beside the rates of the device and of the cores alone.

    Each load is a number of proofs in a request, and of requests that a client keeps in flight.
    """
    batch = max(size for size, _ in loads)
    http, digest = free_address(), hashlib.sha256((SEMAPHORE / "witness.wtns").read_bytes()).hexdigest()
    with (
        tempfile.TemporaryDirectory() as store,
        serving(backend, Path(store), {"PROOFMILL_HTTP": http}) as service,
        proofmill.Client(service.address) as mill,
        clients_of(service.address, mill.devices()[0].uuid or "", {}) as clients,
    ):
        mill.artifacts.load(key := mill.groth16.upload(SEMAPHORE / "circuit.zkey"))
        details = {"artifact": key.id, "folder": str(SEMAPHORE), "batch": batch}
        mill.groth16.prove_batch(key, [SEMAPHORE / "witness.wtns"] * batch)
        device = clients.measure(Work("", 1, details), seconds).results
        for kind, program in (".wasm", _SEMAPHORE_WASM.read_bytes()), ("Graph", _graph("semaphore32")):
            circuit = mill.circom.upload(program)
            mill.groth16.full_prove_batch(key, circuit, [_SEMAPHORE_INPUTS] * batch)  # which starts the processes
            cores = host.cores() * 1e3 / _witness_ms(mill, circuit, _SEMAPHORE_INPUTS, digest)[1]
            whole = details | {"http": http, "circuit": circuit.id, "inputs": str(_SEMAPHORE_INPUTS)}
            alone = {"circuit": kind, "device_rate": device, "witness_rate": cores}
            for size, in_flight in loads:
                rate = clients.measure(Work("", in_flight, whole | {"batch": size}), seconds).results
                yield alone | {"batch": size, "rate": rate}


def _witness_ms(mill: proofmill.Client, circuit: proofmill.Circuit, inputs: Path, digest: str) -> tuple[float, float]:
    """Returns the median times at the client and in the worker."""
    text, totals = inputs.read_bytes(), []

    def is_right(witness: bytes) -> bool:
        totals.append(1e3 * mill.devices()[0].operations["circom.witness"].compute_seconds)
        return hashlib.sha256(witness).hexdigest() == digest

    at_client = median_ms(lambda: mill.circom.witness(circuit, text), is_right, RUNS)
    return at_client, statistics.median(after - before for before, after in pairwise(totals))


def _graph(name: str) -> bytes:
    return lzma.decompress((_VECTORS / f"{name}.graph.xz").read_bytes())


def _sha256_wasm() -> Path:
    """Compiles the vectors' circuit once. The compiler sees only what is below its working directory."""
    if not (wasm := CIRCOM / "build/sha256_192_js/sha256_192.wasm").exists():
        (CIRCOM / "build").mkdir(exist_ok=True)
        shutil.copyfile(_VECTORS / "sha256.circom", CIRCOM / "build/sha256_192.circom")
        flags = ["--O2", "--wasm", "-l", "node_modules/circomlib/circuits", "-o", "build"]
        command = ["node", str(_PACKAGES / "circom2/cli.js"), "build/sha256_192.circom", *flags]
        subprocess.run(command, cwd=CIRCOM, check=True, capture_output=True)
    return wasm
