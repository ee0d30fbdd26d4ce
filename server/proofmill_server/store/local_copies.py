"""Artifacts from S3 on the local disk, up to a limit. Workers on one host may share the directory."""

import os
from contextlib import suppress
from pathlib import Path

from proofmill import Internal
from proofmill_server.store.base import folder_of
from proofmill_server.store.files import Scratch, locked, mapped, reporting
from proofmill_server.store.manifest import Manifest


class LocalCopies:
    def __init__(self, directory: Path, limit: int) -> None:
        self._copies = directory / "copies"
        self._limit = limit
        with reporting():
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._copies.mkdir(mode=0o700, exist_ok=True)
            self.scratch = Scratch(directory / "drafts")

    def get(self, tenant: str, manifest: Manifest) -> memoryview | None:
        """None where there is no copy, or only a damaged one."""
        path = self._path(tenant, manifest.id)
        try:
            manifest.verify(content := mapped(path))
            os.utime(path)
        except (OSError, Internal):
            return None
        return content

    def adopt(self, tenant: str, artifact_id: str, file: Path) -> None:
        """Moves a file of `scratch` in, and the least recently used out. Mappings outlast their files."""
        if (room := self._limit - file.stat().st_size) < 0:
            return
        with locked(self._copies):
            self._path(tenant, artifact_id).unlink(missing_ok=True)
            copies = sorted(((path.stat(), path) for path in self._copies.iterdir()), key=lambda c: -c[0].st_mtime_ns)
            for facts, path in copies:
                if (room := room - facts.st_size) < 0:
                    path.unlink()
            file.replace(self._path(tenant, artifact_id))

    def discard(self, tenant: str, artifact_id: str) -> None:
        with suppress(OSError), locked(self._copies):
            self._path(tenant, artifact_id).unlink()

    def _path(self, tenant: str, artifact_id: str) -> Path:
        return self._copies / f"{tenant}.{folder_of(artifact_id)}"
