"""Large keys, which go through a buffer, and are hashed, written and checked all at once."""

import errno
import hashlib
import threading

import pytest

import proofmill
from proofmill._api import uploads
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.config import load_settings
from proofmill_server.operations.groth16.key import KEY
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.resources import intake
from proofmill_server.resources.device import Device, WorkerIndex
from proofmill_server.resources.uploads import Naming, store_artifact
from proofmill_server.rpc.call import Call
from proofmill_server.store.files import Draft
from tests.circuits import DEMO
from tests.support import clear_out, refused, start, totals


@pytest.fixture(autouse=True)
def _every_key_is_large(monkeypatch):
    monkeypatch.setattr(uploads, "_LARGE_BYTES", 1)


@pytest.fixture(scope="module")
def zkey(vectors):
    return (vectors / "groth16/bn254_semaphore32/circuit.zkey").read_bytes()


def stored(mill):
    done = totals(mill, "artifact.store")
    return done.count - done.error_count


def test_it_is_stored_whole_and_sent_once(mill, zkey, vectors):
    before, key = stored(mill), mill.groth16.upload(zkey, name="large")
    assert key.id == ArtifactHash.of_key().update(memoryview(zkey)).id
    assert mill.groth16.upload(zkey, name="again") == key
    assert stored(mill) == before + 1
    assert mill.artifacts.get(key).size_bytes == len(zkey)
    assert mill.groth16.verify(key, mill.groth16.prove(key, vectors / "groth16/bn254_semaphore32/witness.wtns"))


def test_a_refused_one_leaves_nothing(mill, zkey):
    small, damaged = mill.groth16.upload(DEMO / "factors.zkey", name="taken"), bytearray(zkey)
    damaged[len(zkey) * 3 // 4 // 32 * 32 + 5] ^= 1
    with pytest.raises(proofmill.InvalidInput, match="curve"):
        mill.groth16.upload(damaged)
    with refused("NAME_TAKEN"):
        mill.groth16.upload(zkey, name="taken")
    assert [artifact.id for artifact in mill.artifacts.list()] == [small.id]
    clear_out(mill)


def test_one_that_no_buffer_has_room_for_is_streamed(zkey):
    with start("cpu", host_memory_limit=len(zkey) // 2) as mill:
        assert mill.groth16.upload(zkey).signal_count == 9418
        assert stored(mill) == 0


def test_the_intake_keeps_the_order_and_reports_a_failed_flush(tmp_path, monkeypatch):
    def fail(path):
        raise OSError(errno.EIO, "the disk failed")

    monkeypatch.setattr(intake, "_FLUSHED_BYTES", 100)
    pieces, draft = [bytes([number]) * 30 for number in range(50)], Draft(tmp_path / "draft")
    with intake.Intake(ArtifactHash("test"), draft) as taking:
        for piece in pieces:
            taking.add(memoryview(piece))
        assert taking.finish() == "sha256:" + hashlib.sha256(b"".join([b"proofmill test\n", *pieces])).hexdigest()
        assert draft.content() == b"".join(pieces)
        monkeypatch.setattr(intake, "flush", fail)
        taking.add(memoryview(bytes(100)))
        with pytest.raises(OSError, match="the disk failed"):
            taking.finish()


def test_a_streams_pieces_may_share_one_buffer(zkey, tmp_path, monkeypatch):
    """They do behind a scheduler. Here they are all gone before the first is hashed."""
    buffer, is_over, update = bytearray(len(zkey) // 3 + 1), threading.Event(), ArtifactHash.update

    def pieces():
        for first in range(0, len(zkey), len(buffer)):
            piece = zkey[first : first + len(buffer)]
            buffer[: len(piece)] = piece
            yield memoryview(buffer)[: len(piece)]
        is_over.set()

    expected = ArtifactHash.of_key().update(memoryview(zkey)).id
    monkeypatch.setattr(ArtifactHash, "update", lambda digest, piece: is_over.wait(60) and update(digest, piece))
    settings, call = load_settings(backend="cpu", store=tmp_path), Call(CallBudget())
    with Device(settings, WorkerIndex(0, 1), REGISTRY.kinds) as device, call.holds:
        assert store_artifact(device.artifacts, KEY, {}, pieces(), Naming("", False), call).id == expected
