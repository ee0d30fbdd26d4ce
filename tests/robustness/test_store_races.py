"""Each operation of a store, with another process's upload and deletion cutting in before any of its steps."""

import fcntl
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, permutations, product

import pytest

from proofmill import NotFound, Unavailable
from proofmill.wire.ids import ArtifactHash
from proofmill_server.store import Manifest, Stores
from proofmill_server.store.files import locked
from tests.robustness.stores import KINDS
from tests.support import refused

pytestmark = pytest.mark.integration

CONTENT = memoryview(bytes(64))
DETAILS = {"group": "bn254.g1", "encoding": "le", "check": "subgroup"}
ID = ArtifactHash.of_bases(**DETAILS).update(CONTENT).id


def upload(store):
    with store.draft() as draft:
        draft.append(CONTENT)
        facts = {"id": ID, "kind": "bases", "count": 1, "size_bytes": CONTENT.nbytes, "create_time": datetime.now(UTC)}
        store.commit(draft, Manifest(**facts, **DETAILS))


def read(store):
    with suppress(NotFound):
        assert store.content(store.manifest(ID)) == CONTENT


def name(store):
    with suppress(NotFound):
        store.name(ID, "srs", replace=False)


def delete(store):
    with suppress(NotFound):
        store.delete(ID)


def schedules(pending):
    """Pairs of step numbers, in order. `pending()` says how many of the last pair were past the operation's end."""
    for first in count():
        for second in count(first):
            yield first, second
            if pending():
                break
        if pending() == 2:
            return


def is_locked(directory):
    with suppress(BlockingIOError), locked(directory, fcntl.LOCK_NB):
        return False
    return True


def interleave(operation, store, rival, pending, home):
    """Takes each (step number, intrusion) off `pending` when that step is reached.

    A step is a request to the bucket, or a line of the directory's code that runs without the lock on `home`.
    """
    steps = count()

    def trace(frame, event, _):
        owner, _, method = frame.f_code.co_qualname.partition(".")
        if (event == "line" and not is_locked(home)) or (owner == "Bucket" and method.isalpha()):
            step = next(steps)
            while pending and pending[0][0] == step:
                pending.pop(0)[1](rival)
        return trace if owner == "DirectoryStore" else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        operation(store)
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("operation", [upload, read, name, delete])
@pytest.mark.parametrize("kind", ["directory", "s3"])
def test_an_artifact_is_whole_or_absent_throughout(kind, operation, tmp_path, request, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # nothing crashes here, and it is most of the time
    location = str(tmp_path) if kind == "directory" else request.getfixturevalue("minio") and "s3://keys"
    store, rival = (Stores(location, tmp_path / "cache", cache_limit=0, kinds=KINDS)["default"] for _ in range(2))
    pending = []
    for is_stored, intrusions in product([False, True], permutations([upload, delete])):
        for steps in schedules(lambda: len(pending)):
            if is_stored:
                upload(rival)
                name(rival)
            pending[:] = zip(steps, intrusions, strict=True)
            interleave(operation, store, rival, pending, tmp_path / "default")
            if rival.ids():
                assert rival.content(rival.manifest(ID)) == CONTENT
                rival.delete(ID)
            with refused("ARTIFACT_NOT_FOUND", kind=NotFound):  # so no part of it is left
                rival.delete(ID)


def test_an_upload_that_is_deleted_every_time_gives_up(minio, tmp_path, monkeypatch):
    store, rival = (Stores("s3://keys", tmp_path, cache_limit=0, kinds=KINDS)["default"] for _ in range(2))
    put = store._bucket.put
    monkeypatch.setattr(store._bucket, "put", lambda *arguments: [put(*arguments), rival.delete(ID)])
    with refused("STORE_UNAVAILABLE", kind=Unavailable, saying="keep changing"):
        upload(store)
    assert [entry["Key"] for entry in minio.list_objects_v2(Bucket="keys")["Contents"]] == ["default/journal"]


def test_a_name_that_was_taken_and_freed_again_meanwhile_is_given(minio, tmp_path, monkeypatch):
    upload(store := Stores("s3://keys", tmp_path, cache_limit=0, kinds=KINDS)["default"])
    put, where = store._bucket.put, {"Bucket": "keys", "Key": "default/names/srs"}

    def outraced_once(*arguments, **conditions):
        monkeypatch.setattr(store._bucket, "put", put)
        minio.put_object(**where, Body=b"sha256:" + b"0" * 64)
        assert not put(*arguments, **conditions)
        minio.delete_object(**where)
        return False

    monkeypatch.setattr(store._bucket, "put", outraced_once)
    store.name(ID, "srs", replace=False)
    assert store.names() == {ID: ["srs"]}
