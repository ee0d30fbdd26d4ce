"""A store of each released format opens whole. Add a folder for a new format, and never change one that is there.

Format 1's holds the bases G, 2G and infinity; a key for x y = z, with z public; and three setups of 4 points with
tau = 5. Format 2 adds to such a store, so its folder has only additions: a circuit, and two jobs that do not expire.
"""

import shutil
from pathlib import Path

import pytest

import proofmill
from proofmill_server.store.directory import DirectoryStore
from proofmill_server.store.manifest import newest_format
from tests.circuits import values_of
from tests.reference.curves import CURVES
from tests.robustness.stores import KINDS

STORES = Path(__file__).with_name("stores")


def store_of(version, directory):
    for each in range(1, int(version) + 1):
        shutil.copytree(STORES / str(each), directory / "store", dirs_exist_ok=True)
    return directory / "store"


def test_the_current_format_has_a_store():
    assert (STORES / str(newest_format(KINDS))).is_dir()


@pytest.mark.parametrize("version", sorted(path.name for path in STORES.iterdir()))
def test_a_store_opens(version, tmp_path):
    with proofmill.local("cpu", store=store_of(version, tmp_path)) as mill:
        assert {a.names: (a.kind, a.group, a.encoding, a.count) for a in mill.artifacts.list()} == {
            **({} if version == "1" else {("circuit",): ("circom_circuit", "bn254", "le", 1)}),
            ("bases", "bases-again"): ("bases", "bn254.g1", "be", 3),
            ("key",): ("groth16_key", "bn254", "montgomery", 4),
            ("monomial",): ("kzg_setup", "bn254", "le", 4),
            ("lagrange",): ("kzg_setup", "bn254", "le", 4),
            ("text",): ("kzg_setup", "bls12-381", "zcash", 4),
        }
        g1, curve = mill.group("bn254.g1"), CURVES["bn254.g1"]
        assert g1.msm(g1.bases("bases"), [3, 4, 5]).xy == curve.mul(11, curve.generator)

        key = mill.groth16.key("key")
        assert (key.signal_count, key.public_signal_count) == (4, 1)
        assert mill.groth16.prove(key, [1, 6, 2, 3]).public_signals == (6,)

        for setup in map(mill.kzg.setup, ["monomial", "lagrange", "text"]):
            curve = CURVES[f"{setup.curve}.g1"]
            assert mill.kzg.commit(setup, [1, 2, 0, 3]).xy == curve.mul(1 + 2 * 5 + 3 * 5**3, curve.generator)


def test_the_circuit_and_the_jobs_of_format_2(tmp_path):
    with proofmill.local("cpu", store=store_of("2", tmp_path)) as mill:
        assert values_of(mill.circom.witness(mill.circom.circuit("circuit"), {"a": 7})) == [1, 7]
        proved, failed = mill.jobs.list()
        assert (proof := mill.jobs.result(proved)).public_signals == (6,)
        assert mill.groth16.verify(key := mill.groth16.key("key"), proof)
        assert mill.jobs.submit(mill.groth16.prove, key, [1, 6, 2, 3], idempotency_key="kept") == proved
        assert failed.error.reason == "UNSATISFIED_WITNESS"


def test_a_store_of_the_first_release_is_indexed_and_keeps_its_layout(tmp_path):
    def files(root):
        return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}

    root = shutil.copytree(STORES / "1", tmp_path / "store")
    store = DirectoryStore(root, "default", KINDS)
    bases, key = store.resolve("bases"), store.resolve("key")
    store.name(bases, "new", replace=False)
    assert store.names_of(bases) == ["bases", "bases-again", "new"]
    assert store.stored_bytes(leaving_out="") == sum(store.manifest(each).size_bytes for each in store.ids())
    before, after = files(STORES / "1"), files(root)
    assert {name: after.pop(name) for name in before} == before
    assert after.pop("default/names/new") == f"{bases}\n".encode()
    assert sorted(after) == ["default/changes.lock", "default/drafts.lock", "default/journal"]

    # After a roll-back, that release moves a name and leaves the journal as it was.
    (root / "default/names/new").write_text(f"{key}\n")
    assert DirectoryStore(root, "default", KINDS).names([bases, key]) == {
        bases: ["bases", "bases-again"],
        key: ["key", "new"],
    }
