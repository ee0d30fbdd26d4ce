import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import proofmill
from proofmill.v1.data_pb2 import ListArtifactsRequest
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.support import known_points, reference_msm, refused, totals

NAME = "bn254.g1"
POINTS, LOGARITHMS = known_points(NAME, 33)
SCALARS = list(range(33))
EXPECTED = reference_msm(NAME, LOGARITHMS, SCALARS)


def test_the_id_is_the_documented_hash(mill):
    packed = encode_points(CURVES[NAME], POINTS, "be")
    bases = mill.group(NAME).upload(packed, encoding="be", check="curve")
    assert bases.id == "sha256:" + hashlib.sha256(b"proofmill bases bn254.g1 be curve\n" + packed).hexdigest()
    assert mill.group(NAME).upload(packed, encoding="be").id != bases.id
    artifact = mill.artifacts.get(bases.id)
    assert (artifact.count, artifact.size_bytes, artifact.encoding, artifact.check) == (33, 33 * 64, "be", "curve")


def test_uploading_again_sends_no_bytes(mill):
    group = mill.group(NAME)
    first, before = group.upload(POINTS), totals(mill, "artifact.upload").count
    assert group.upload(POINTS).id == group.upload(POINTS, name="again").id == first.id
    assert totals(mill, "artifact.upload").count == before
    assert mill.artifacts.get("again").id == first.id


def test_concurrent_uploads_of_the_same_points(mill):
    with ThreadPoolExecutor(3) as threads:
        assert len({bases.id for bases in threads.map(mill.group(NAME).upload, [POINTS] * 3)}) == 1
    assert len(mill.artifacts.list()) == 1


def test_names(mill):
    group = mill.group(NAME)
    first, second = group.upload(POINTS, name="srs-v1.0"), group.upload(POINTS[:2])
    assert mill.artifacts.name("srs-v1.0", "latest").names == ("latest", "srs-v1.0")
    for points in (POINTS[:2], POINTS[:3]):
        with refused("NAME_TAKEN"):
            group.upload(points, name="latest")
    assert len(mill.artifacts.list()) == 2
    mill.artifacts.name(second, "latest", replace_name=True)
    assert (len(group.bases("latest")), mill.artifacts.get(first).names) == (2, ("srs-v1.0",))
    with refused("TYPE_MISMATCH"):
        mill.group("pallas").bases("latest")

    mill.artifacts.delete("latest")
    for use in (
        lambda: group.bases("latest"),
        lambda: group.msm(second, [1, 2]),
        lambda: mill.artifacts.delete(second),
    ):
        with refused("ARTIFACT_NOT_FOUND", kind=proofmill.NotFound):
            use()


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "a\n", "é", "x" * 129, "sha256:" + "0" * 64, "a\0"])
def test_what_is_no_name(mill, name):
    with refused("INVALID_NAME"):
        mill.group(NAME).upload(POINTS, name=name)
    with refused("ARTIFACT_NOT_FOUND", kind=proofmill.NotFound):
        mill.artifacts.get(name)
    assert mill.artifacts.list() == []


def test_listing_in_pages(mill, raw):
    ids = sorted(mill.group(NAME).upload(POINTS[:n]).id for n in range(3))
    first = raw.data.ListArtifacts(ListArtifactsRequest(page_size=2))
    last = raw.data.ListArtifacts(ListArtifactsRequest(page_size=2, page_token=first.next_page_token))
    assert ([a.id for a in [*first.artifacts, *last.artifacts]], last.next_page_token) == (ids, "")


def test_an_evicted_artifact_is_reloaded():
    with proofmill.local("cpu", memory_limit="4MiB") as mill:
        group = mill.group(NAME)
        bases = group.upload(POINTS)
        assert mill.artifacts.load(bases).table_bytes > 0
        field = mill.field("babybear")
        with field.pad([], 15 << 16, keep=True), field.pad([], 15 << 12, keep=True), field.pad([], 15 << 8, keep=True):
            artifact = mill.artifacts.get(bases)
            assert (artifact.device_bytes, artifact.table_bytes) == (0, 0)
        assert group.msm(bases, SCALARS).xy == EXPECTED
