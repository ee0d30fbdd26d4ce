"""Benchmarks of whole Groth16 proofs."""

import hashlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import proofmill
from benchmarks import circuits
from benchmarks.timing import RUNS, Row, median_ms
from proofmill.formats.files import open_file
from proofmill.formats.wtns import read_witness
from proofmill_kernels.devices import host

VECTORS = Path(os.environ.get("TEST_VECTORS", Path(__file__).parent.parent.parent / "shared" / "vectors"))
SEMAPHORE = VECTORS / "groth16" / "bn254_semaphore32"


def large_circuits() -> Iterator[Row]:
    yield from _circuit("Squaring chain", circuits.squaring_chain, 20, ["80GB"])
    yield from _circuit("SHA-256", circuits.tiled_sha256, 22, ["80GB", "16GB"])


def a_huge_circuit() -> Iterator[Row]:
    return _circuit("Squaring chain", circuits.squaring_chain, 24, ["80GB"])


def _circuit(name: str, write: Callable[[Path, int], int], log_size: int, limits: Sequence[str]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        row: Row = {"circuit": name, "constraints": write(folder, log_size)}
        with proofmill.local("cuda", store=folder / "store", table_share=0) as mill:
            mill.groth16.upload(SEMAPHORE / "circuit.zkey")  # which loads the programs
            row["setup_seconds"] = _seconds(mill.groth16.setup, folder / "circuit.r1cs", folder / "circuit.zkey")
            (folder / "circuit.r1cs").unlink()
            os.sync()  # or the disk would still be busy with these files
            row["hash_seconds"] = _seconds(hashlib.sha256, open_file(folder / "circuit.zkey", "").content)
            row["upload_seconds"] = _seconds(mill.groth16.upload, folder / "circuit.zkey", name="key")
        for limit in limits:
            with proofmill.local("cuda", store=folder / "store", memory_limit=limit) as mill:
                yield {**row, "memory_limit": limit, **_prove(mill, folder / "circuit.wtns")}


def _prove(mill: proofmill.Client, wtns: Path) -> Row:
    key = mill.groth16.key("key")
    load, tables = _seconds(mill.groth16.verifying_key, key), _seconds(mill.artifacts.load, key)
    shared, in_worker = mill.shared_array((key.signal_count, 32), "u1"), []
    shared.data.cast("B")[:] = read_witness(*open_file(wtns, ""))[1]

    def is_valid(proof: proofmill.Proof) -> bool:
        in_worker.append(1e3 * proof.execution.compute_seconds if proof.execution else 0)
        return mill.groth16.verify(key, proof)

    median_ms(lambda: mill.groth16.prove(key, shared), is_valid, RUNS)
    stored = mill.artifacts.get(key)
    return {
        "worker": statistics.median(in_worker[1:]),
        "peak_bytes": mill.devices()[0].memory_used_bytes,
        "load_seconds": load,
        "table_seconds": tables,
        "file_bytes": stored.size_bytes,
        "device_bytes": stored.device_bytes,
        "table_bytes": stored.table_bytes,
    }


def beside_snarkjs() -> Iterator[Row]:
    files = [SEMAPHORE / name for name in ("circuit.zkey", "witness.wtns", "verification_key.json")]
    with proofmill.local("cpu", listen="127.0.0.1:0") as mill:
        key = mill.groth16.upload(files[0])
        mill.artifacts.load(key)
        ours = median_ms(
            lambda: mill.groth16.prove(key, files[1]), lambda proof: mill.groth16.verify(files[2], proof), RUNS
        )
    theirs = subprocess.run(["node", circuits.CIRCOM / "prove.js", *files], capture_output=True, check=True).stdout
    yield {"cores": host.cores(), "proofmill": ours, "snarkjs": float(theirs)}


def _seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started
