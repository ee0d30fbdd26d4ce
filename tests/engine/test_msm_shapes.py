"""Shapes that the planner would choose only at sizes too large for a test."""

from random import Random

import numpy as np
import pytest

from proofmill_kernels.devices import Traits
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.msm import Bases, Msm, batch_affine, chunks, plan, rounds
from proofmill_kernels.ops.msm.tables import BuildTables
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Keep, RawUpload, Resident, kept
from proofmill_kernels.params import GROUPS
from proofmill_kernels.runtime import CallBudget, HostBytes
from tests.conformance.test_msm import carrying
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.support import known_points, reference_msm

NAME = "bls12-381.g1"
GROUP, CURVE = GROUPS[NAME], CURVES[NAME]
POINTS, LOGARITHMS = known_points(NAME, 513)


class Trickle(HostBytes):
    """Bytes that arrive no faster than they are needed."""

    def has_arrived(self, nbytes, wakeup=None):
        return not nbytes


def host(data, kind=HostBytes):
    return kind(np.frombuffer(data, np.uint8))


@pytest.fixture(scope="module")
def bases(engine):
    vector = engine.run(Keep(upload(GROUP, host(encode_points(CURVE, POINTS, "le")), Encoding.LE, "bases")))
    with vector.allocation:
        yield vector


def check(engine, bases, items, table=None, kind=HostBytes, logarithms=LOGARITHMS):
    packed = [host(b"".join(s.to_bytes(32, "little") for s in item), kind) for item in items]
    scalars = [Scalars.packed(GROUP.scalar, data, Encoding.LE, 32) for data in packed]
    expected = [encode_points(CURVE, [reference_msm(NAME, logarithms, item)], "le") for item in items]
    assert engine.run(Msm(engine, [Bases(bases, table)], scalars)) == [[point] for point in expected]


@pytest.mark.parametrize(
    ("row_bits", "window_bits"),
    [(255, 1), (255, 2), (255, 5), (255, 13), (128, 9), (85, 12), (64, 15), (20, 7), (17, 17), (15, 15), (3, 3)],
)
def test_any_windows_over_any_table(engine, bases, monkeypatch, row_bits, window_bits):
    monkeypatch.setattr(plan, "best_windows", lambda *arguments: Windows(255, row_bits, window_bits))
    built = engine.run(BuildTables(engine, [bases], row_bits))
    with built.allocation:
        check(engine, Resident(bases), [carrying(CURVE.r)], *built.tables)


@pytest.mark.parametrize("kind", [HostBytes, Trickle])
def test_chunks_that_cut_through_items(engine, bases, monkeypatch, kind):
    monkeypatch.setattr(chunks, "_SHORTEST_CHUNK", 50)
    rng = Random(0)
    items = [[rng.randrange(CURVE.r) for _ in range(length)] for length in (513, 300, 511)] + [[CURVE.r - 5] * 513]
    check(engine, Resident(bases), items, kind=kind)


def test_chunks_that_take_turns_in_the_staging_buffer(engine, bases, monkeypatch):
    """Items of one length share a launch, which must still give each its own buckets and its own error."""
    monkeypatch.setattr(rounds, "Chunks", lambda items, _, *rest, **named: chunks.Chunks(items, 90, *rest, **named))
    rng, field = Random(1), GROUP.scalar
    items = [[rng.randrange(CURVE.r) for _ in range(length)] for length in (40, 40, 40, 63, 40, 40, 40)]
    packed = [bytearray(field.pack(map(field.to_internal, item))) for item in items]
    packed[5][7 * 32 : 8 * 32] = b"\xff" * 32
    scalars = [Scalars.packed(field, host(data), Encoding.MONTGOMERY, 32) for data in packed]
    with kept(engine, RawUpload(field, bytes(packed[1])), CallBudget()) as resident:
        scalars[1] = Scalars.resident(field, resident)
        results = engine.run(Msm(engine, [Bases(Resident(bases))], scalars))
    assert results.pop(5).index == 7
    del items[5]
    assert results == [[encode_points(CURVE, [reference_msm(NAME, LOGARITHMS, item)], "le")] for item in items]


@pytest.mark.parametrize("repeats", [9, 20, 30, 45, 200])
def test_buckets_that_span_a_few_threads_or_many(engine, bases, monkeypatch, repeats):
    monkeypatch.setattr(plan, "best_windows", lambda *arguments: Windows(255, 255, 6))
    monkeypatch.setattr(Traits, "threads", property(lambda traits: 128), raising=False)
    check(engine, Resident(bases), [[1 + i // repeats + i % 2 * (i % repeats == 0) for i in range(513)]])


@pytest.mark.parametrize(("levels", "slots"), [(1, 1), (2, 2), (3, 4), (3, 9), (5, 16)])
def test_affine_levels_meet_equal_opposite_and_infinite_terms(engine, monkeypatch, levels, slots):
    monkeypatch.setattr(batch_affine, "best_levels", lambda *arguments: levels)
    monkeypatch.setattr(batch_affine, "slots", lambda *arguments: slots)
    monkeypatch.setattr(Traits, "threads", property(lambda traits: 128), raising=False)
    rng, (p, q), (j, k) = Random(levels), POINTS[:2], LOGARITHMS[:2]
    awkward = [(None, 0), (p, j), (CURVE.neg(p), -j), (q, k), (CURVE.add(p, p), 2 * j)]
    points, logarithms = zip(*rng.choices(awkward, k=400), *zip(POINTS, LOGARITHMS, strict=True), strict=True)
    packed = upload(GROUP, host(encode_points(CURVE, points, "le")), Encoding.LE, "bases")
    items = [[rng.randrange(CURVE.r)] * 400, [rng.choice([1, 2, CURVE.r - 1, rng.getrandbits(250)]) for _ in points]]
    check(engine, packed, items, logarithms=logarithms)
