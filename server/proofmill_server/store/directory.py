"""The store's backend for a local or NFS directory.

    TENANT/artifacts/sha256-HEX/manifest.json, data
    TENANT/names/NAME          holds an id
    TENANT/drafts/             what is being written or deleted
    TENANT/journal             the latest changes
    TENANT/jobs/, leases/      see records.py
    TENANT/changes.lock, drafts.lock

An artifact or a name appears and disappears by one rename, so a crash leaves it whole or absent.
"""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from proofmill_server.store.base import Store, absent, folder_of, id_in, id_of
from proofmill_server.store.files import Draft, Scratch, flush, locked_everywhere, mapped, opened, reporting
from proofmill_server.store.journal import Journal
from proofmill_server.store.manifest import Manifest, StoredKinds, damaged
from proofmill_server.store.names import is_id, is_name, require_name
from proofmill_server.store.records import DirectoryRecords

T = TypeVar("T")


class DirectoryStore(Store):
    """A tenant's store in a directory, which is changed under a file lock."""

    def __init__(self, root: Path, tenant: str, kinds: StoredKinds) -> None:
        super().__init__()
        require_name(tenant)
        self._kinds = kinds
        self._home = root / tenant
        self._artifacts, self._names = self._home / "artifacts", self._home / "names"
        self._changes = _Changes(self._home, [self._artifacts, self._names])
        self._scanned: dict[tuple[str, int, int], str | None] = {}
        """The id in each name's file, by its name, inode and time of change."""
        with reporting():
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for directory in (self._artifacts, self._names):
                directory.mkdir(exist_ok=True)
            self._scratch = Scratch(self._home / "drafts")
        self.records = DirectoryRecords(self._home, self._scratch)

    def draft(self) -> AbstractContextManager[Draft]:
        return self._scratch.draft()

    def commit(self, draft: Draft, manifest: Manifest) -> None:
        (draft.directory / "manifest.json").write_bytes(manifest.to_bytes())
        for path in (*draft.directory.iterdir(), draft.directory):
            flush(path)
        target = self._place(manifest.id)
        with self._changes.recorded(manifest.id):
            if target.exists():
                for name in ["data"] if self._has_sound_manifest(manifest.id) else ["data", "manifest.json"]:
                    (draft.directory / name).replace(target / name)
            else:
                draft.directory.rename(target)
            flush(target)
            flush(self._artifacts)

    def manifest(self, artifact_id: str) -> Manifest:
        return Manifest.parse(self._read(artifact_id, "manifest.json", Path.read_bytes), artifact_id, self._kinds)

    def content(self, manifest: Manifest) -> memoryview:
        manifest.verify(content := self._read(manifest.id, "data", mapped), self._kinds)
        return content

    def ids(self, after: str = "", limit: int | None = None) -> list[str]:
        with self.index.current() as contents:
            return contents.ids(after, limit)

    def name(self, artifact_id: str, name: str, *, replace: bool) -> None:
        require_name(name)
        with self._scratch.directory() as scratch, self._changes.recorded(name):
            self.manifest(artifact_id)
            if not replace:
                self.require_free(name, artifact_id)
            (scratch / name).write_text(artifact_id + "\n")
            flush(scratch / name)
            (scratch / name).replace(self._names / name)
            flush(self._names)

    def delete(self, artifact_id: str) -> None:
        """Deletes an artifact without making any file or directory, so that it works on a full disk."""
        with reporting(), self._scratch.doomed() as doomed, self._changes.recorded(artifact_id):
            if not self._place(artifact_id).exists():
                raise absent(artifact_id)
            for name in self._names_to_delete(artifact_id):
                (self._names / name).unlink()
            self._place(artifact_id).rename(doomed)
            flush(self._names)
            flush(self._artifacts)

    def read_journal(self) -> Journal:
        return self._changes.journal()

    def between_changes(self) -> AbstractContextManager[None]:
        return self._changes.locked()

    def read_names(self, names: Collection[str]) -> Mapping[str, str | None]:
        return {name: _read_name(self._names / name) for name in names}

    def read_sizes(self, ids: Collection[str]) -> Mapping[str, int | None]:
        return {artifact_id: _read_size(self._place(artifact_id)) for artifact_id in ids}

    def scan(self) -> tuple[Mapping[str, str], Mapping[str, int]]:
        """Returns every name and size. It opens only the names that have changed since the last scan."""
        with reporting():
            known, versions = self._scanned, _versions(self._names)
            self._scanned = {v: known[v] if v in known else _read_name(self._names / v[0]) for v in versions}
            sizes = self.read_sizes([*filter(is_id, (id_of(path.name) for path in self._artifacts.iterdir()))])
        names = {name: artifact_id for (name, _, _), artifact_id in self._scanned.items() if artifact_id}
        return names, {artifact_id: size for artifact_id, size in sizes.items() if size is not None}

    def _place(self, artifact_id: str) -> Path:
        return self._artifacts / folder_of(artifact_id)

    def _read(self, artifact_id: str, file: str, read: Callable[[Path], T]) -> T:
        """Reads one of an artifact's files.

        Readers take no lock, so a missing file means damage only if the same directory was in place before and after.
        """
        place = self._place(artifact_id)
        with reporting(), suppress(FileNotFoundError), opened(place) as before:
            with suppress(FileNotFoundError):
                return read(place / file)
            if os.path.samestat(os.fstat(before), place.stat()):
                raise damaged(artifact_id, f"its {Path(file).stem} is missing")
        raise absent(artifact_id)


