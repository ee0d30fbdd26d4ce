"""The cache of files' ids is only a speed-up, and never gives the id of other content."""

import os
import pwd
from pathlib import Path
from types import SimpleNamespace

import pytest

from proofmill._api import file_ids
from proofmill._api.file_ids import FileId


@pytest.fixture
def clock(monkeypatch):
    """The time as the cache sees it, at first long after any file was changed."""
    clock = SimpleNamespace(now=2**63, time_ns=lambda: clock.now)
    monkeypatch.setattr(file_ids, "time", clock)
    return clock


@pytest.fixture
def path(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (path := tmp_path / "circuit.zkey").write_text("first")
    return path


def is_remembered(path):
    FileId(path).remember("sha256:01")
    return FileId(path).recall() == "sha256:01"


def overwrite(path):
    """Changes the content, and keeps the size and the time that a program can set."""
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("other")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path):
    before = path.stat()
    (other := path.with_name("other")).write_text("other")
    os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    other.replace(path)


@pytest.mark.parametrize("change", [overwrite, replace])
def test_a_change_is_noticed_even_while_the_file_is_hashed(path, change):
    assert is_remembered(path)
    entry = FileId(path)
    change(path)
    assert FileId(path).recall() is None
    entry.remember("sha256:01")
    assert FileId(path).recall() is None


@pytest.mark.parametrize(("changed_at", "tick"), [(4 * 10**9 + 1, 10**7), (4 * 10**9, 2 * 10**9)])
def test_a_file_that_could_change_again_within_the_same_tick_is_not_remembered(
    path, clock, monkeypatch, changed_at, tick
):
    monkeypatch.setattr(file_ids, "_fingerprint", lambda path: (changed_at,))
    clock.now = changed_at + tick
    assert not is_remembered(path)
    clock.now += 10**8
    assert is_remembered(path)


@pytest.mark.parametrize(
    "damage", [lambda text: b"", lambda text: text[:8], lambda text: b"\xff" + text, lambda text: b"S" + text[1:]]
)
def test_a_damaged_entry_is_ignored_and_replaced(path, damage):
    assert is_remembered(path)
    (entry,) = Path(os.environ["XDG_CACHE_HOME"]).glob("proofmill/file-ids/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert FileId(path).recall() is None
    assert is_remembered(path)


def test_without_a_cache_nothing_is_remembered(path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert not is_remembered(path)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert not is_remembered(path)
