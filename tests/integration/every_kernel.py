"""Launches each kernel on CUDA in this one process, for compute-sanitizer to watch.

The pool is bypassed, so that each buffer is an allocation of its exact size and the tool sees any access past it.
"""

import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from random import Random

import numpy as np

import proofmill
from benchmarks.ptau import write_ptau
from proofmill_kernels.devices.memory import Allocation, Pool, footprint
from proofmill_kernels.ops import groth16
from proofmill_kernels.ops.cells import prover
from proofmill_kernels.ops.msm import batch_affine
from proofmill_kernels.ops.sources import all_units
from proofmill_kernels.runtime.task import Task
from proofmill_server.cli.known_msm import KnownMsm
from proofmill_server.cli.workloads import blob_setup_text
from proofmill_server.core.config import load_settings
from proofmill_server.worker.server import serve
from tests.blobs import random_blob
from tests.circuits import DEMO, r1cs_of
from tests.reference.packed_groth16 import PackedGroth16
from tests.reference.plonk import Plonk
from tests.rpcs import PlonkRounds, call, upload_artifact
from tests.swirl_jobs import lookup_job

launched = set()


class Watched(dict):
    def __getitem__(self, name):
        launched.add(name)
        return super().__getitem__(name)


def allocate_exactly(pool, nbytes, refund=None):
    memory, size, refund = pool._allocate(max(nbytes, 1)), footprint(nbytes), refund or pool.unreserve
    return Allocation(memory, size, lambda: (pool._free(memory), refund(size)), pool.release_listeners)


def exercise(mill):
    for name in ("bn254.fr", "babybear"):
        field, values = mill.field(name), range(1, 700)
        batch = field.batch()
        for operation in (batch.neg, batch.square, batch.inverse, batch.sum, batch.running_product):
            operation(values)
        for operation in (batch.add, batch.sub, batch.mul, batch.dot, batch.evaluate, batch.pow, batch.rotate):
            operation(values, 3)
        batch.linear_combination([1, 2], [values, batch.pad([1], 699)])
        assert batch.run()[3].to_int() == sum(values)
    for name in ("bn254.g1", "bn254.g2", "bls12-381.g1"):
        msm = KnownMsm(mill, name, 2500, seed=0)
        with msm.points() as points, msm.stored(points) as bases:
            msm.group.convert(points[:33].to_bytes())
            for distribution, over in (("uniform", points), ("all equal", bases), ("mostly bits", bases)):
                msm.draw(distribution)
                assert msm.group.msm(over, msm.scalars) == msm.expected
            msm.group.sum(points)
    for order in ("nn", "nr", "rn", "rr"):
        for name in ("bn254.fr", "babybear"):
            mill.field(name).extend(range(3 << 9), 3, coset=7, order=order, columns=3)
    g1, g2 = mill.group("bn254.g1"), mill.group("bn254.g2")
    with g1.convert([g1.generator] * 7, check="none", keep=True) as resident:
        assert mill.pairing("bn254").check_batch(resident, [g2.generator] * 7, [0, 7]) == [True, False]
    setup = mill.kzg.upload_points(
        "bn254", g1.fixed_base(g1.generator, [3**i for i in range(40)]), g2.fixed_base(g2.generator, [1, 3])
    )
    assert mill.kzg.open(setup, [1] * 37, 1).value == 37
    setup, blob = mill.kzg.upload(blob_setup_text(mill, 3)), random_blob(0)
    (proved,), known = mill.eip7594.prove_blobs(setup, [blob]), range(64, 128)
    cells = mill.eip7594.compute_cells(setup, blob)
    assert mill.eip7594.recover_cells_and_proofs(setup, known, cells[64:]) == (cells, proved.proofs)
    assert mill.eip7594.verify_cell_proof_batch(setup, [proved.commitment], [5], cells[5:6], proved.proofs[5:6])
    mill.stark.permute(range(48), hash="koalabear-poseidon2-24")
    trace, stacking = np.ones((1 << 7, 67), np.uint32), {"l_skip": 5, "n_stack": 8, "log_blowup": 1, "k_whir": 2}
    for tree in (
        mill.stark.commit_openvm([trace, trace[:2].T.copy().T], **stacking),
        mill.stark.commit_plonky3([trace[:8], trace], hash="babybear-poseidon2-24", log_blowup=2),
        program := mill.stark.commit_program([[1], None, [2], [3]], **stacking),
    ):
        tree.open([0, 5])
        tree.download("codeword")
    program.frequencies([1, 2])
    mill.swirl.prove_job(lookup_job(l_skip=2, n_stack=8, k_whir=3))
    with tempfile.NamedTemporaryFile() as zkey, tempfile.NamedTemporaryFile() as ptau:
        write_ptau(mill, "bn254", 5, Path(ptau.name))
        mill.groth16.setup(r1cs_of("bn254", 2, 0, [[[(1, 5)]] * 3] * 20), zkey.name, ptau=ptau.name)
        mill.groth16.setup(DEMO / "factors.r1cs", zkey.name)
        key = mill.groth16.upload(zkey.name)
        for count in 2, 5:
            mill.groth16.prove_batch(key, [DEMO / "factors.wtns"] * count)
    circuit = PackedGroth16("bn254", 16, Random(0), mill)
    key = upload_artifact(mill, "groth16_packed_key", circuit.params, circuit.packed())
    witnesses = [{"values": {"data": circuit.scalars(circuit.witness)}}] * 3
    assert all(each.HasField("proof") for each in call(mill, "Groth16/Prove", key=key, witnesses=witnesses).outcomes)
    for size in 2, 16:
        circuit = Plonk("bn254", size, Random(0), mill, commitments=1)
        assert PlonkRounds(mill, circuit, upload_artifact(mill, "plonk_key", circuit.params, circuit.packed())).finish()


@contextmanager
def in_this_process(backend):
    stop, ready = threading.Event(), SimpleQueue()
    with tempfile.TemporaryDirectory() as store:
        settings = load_settings(backend=backend, listen="none", store=store, hang_seconds=3600)
        service = threading.Thread(target=serve, args=(settings, stop, ready.put))
        service.start()
        try:
            with proofmill.Client(ready.get(timeout=120).unix) as mill:
                yield mill
        finally:
            stop.set()
            service.join()


def main(backend):
    kernels, Pool.allocate = Task.kernels, allocate_exactly
    Task.kernels = lambda task, unit: Watched(kernels(task, unit))
    batch_affine.best_levels = lambda group, entries, *others: 0 if group.name == "bn254.g1" else 2
    batch_affine.slots = lambda *arguments: 2
    prover._FAST_PRODUCTS_PER_SECOND = 0
    groth16.prover._SIGNALS_A_THREAD = 1024  # so that a CPU too has batches
    groth16.prover.fewest_on_device = lambda *engines: 3
    with in_this_process(backend) as mill:
        exercise(mill)
    missed = {signature.name for unit in all_units() for signature in unit.signatures()} - launched
    print(f"never launched: {missed}" if missed else "every kernel ran")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cuda")
