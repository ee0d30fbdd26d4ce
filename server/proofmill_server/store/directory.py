"""Artifacts in a directory.

    TENANT/artifacts/sha256-HEX/manifest.json, data
    TENANT/names/NAME          holds an id
    TENANT/drafts/             what is being written or deleted

An artifact or a name appears and disappears by one rename, so a crash leaves it whole or absent.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TypeVar

from proofmill_server.store.base import Store, absent, folder_of, id_of
from proofmill_server.store.files import Draft, Scratch, flush, locked, mapped, opened, reporting
from proofmill_server.store.manifest import Manifest, damaged
from proofmill_server.store.names import is_id, require_name

T = TypeVar("T")


class DirectoryStore(Store):
    def __init__(self, root: Path, tenant: str) -> None:
        require_name(tenant)
        self._home = root / tenant
        self._artifacts, self._names = self._home / "artifacts", self._home / "names"
        with reporting():
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for directory in (self._artifacts, self._names):
                directory.mkdir(exist_ok=True)
            self._scratch = Scratch(self._home / "drafts")

    def draft(self) -> AbstractContextManager[Draft]:
        return self._scratch.draft()

    def commit(self, draft: Draft, manifest: Manifest) -> None:
        (draft.directory / "manifest.json").write_bytes(manifest.to_bytes())
        for path in (*draft.directory.iterdir(), draft.directory):
            flush(path)
        target = self._place(manifest.id)
        with locked(self._home):
            if target.exists():
                for name in ["data"] if self._has_sound_manifest(manifest.id) else ["data", "manifest.json"]:
                    (draft.directory / name).replace(target / name)
            else:
                draft.directory.rename(target)
            flush(target)
            flush(self._artifacts)

    def manifest(self, artifact_id: str) -> Manifest:
        return Manifest.parse(self._read(artifact_id, "manifest.json", Path.read_bytes), artifact_id)

    def content(self, manifest: Manifest) -> memoryview:
        manifest.verify(content := self._read(manifest.id, "data", mapped))
        return content

    def ids(self) -> list[str]:
        with reporting():
            return sorted(filter(is_id, (id_of(path.name) for path in self._artifacts.iterdir())))

    def name(self, artifact_id: str, name: str, *, replace: bool) -> None:
        require_name(name)
        with self._scratch.directory() as scratch, locked(self._home):
            self.manifest(artifact_id)
            if not replace:
                self.require_free(name, artifact_id)
            (scratch / name).write_text(artifact_id + "\n")
            flush(scratch / name)
            (scratch / name).replace(self._names / name)
            flush(self._names)

    def delete(self, artifact_id: str) -> None:
        """It makes no file or directory, since deleting is the cure for a full disk."""
        with reporting(), self._scratch.doomed() as doomed, locked(self._home):
            if not self._place(artifact_id).exists():
                raise absent(artifact_id)
            for name in self.names().get(artifact_id, ()):
                (self._names / name).unlink()
            self._place(artifact_id).rename(doomed)
            flush(self._names)
            flush(self._artifacts)

    def _name_texts(self) -> dict[str, str]:
        with reporting():
            return {path.name: self._name_text(path.name) for path in self._names.iterdir()}

    def _name_text(self, name: str) -> str:
        with reporting(), suppress(FileNotFoundError, IsADirectoryError):
            return (self._names / name).read_text(errors="replace")
        return ""

    def _place(self, artifact_id: str) -> Path:
        return self._artifacts / folder_of(artifact_id)

    def _read(self, artifact_id: str, file: str, read: Callable[[Path], T]) -> T:
        """Readers take no lock, so a missing file is damage only if one directory was in place before and after."""
        place = self._place(artifact_id)
        with reporting(), suppress(FileNotFoundError), opened(place) as before:
            with suppress(FileNotFoundError):
                return read(place / file)
            if os.path.samestat(os.fstat(before), place.stat()):
                raise damaged(artifact_id, f"its {Path(file).stem} is missing")
        raise absent(artifact_id)
