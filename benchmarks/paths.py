"""The benchmark of one client's calls through `serve` by each path, beside the least that the path could take."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import proofmill
from benchmarks import circuits
from benchmarks.groth16 import SEMAPHORE
from benchmarks.services import serving
from benchmarks.sockets import plain_sockets
from benchmarks.timing import RUNS, Row, median_ms
from benchmarks.wire import bare_echo
from proofmill.formats.files import open_file
from proofmill.formats.wtns import read_witness
from proofmill_server.cli.known_msm import KnownMsm
from proofmill_server.security.credentials import mint

_MEMORY_LIMIT = "36GB"  # for each of two services on one card


class _Case(NamedTuple):
    """A call whose operand is in shared memory, and the artifact that it needs."""

    name: str
    artifact: str
    operand: NDArray[Any]
    call: Callable[[proofmill.Client, Any], Any]
    is_right: Callable[[Any], bool]


def by_each_path(
    backend: str = "cuda", log_sizes: tuple[int, ...] = (16, 20, 22, 24), proof_size: int = 20
) -> Iterator[Row]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, content in mint(["localhost", "127.0.0.1"]).items():
            (folder / name).write_bytes(content)
        limit = {"PROOFMILL_MEMORY_LIMIT": _MEMORY_LIMIT} if backend == "cuda" else {}
        tls = {"PROOFMILL_TLS_CERTIFICATE": f"file:{folder}/tls.crt", "PROOFMILL_TLS_KEY": f"file:{folder}/tls.key"}
        plain, secure = (stack.enter_context(serving(backend, folder / "store", each)) for each in (limit, limit | tls))
        mill = stack.enter_context(proofmill.Client(plain.address))
        secure_mill = stack.enter_context(proofmill.Client(secure.address, tls=folder / "ca.crt"))
        echo_ms = stack.enter_context(bare_echo())
        for _ in range(2 * RUNS):  # after which a client calls at the call port
            mill.devices(), secure_mill.devices()
        sockets, tls_sockets = (stack.enter_context(plain_sockets(each)) for each in (None, folder))

        def measure(case: _Case) -> Row:
            private, runs = case.operand.copy(), max(3, min(10 * RUNS, (1 << 29) // case.operand.nbytes))
            for each in (mill, secure_mill):
                each.artifacts.load(case.artifact)
            shared, worker = _times(lambda: case.call(mill, case.operand), case.is_right, runs)
            return {
                "call": case.name,
                "worker": worker,
                "shared_memory": shared,
                "bare_echo": echo_ms(100),
                "tcp": _times(lambda: case.call(mill, private), case.is_right, runs)[0],
                "sockets": sockets.transfer_ms(private.data.cast("B"), runs),
                "tls": _times(lambda: case.call(secure_mill, private), case.is_right, runs)[0],
                "tls_sockets": tls_sockets.transfer_ms(private.data.cast("B"), min(runs, RUNS)),
            }

        field = mill.field("bn254.fr")
        call, worker = _times(lambda: field.mul(6, 7), lambda product: product.to_int() == 42, 500)
        yield {"call": "One product", "worker": worker, "bare_echo": echo_ms(500), "tcp": call}
        key, witness = mill.groth16.upload(SEMAPHORE / "circuit.zkey"), (SEMAPHORE / "witness.wtns").read_bytes()
        mill.artifacts.load(key)
        call, worker = _times(lambda: mill.groth16.prove(key, witness), partial(mill.groth16.verify, key), 5 * RUNS)
        yield {"call": "Semaphore proof", "worker": worker, "bare_echo": echo_ms(100), "tcp": call}
        for log_size in log_sizes:
            yield measure(_msm(mill, log_size))
        yield measure(_proof(mill, folder, proof_size))


def _times(call: Callable[[], Any], is_right: Callable[[Any], bool], runs: int) -> tuple[float, float]:
    """Returns the median times at the client and in the worker."""
    in_worker = []

    def check(result: Any) -> bool:
        in_worker.append(1e3 * result.execution.compute_seconds)
        return is_right(result)

    return median_ms(call, check, runs), statistics.median(in_worker[1:])


def _msm(mill: proofmill.Client, log_size: int) -> _Case:
    msm = KnownMsm(mill, "bn254.g1", 1 << log_size, seed=0)
    msm.draw("uniform")
    with msm.points() as points:
        artifact = msm.group.upload(points, check="none").id
    bases: dict[proofmill.Client, proofmill.Bases] = {}

    def call(client: proofmill.Client, scalars: Any) -> proofmill.Point:
        group = client.group("bn254.g1")
        return group.msm(bases.get(client) or bases.setdefault(client, group.bases(artifact)), scalars)

    return _Case(f"MSM of 2^{log_size}", artifact, msm.scalars, call, lambda point: bool(point == msm.expected))


def _proof(mill: proofmill.Client, folder: Path, log_size: int) -> _Case:
    circuits.squaring_chain(folder, log_size)
    mill.groth16.setup(folder / "circuit.r1cs", folder / "circuit.zkey")
    key = mill.groth16.upload(folder / "circuit.zkey")
    witness = mill.shared_array((key.signal_count, 32), np.uint8)
    witness.data.cast("B")[:] = read_witness(*open_file(folder / "circuit.wtns", ""))[1]
    keys: dict[proofmill.Client, proofmill.ProvingKey] = {}

    def call(client: proofmill.Client, signals: Any) -> proofmill.Proof:
        return client.groth16.prove(keys.get(client) or keys.setdefault(client, client.groth16.key(key.id)), signals)

    return _Case(f"Proof of 2^{log_size}", key.id, witness, call, lambda proof: mill.groth16.verify(key, proof))
