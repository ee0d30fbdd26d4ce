"""What cannot be asked for over the wire: chosen secrets, where a batch is finished, and a device that errs."""

import os
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

import numpy as np
import pytest

from proofmill import Proof
from proofmill.wire.generators import GENERATORS
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import Buffer, discover
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.errors import InvalidInput, Miscomputed
from proofmill_kernels.ops import groth16
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16 import LoadKey, Prover, VerifyingKey, Witness
from proofmill_kernels.ops.groth16.batch_verifier import BatchVerifier, _MaskedProducts
from proofmill_kernels.ops.groth16.plan import Proofs
from proofmill_kernels.ops.groth16.witness import WIDE
from proofmill_kernels.ops.msm.tables import BuildTables
from proofmill_kernels.ops.vectors import Keep, RawUpload, Resident
from proofmill_kernels.params import CURVES as CURVES_WITH_PAIRINGS
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Task
from proofmill_kernels.selftest.points import Multiples
from proofmill_server.operations.groth16.zkey import read_key
from tests.circuits import DEMO, sections_of, values_of
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points

FACTORS = DEMO / "factors.zkey", DEMO / "factors.wtns"


@pytest.fixture(scope="module")
def host():
    with Engine(discover("cpu")[0], CompileCache(Path(os.environ["PROOFMILL_KERNEL_CACHE"]))) as host:
        yield host


@pytest.fixture
def keys(vectors):
    folder = vectors / "groth16" / "bls12_381_multiplier2"
    return {"bn254": FACTORS, "bls12-381": (folder / "circuit.zkey", folder / "witness.wtns")}


@contextmanager
def loaded(engine, zkey, wtns):
    key = engine.run(LoadKey(read_key(memoryview(zkey.read_bytes()), "the key"), Check.SUBGROUP))
    values = HostBytes.of(sections_of(wtns.read_bytes())[2])
    with key.allocation, (built := engine.run(BuildTables(engine, key.bases, 32))).allocation:
        yield key, built.tables, Witness(key.header, values, Encoding.LE)


def prover_of(engine, host, key, tables, on_device, monkeypatch, *entropy):
    """Returns a prover that blinds and verifies all its witnesses as one batch, on the given side."""
    monkeypatch.setattr(groth16.prover, "fewest_on_device", lambda *_: 1 if on_device else 1000)
    prover = Prover(engine, host, key, tables, *entropy)
    prover.together = 8
    return prover


def compacted(key, values, encoding):
    wide = b"".join(v.to_bytes(32, "big" if encoding == Encoding.BE else "little") for v in values if v >= WIDE)
    return Witness(key.header, HostBytes.of(wide), encoding, np.array([min(v, WIDE) for v in values], np.uint8))


def encoded(proof, curve):
    points = ("g1", proof.a), ("g2", proof.b), ("g1", proof.c)
    return [encode_points(CURVES[f"{curve}.{group}"], [point], "le") for group, point in points]


def test_without_blinding_the_proof_is_the_published_one(engine, host, vectors, monkeypatch):
    paths = sorted(vectors.glob("groth16/*/proof_r0_s0.json"))
    assert len(paths) == 6
    for path in paths:
        with loaded(engine, path.with_name("circuit.zkey"), path.with_name("witness.wtns")) as (key, tables, witness):
            expected = encoded(Proof.from_json(path, None), key.header.curve.name)
            for some_tables, on_device in (None, False), (tables, False), (None, True), (tables, True):
                prover = prover_of(engine, host, key, some_tables, on_device, monkeypatch, bytes)
                (proof,) = prover.prove([witness], CallBudget())
                assert [proof.a, proof.b, proof.c] == expected


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_the_device_blinds_a_batch_of_every_form_as_the_host_does(engine, host, monkeypatch, keys, curve):
    """Five witnesses and a blank, three times over, so that the plan is run, recorded and replayed."""
    with loaded(engine, *keys[curve]) as (key, tables, witness):
        field, values = key.domain.field, values_of(keys[curve][1].read_bytes())
        with (vector := engine.run(Keep(RawUpload(field, field.pack(map(field.to_internal, values)))))).allocation:
            batch = [
                witness,
                Witness(key.header, Resident(vector).buffer, Encoding.MONTGOMERY),
                compacted(key, values, Encoding.BE),
                Witness(key.header, HostBytes.of(field.pack(map(field.to_internal, values))), Encoding.MONTGOMERY),
                compacted(key, values, Encoding.LE),
            ]
            for seed in range(3):
                by_side = []
                for on_device in False, True:
                    prover = prover_of(engine, host, key, tables, on_device, monkeypatch, Random(seed).randbytes)
                    by_side.append(prover.prove(batch, CallBudget()))
                assert by_side[0] == by_side[1]
                assert len({proof.a for proof in by_side[0]}) == len(batch)


