"""The work that `proofmill bench` times beside MSMs. Each kind makes its own inputs, and checks its results."""

import secrets
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import numpy as np

import proofmill
from proofmill_kernels.ops.stark.selftest import permute
from proofmill_kernels.params import HASHES

A = TypeVar("A", bound=Any)

_HASH, _DIGEST_WORDS = "babybear-poseidon2-16", 8
_BLOB_ELEMENTS, _G2_POWERS = 4096, 65


@dataclass(frozen=True)
class OperationTime:
    """The median time of some work at the client, in milliseconds."""

    operation: str
    work: str
    client: float


class _Work(NamedTuple):
    """A call to time, what it is called, and the test of its result."""

    name: str
    call: Callable[[], Any]
    is_right: Callable[[Any], bool]


class _Bench(ExitStack):
    """A client, the size that suits its device, and the artifacts to delete afterwards."""

    def __init__(self, mill: proofmill.Client) -> None:
        super().__init__()
        self.mill = mill
        self.bits = 20 if mill.devices()[0].is_gpu else 12
        self._others = {artifact.id for artifact in mill.artifacts.list()}

    def stored(self, artifact: A) -> A:
        if artifact.id not in self._others:
            self.callback(self.mill.artifacts.delete, artifact)
        self.mill.artifacts.load(artifact)
        return artifact


def measure_operation(mill: proofmill.Client, operation: str, runs: int) -> OperationTime:
    """Times an operation after one warm-up run."""
    with _Bench(mill) as bench:
        work, times = WORKLOADS[operation](bench), []
        for _ in range(1 + runs):
            started = time.perf_counter()
            result = work.call()
            times.append(1e3 * (time.perf_counter() - started))
            if not work.is_right(result):
                raise proofmill.Internal(f"the benchmark of {operation} got a wrong result", "WRONG_RESULT")
    return OperationTime(operation, work.name, statistics.median(times[1:]))


def blob_setup_text(mill: proofmill.Client, tau: int) -> bytes:
    """Returns a trusted_setup.txt whose tau is known, which is therefore good only for trials."""
    g1, g2 = mill.group("bls12-381.g1"), mill.group("bls12-381.g2")
    powers = [pow(tau, i, g1.order) for i in range(_BLOB_ELEMENTS)]
    parts = (
        (g1, mill.field(g1.scalar_field).ntt(powers, inverse=True), 48),
        (g2, powers[:_G2_POWERS], 96),
        (g1, powers, 48),
    )
    lines = (group.fixed_base(group.generator, logs).to_bytes("zcash").hex("\n", size) for group, logs, size in parts)
    return "\n".join([str(_BLOB_ELEMENTS), str(_G2_POWERS), *lines, ""]).encode()


def _field(bench: _Bench) -> _Work:
    field, n = bench.mill.field("bn254.fr"), 1 << bench.bits
    values = field.convert(np.arange(n)).to_numpy()
    return _Work(
        f"A dot product of 2^{bench.bits} elements",
        lambda: field.dot(values, values),
        lambda total: total.to_int() == (n - 1) * n * (2 * n - 1) // 6,
    )


def _ntt(bench: _Bench) -> _Work:
    field, n = bench.mill.field("bn254.fr"), 1 << bench.bits
    values = field.convert(np.arange(n)).to_numpy()

    def is_right(result: proofmill.Vector) -> bool:
        undone = field.ntt(result, inverse=True).to_numpy()
        return result[:1].to_int() == n * (n - 1) // 2 and np.array_equal(undone, values)

    return _Work(f"2^{bench.bits} elements, sent and received", lambda: field.ntt(values), is_right)


