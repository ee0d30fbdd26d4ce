"""A store that outlasts its service, is damaged, or is full."""

import errno
import hashlib
import json
import os
import resource
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import proofmill
from proofmill_server.store import Manifest
from proofmill_server.store.directory import DirectoryStore
from tests.circuits import DEMO
from tests.robustness.stores import KINDS, manifest_of
from tests.support import clear_out, known_points, reference_msm, refused

pytestmark = pytest.mark.integration

NAME = "bn254.g1"
POINTS, LOGARITHMS = known_points(NAME, 33)
SCALARS = list(range(33))
EXPECTED = reference_msm(NAME, LOGARITHMS, SCALARS)


@pytest.fixture
def store(tmp_path):
    with proofmill.local("cpu", store=tmp_path) as mill:
        mill.group(NAME).upload(POINTS, name="srs")
    return tmp_path


def test_artifacts_outlast_the_service_and_drafts_do_not(store):
    (abandoned := store / "default/drafts/crashed").mkdir()
    with proofmill.local("cpu", store=store) as mill:
        group = mill.group(NAME)
        assert group.msm(group.bases("srs"), SCALARS).xy == EXPECTED
    assert not abandoned.exists()
    (manifest,) = store.rglob("manifest.json")
    assert json.loads(manifest.read_text())["format_version"] == 1


def flip_a_bit(directory):
    content = np.fromfile(directory / "data", np.uint8)
    content[70] ^= 1
    content.tofile(directory / "data")


def edit_manifest(before, after):
    def edit(directory):
        manifest = directory / "manifest.json"
        manifest.write_text(manifest.read_text().replace(before, after))

    return edit


DAMAGE = {
    "a bit": flip_a_bit,
    "no data": lambda directory: (directory / "data").unlink(),
    "empty data": lambda directory: (directory / "data").write_bytes(b""),
    "no manifest": lambda directory: (directory / "manifest.json").unlink(),
    "half a manifest": edit_manifest("}", ""),
    "nested": edit_manifest("{", "[" * 100_000),
    "a count": edit_manifest('"count": 33', '"count": 32'),
    "a group": edit_manifest(NAME, "bn254.g3"),
}


@pytest.mark.parametrize("settings", [{}, {"workers": 1}])
def test_damage_is_an_error_that_deleting_cures(tmp_path, settings):
    """Each kind gets an artifact of its own, which the service has never loaded."""
    with proofmill.local("cpu", store=tmp_path) as mill:
        ids = [mill.group(NAME).upload(POINTS[i:] + POINTS[:i], name=f"n{i}").id for i in range(len(DAMAGE))]
    for artifact_id, damage in zip(ids, DAMAGE.values(), strict=True):
        damage(tmp_path / "default/artifacts" / artifact_id.replace(":", "-"))
    with proofmill.local("cpu", store=tmp_path, **settings) as mill:
        group = mill.group(NAME)
        assert len(mill.artifacts.list()) == 3
        for i in range(len(DAMAGE)):
            with refused("STORE_DAMAGED", kind=proofmill.Internal, saying="delete it"):
                group.sum(group.bases(f"n{i}"))
            mill.artifacts.delete(f"n{i}")
        assert group.msm(group.upload(POINTS), SCALARS).xy == EXPECTED


def test_no_flipped_bit_of_a_manifest_changes_what_it_says(store):
    (path,) = store.rglob("manifest.json")
    text = path.read_bytes()
    sound = Manifest.parse(text, artifact_id := json.loads(text)["id"], KINDS)
    for position, bit in product(range(len(text)), range(8)):
        with suppress(proofmill.Internal):
            flipped = text[:position] + bytes([text[position] ^ 1 << bit]) + text[position + 1 :]
            assert Manifest.parse(flipped, artifact_id, KINDS) == sound


def test_a_newer_format_is_left_alone(store):
    (manifest,) = store.rglob("manifest.json")
    manifest.write_text(newer := json.dumps({**json.loads(manifest.read_text()), "format_version": 99}))
    with proofmill.local("cpu", store=store) as mill:
        group = mill.group(NAME)
        for points in (POINTS, group.convert(POINTS, keep=True)):
            with refused("STORE_TOO_NEW", kind=proofmill.Internal):
                group.upload(points)
    assert manifest.read_text() == newer


@pytest.mark.parametrize(
    ("member", "changes"),
    [
        ("kind", {"kind": "plonk_key"}),
        ("group", {"group": "bw6-761.g1"}),
        ("group", {"kind": "groth16_key", "group": "bw6-761"}),
        ("encoding", {"encoding": "packed"}),
        ("check", {"check": "pairing"}),
        ("count", {"count": [1, 2]}),
        ("layout", {"kind": "kzg_setup", "group": "bn254", "layout": "bn254 le coset 7"}),
    ],
)
def test_an_unknown_value_under_a_good_checksum_is_from_a_later_release(member, changes):
    sound = manifest_of(memoryview(bytes(64)))
    fields = sound.model_dump(mode="json", exclude_none=True) | changes
    checksum = hashlib.sha256(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    with refused("STORE_TOO_NEW", kind=proofmill.Internal, saying=f"has the {member} .*upgrade"):
        Manifest.parse(json.dumps(fields | {"checksum": checksum}).encode(), sound.id, KINDS)
    with refused("STORE_DAMAGED", kind=proofmill.Internal):
        Manifest.parse(json.dumps(json.loads(sound.to_bytes()) | changes).encode(), sound.id, KINDS)


def test_storing_again_from_the_device_mends_an_artifact_and_keeps_its_date(store):
    flip_a_bit(next(store.rglob("data")).parent)
    with proofmill.local("cpu", store=store) as mill:
        group, before = mill.group(NAME), mill.artifacts.get("srs")
        group.upload(group.convert(POINTS, keep=True))
    with proofmill.local("cpu", store=store) as mill:
        assert mill.artifacts.get("srs") == before
        assert mill.group(NAME).msm(mill.group(NAME).bases("srs"), SCALARS).xy == EXPECTED


def test_an_upload_to_a_full_disk_leaves_nothing_and_harms_nothing(store):
    with proofmill.local("cpu", store=store) as mill:
        group = mill.group(NAME)
        bases = group.bases("srs")
        assert group.msm(bases, SCALARS).xy == EXPECTED
        mill.artifacts.load(bases)
        files, (_, most) = set(store.rglob("*")), resource.getrlimit(resource.RLIMIT_FSIZE)
        for room, write in [
            (1000, lambda: group.upload(POINTS * 2000)),
            (1000, lambda: mill.groth16.upload(DEMO / "factors.zkey")),
            (100, lambda: group.upload(POINTS[:1])),
            (10, lambda: mill.artifacts.name(bases, "another")),
        ]:
            resource.prlimit(mill.pid, resource.RLIMIT_FSIZE, (room, most))
            with refused("STORE_FULL", kind=proofmill.ResourceExhausted):
                write()
            assert set(store.rglob("*")) == files
        assert group.msm(bases, SCALARS).xy == EXPECTED
        resource.prlimit(mill.pid, resource.RLIMIT_FSIZE, (most, most))
        assert len(group.upload(POINTS[:1])) == 1
        clear_out(mill)


def test_deleting_needs_no_room(store, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    opened = DirectoryStore(store, "default", KINDS)
    monkeypatch.setattr(os, "mkdir", full)
    opened.delete(opened.resolve("srs"))
    left = {path.name for path in store.rglob("*")} - {"journal", "changes.lock", "drafts.lock"}
    assert sorted(left) == ["artifacts", "default", "drafts", "names"]