def test_bad_witnesses_fail_alone_in_a_batch_on_the_device(engine, host, monkeypatch):
    with loaded(engine, *FACTORS) as (key, tables, witness):
        values, r = values_of(FACTORS[1].read_bytes()), key.domain.field.modulus
        bad = [[1, 15, *values[2:]], [*values[:50], r, r + 1, *values[52:]], [0, *values[1:]]]
        batch = [witness, *(compacted(key, own, Encoding.LE) for own in bad), witness]
        prover = prover_of(engine, host, key, tables, True, monkeypatch)
        for _ in range(3):
            first, *errors, last = prover.prove(batch, CallBudget())
            assert first.public == last.public == (2**64 + 1).to_bytes(32, "little")
            assert [(error.reason, error.index) for error in errors] == [
                ("UNSATISFIED_WITNESS", None),
                ("VALUE_OUT_OF_RANGE", 50),
                ("UNSATISFIED_WITNESS", 0),
            ]
        assert [error.index for error in prover.prove(batch[2:4], CallBudget())] == [50, 0]


@pytest.mark.parametrize("name", ["bn254_nopublic_local", "bn254_semaphore32", "bls12_381_kyc"])
def test_the_device_verifies_the_published_proof_and_no_other(engine, host, vectors, name):
    folder = vectors / "groth16" / name
    header = read_key(memoryview((folder / "circuit.zkey").read_bytes()), "the key").header
    theirs, g1 = Proof.from_json(folder / "proof.json", folder / "public.json"), header.curve.g1
    valid = groth16.Proof(*encoded(theirs, header.curve.name), g1.scalar.pack(theirs.public_signals))

    def plus(data, step, size):
        return (int.from_bytes(data[:size], "little") + step).to_bytes(size, "little") + data[size:]

    wrong = [valid._replace(a=valid.c, c=valid.a), valid._replace(b=header.verifying_key.beta)]
    for point in "abc":
        old = getattr(valid, point)
        others = bytes(len(old)), plus(old, 1, g1.base.nbytes), plus(old, g1.base.modulus, g1.base.nbytes)
        wrong += [valid._replace(**{point: other}) for other in others]
    wrong += [valid._replace(public=plus(valid.public, step, 32)) for step in (1, g1.scalar.modulus) if valid.public]
    verdicts = BatchVerifier(header.verifying_key).accepts(engine, host, [valid, *wrong, valid], 16, CallBudget())
    assert verdicts == [True, *[False] * len(wrong), True]