class _Changes:
    """The lock under which a tenant's directory changes, and the journal of those changes.

    The journal's stamp is the time at which the `watched` directories were last modified. Any writer changes that,
    whether or not it keeps the journal.
    """

    def __init__(self, home: Path, watched: list[Path]) -> None:
        self._home, self._watched = home, watched
        self._journal = home / "journal"
        self._holder: int | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the lock, which is reentrant."""
        if self._holder == threading.get_ident():
            yield
            return
        with reporting(), locked_everywhere(self._home, self._home / "changes.lock"):
            self._holder = threading.get_ident()
            try:
                yield
            finally:
                self._holder = None

    @contextmanager
    def recorded(self, key: str) -> Iterator[None]:
        """Locks, and records a change to this name or id. Without room for the record, readers find a gap and scan."""
        with self.locked():
            before, draft = self.journal(), self._journal.with_suffix(".new")
            yield
            try:
                draft.write_bytes(before.extended(key, self._stamp()))
                draft.replace(self._journal)
            except OSError:
                draft.unlink(missing_ok=True)

    def journal(self) -> Journal:
        text = b""
        with suppress(OSError):
            text = self._journal.read_bytes()
        with reporting():
            return Journal(text, self._stamp())

    def _stamp(self) -> str:
        """Returns the directories' modification times. Each is opened, since that makes NFS ask its server."""
        times = []
        for directory in self._watched:
            with opened(directory) as descriptor:
                times.append(f"{os.fstat(descriptor).st_mtime_ns:x}")
        return "-".join(times)


def _versions(names: Path) -> Iterator[tuple[str, int, int]]:
    for name in filter(is_name, (path.name for path in names.iterdir())):
        with suppress(FileNotFoundError):
            facts = (names / name).stat()
            yield name, facts.st_ino, facts.st_ctime_ns


def _read_name(path: Path) -> str | None:
    with reporting(), suppress(FileNotFoundError, IsADirectoryError):
        return id_in(path.read_bytes())
    return None


def _read_size(place: Path) -> int | None:
    """Returns an artifact's size, or None if it is absent. One that has lost its data still counts as present."""
    with reporting():
        with suppress(FileNotFoundError, NotADirectoryError):
            return (place / "data").stat().st_size
        return 0 if place.exists() else None