def _pairing(bench: _Bench) -> _Work:
    g1, g2, count = bench.mill.group("bn254.g1"), bench.mill.group("bn254.g2"), 1 << bench.bits - 8
    left = g1.fixed_base(g1.generator, [3, g1.order - 3, 3, 3] * (count // 2))
    right = g2.fixed_base(g2.generator, [5] * 2 * count)
    return _Work(
        f"{count:,} checks of two pairs",
        lambda: bench.mill.pairing("bn254").check_batch(left, right, 2),
        lambda verdicts: verdicts == [True, False] * (count // 2),
    )


def _kzg(bench: _Bench) -> _Work:
    kzg, g1, g2 = bench.mill.kzg, bench.mill.group("bn254.g1"), bench.mill.group("bn254.g2")
    tau = secrets.randbelow(g1.order)
    powers = bench.mill.field(g1.scalar_field).running_product([1] + [tau] * ((1 << bench.bits) - 1))
    points = g1.fixed_base(g1.generator, powers), g2.fixed_base(g2.generator, [1, tau])
    setup, polynomial = bench.stored(kzg.upload_points("bn254", *points)), powers.to_numpy()
    commitment = kzg.commit(setup, polynomial)
    return _Work(
        f"An opening of 2^{bench.bits} coefficients",
        lambda: kzg.open(setup, polynomial, 5),
        lambda opening: kzg.verify(setup, commitment, opening),
    )


def _blobs(bench: _Bench) -> _Work:
    eip7594, blob = bench.mill.eip7594, b"".join(b"\0" + secrets.token_bytes(31) for _ in range(_BLOB_ELEMENTS))
    setup = bench.stored(bench.mill.kzg.upload(blob_setup_text(bench.mill, secrets.randbits(250))))
    cells = eip7594.compute_cells(setup, blob)

    def is_right(proved: proofmill.BlobProofs) -> bool:
        commitments, indices = [proved.commitment] * len(cells), range(len(cells))
        return eip7594.verify_cell_proof_batch(setup, commitments, indices, cells, proved.proofs)

    return _Work("A blob's commitment and cell proofs", lambda: eip7594.prove_blobs(setup, [blob])[0], is_right)


def _groth16(bench: _Bench) -> _Work:
    groth16, demo = bench.mill.groth16, files("proofmill_server") / "demo"
    circuit = bench.stored(bench.mill.circom.upload((demo / "factors.wasm").read_bytes()))
    key = bench.stored(groth16.upload((demo / "factors.zkey").read_bytes()))
    inputs = [(demo / "input.json").read_bytes()] * (1 << bench.bits // 2 - 4)
    return _Work(
        f"{len(inputs)} proofs of the demo's circuit, from its inputs",
        lambda: groth16.full_prove_batch(key, circuit, inputs),
        lambda proofs: groth16.verify_batch(key, proofs) == [True] * len(inputs),
    )


def _stark(bench: _Bench) -> _Work:
    """Constant columns have constant codewords, so each level of their tree has one digest."""
    row = [*range(1, 1 + _DIGEST_WORDS)]
    trace, digest = np.tile(np.array(row, np.uint32), (1 << bench.bits, 1)), row + [0] * _DIGEST_WORDS
    for _ in range(bench.bits + 2):
        digest = permute(HASHES[_HASH], digest)[:_DIGEST_WORDS] * 2

    def root() -> list[int]:
        with bench.mill.stark.commit_plonky3([trace], hash=_HASH, log_blowup=1) as tree:
            return [*tree.root]

    return _Work(f"A commitment to 2^{bench.bits} rows of {len(row)}", root, digest[:_DIGEST_WORDS].__eq__)


def _swirl(bench: _Bench) -> _Work:
    """Only OpenVM can verify such a proof, so each is compared with the first."""
    swirl, l_skip, k_whir = bench.mill.swirl, 4, 4
    step = [["main", 0, 0, 0], ["main", 0, 0, 1], ["const", 1], ["add", 0, 2], ["sub", 3, 1], ["transition"]]
    air = {"name": "Counter", "required": True, "need_rot": True, "preprocessed": None, "interactions": []}
    params = {"l_skip": l_skip, "n_stack": bench.bits - l_skip, "log_blowup": 1, "k_whir": k_whir, "max_degree": 2}
    params |= {f"{name}_pow_bits": 8 for name in ("logup", "mu", "folding", "query")}
    job = {
        "params": {**params, "queries": [64] * (bench.bits // k_whir - 1)},
        "vk_pre_hash": [0] * _DIGEST_WORDS,
        "airs": [{**air, "nodes": [*step, ["mul", 4, 5]], "constraints": [len(step)]}],
    }
    key = bench.stored(swirl.upload(job))
    traces = [proofmill.AirTrace(0, np.arange(1 << bench.bits, dtype=np.uint32).reshape(-1, 1))]
    first = swirl.prove(key, traces)
    return _Work(f"A proof of a counter of 2^{bench.bits} rows", lambda: swirl.prove(key, traces), first.__eq__)


WORKLOADS: dict[str, Callable[[_Bench], _Work]] = {
    "field": _field,
    "ntt": _ntt,
    "pairing": _pairing,
    "kzg": _kzg,
    "blobs": _blobs,
    "groth16": _groth16,
    "stark": _stark,
    "swirl": _swirl,
}