@pytest.mark.parametrize(
    ("name", "signals"),
    [("bn254", 6), ("bn254", 70), ("bls12-381", 2), pytest.param("bls12-377", 2, marks=pytest.mark.integration)],
)
def test_the_device_and_the_host_agree_on_every_curve(engine, host, name, signals):
    curve = CURVES_WITH_PAIRINGS[name]
    g1, g2 = (Multiples(group, GENERATORS[group.name]) for group in (curve.g1, curve.g2))
    # 6 * 5 = 2 * 3 + 4 * 1 + 10 * 2, where the public signals cancel in pairs and leave the input point 4.
    ic = g1.packed([4, *[1] * signals])
    key = VerifyingKey(curve, g1.packed([2]), g2.packed([3]), g2.packed([1]), g2.packed([2]), ic)
    public = curve.g1.scalar.pack(sign * 3 ** (200 + i) for i in range(signals // 2) for sign in (1, -1))
    proofs = [groth16.Proof(g1.packed([6]), g2.packed([5]), g1.packed([c]), public) for c in (10, 9)]
    assert key.objections(host, proofs, key.input_points(host, [public] * 2, CallBudget()), CallBudget())[0] is None
    assert BatchVerifier(key).accepts(engine, host, proofs, 2, CallBudget()) == [True, False]


def test_a_proof_fits_where_the_cached_twiddles_do_not(engine, host, monkeypatch):
    with loaded(engine, *FACTORS) as (key, tables, witness), ExitStack() as others:
        pool, run, needs = engine.memory, engine.run, []
        prover = Prover(engine, host, key, tables, lambda count: b"1" * count)
        prover.together = 1

        def measuring(plan, budget=None):
            needs.append(plan.peak_bytes())
            return run(plan, budget)

        monkeypatch.setattr(engine, "run", measuring)
        expected = prover.prove([witness], CallBudget())
        assert not isinstance(expected[0], InvalidInput)
        while engine.cache.evict_one():
            pass
        others.callback(pool.unreserve, spare := pool.limit - pool.reserved - max(needs))
        assert pool.try_reserve(spare)
        assert prover.prove([witness], CallBudget(deadline=time.monotonic() + 60)) == expected


class Corrupt:
    """The plan that does to a buffer what bad memory would."""

    def __init__(self, action):
        self.run = lambda task: action(task.stream)

    def peak_bytes(self):
        return 0

    def cost(self):
        return 0


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("fault", ["a word of a base", "a table with valid but wrong points"])
def test_a_faulty_device_is_not_blamed_on_the_witness(engine, host, monkeypatch, fault, on_device):
    with loaded(engine, *FACTORS) as (key, tables, witness):
        if fault == "a word of a base":
            tables, first_of_h = None, Buffer(key.allocation.memory, key.bases[-1].offset, 4)
            engine.run(Corrupt(lambda stream: stream.fill(first_of_h, 12345)))
        else:
            engine.run(Corrupt(lambda stream: stream.copy(tables[-1].buffer, tables[0].buffer.view(0, 4096))))
        with pytest.raises(Miscomputed):
            prover_of(engine, host, key, tables, on_device, monkeypatch).prove([witness], CallBudget())


@pytest.mark.parametrize("fault", ["zeroed", "stale"])
@pytest.mark.parametrize("plan", [Proofs, _MaskedProducts])
def test_what_a_device_has_zeroed_or_left_from_the_last_batch_never_passes(engine, host, monkeypatch, plan, fault):
    fetch, earlier = Task.fetch, {}

    def faulty(task, source):
        sound = fetch(task, source)
        return earlier.setdefault(source.nbytes, sound * (fault == "stale"))

    def run(self, task):
        with monkeypatch.context() as patch:
            patch.setattr(Task, "fetch", faulty)
            return sound_run(self, task)

    with loaded(engine, *FACTORS) as (key, tables, witness):
        prover, sound_run = prover_of(engine, host, key, tables, True, monkeypatch), plan.run
        monkeypatch.setattr(engine, "recordings", None)
        monkeypatch.setattr(plan, "run", run)
        if fault == "stale":
            assert prover.prove([witness] * 2, CallBudget())[1].public
        with pytest.raises(Miscomputed):
            prover.prove([witness] * 2, CallBudget())


@pytest.mark.parametrize(
    "kernel", ["witnesses_decode", "combine_resident", "points_combine_by_block", "pairing_lines", "pairing_run"]
)
def test_a_kernel_that_does_not_run_is_found_out(engine, host, monkeypatch, kernel):
    """Its output is then whatever the batch before has left in the pool's memory."""
    with loaded(engine, *FACTORS) as (key, tables, witness):
        prover = prover_of(engine, host, key, tables, True, monkeypatch)
        monkeypatch.setattr(engine, "recordings", None)
        assert prover.prove([witness] * 2, CallBudget())[1].public
        for launch in Task.launch, Task.launch_blocks:

            def skipping(task, chosen, /, *sizes, sound=launch, **arguments):
                if chosen.name != kernel:
                    sound(task, chosen, *sizes, **arguments)

            monkeypatch.setattr(Task, launch.__name__, skipping)
        with pytest.raises(Miscomputed):
            prover.prove([witness] * 2, CallBudget())
