"""Artifacts in a directory, which several processes may share.

    TENANT/artifacts/sha256-HEX/manifest.json, data
    TENANT/names/NAME          holds an id
    TENANT/drafts/             what is being written or deleted

An artifact or a name appears and disappears by one rename, so a crash leaves it whole or absent.
"""

import errno
import fcntl
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from proofmill import Internal, InvalidInput, NotFound, ResourceExhausted
from proofmill_server.store.manifest import Manifest, damaged
from proofmill_server.store.names import is_id, is_name, require_name


class Draft:
    """An artifact's bytes, before its id is known."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._path = directory / "data"
        self._path.touch()

    def append(self, content: memoryview) -> None:
        with self._path.open("ab") as file:
            file.write(content)

    def content(self) -> memoryview:
        return _mapped(self._path)


class DirectoryStore:
    """One tenant's artifacts."""

    def __init__(self, root: Path, tenant: str) -> None:
        require_name(tenant)
        self._home = root / tenant
        self._artifacts, self._names, self._drafts = (self._home / part for part in ("artifacts", "names", "drafts"))
        with _reporting():
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for directory in (self._artifacts, self._names, self._drafts):
                directory.mkdir(exist_ok=True)
            self._remove_abandoned_drafts()

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        with _reporting(), self._scratch() as scratch:
            (scratch / "artifact").mkdir()
            yield Draft(scratch / "artifact")

    def commit(self, draft: Draft, manifest: Manifest) -> None:
        """An artifact that is there already is mended if it was damaged, and otherwise stays as it was."""
        (draft.directory / "manifest.json").write_text(manifest.model_dump_json(indent=2, exclude_none=True) + "\n")
        for path in (*draft.directory.iterdir(), draft.directory):
            _flush(path)
        target = self._place(manifest.id)
        with _locked(self._home):
            if target.exists():
                for name in ["data"] if self._has_sound_manifest(manifest.id) else ["data", "manifest.json"]:
                    (draft.directory / name).replace(target / name)
            else:
                draft.directory.rename(target)
        _flush(target)
        _flush(self._artifacts)

    def resolve(self, reference: str) -> str:
        """The id for an id or a name."""
        artifact_id = reference if is_id(reference) else self._named(reference)
        if artifact_id is None:
            raise _absent(reference)
        return artifact_id

    def manifest(self, artifact_id: str) -> Manifest:
        with _reporting():
            try:
                return Manifest.parse((self._place(artifact_id) / "manifest.json").read_bytes(), artifact_id)
            except FileNotFoundError:
                raise self._missing(artifact_id, "manifest") from None

    def content(self, manifest: Manifest) -> memoryview:
        """The bytes, checked against the id."""
        with _reporting():
            try:
                content = _mapped(self._place(manifest.id) / "data")
            except FileNotFoundError:
                raise self._missing(manifest.id, "data") from None
        manifest.verify(content)
        return content

    def ids(self) -> list[str]:
        with _reporting():
            return sorted(filter(is_id, (path.name.replace("-", ":") for path in self._artifacts.iterdir())))

    def names(self) -> dict[str, list[str]]:
        """By id."""
        found: dict[str, list[str]] = {}
        with _reporting():
            for name in sorted(path.name for path in self._names.iterdir()):
                if artifact_id := self._named(name):
                    found.setdefault(artifact_id, []).append(name)
        return found

    def require_free(self, name: str, artifact_id: str) -> None:
        """The name may belong to that artifact, but to no other."""
        if (owner := self._named(name)) not in (None, artifact_id):
            raise InvalidInput(
                f"the name {name} belongs to {owner}; choose another, or ask to replace it", "NAME_TAKEN"
            )

    def name(self, artifact_id: str, name: str, *, replace: bool) -> None:
        require_name(name)
        with _reporting(), self._scratch() as scratch, _locked(self._home):
            self.manifest(artifact_id)
            if not replace:
                self.require_free(name, artifact_id)
            (scratch / name).write_text(artifact_id + "\n")
            _flush(scratch / name)
            (scratch / name).replace(self._names / name)
            _flush(self._names)

    def delete(self, artifact_id: str) -> None:
        with _reporting(), self._scratch() as scratch, _locked(self._home):
            if not self._place(artifact_id).exists():
                raise _absent(artifact_id)
            for name in self.names().get(artifact_id, ()):
                (self._names / name).unlink()
            self._place(artifact_id).rename(scratch / "deleted")
            _flush(self._names)
            _flush(self._artifacts)

    def _has_sound_manifest(self, artifact_id: str) -> bool:
        try:
            self.manifest(artifact_id)
        except Internal as error:
            if error.reason != "STORE_DAMAGED":
                raise
            return False
        return True

    def _place(self, artifact_id: str) -> Path:
        if not is_id(artifact_id):
            raise _absent(artifact_id)
        return self._artifacts / artifact_id.replace(":", "-")

    def _named(self, name: str) -> str | None:
        with _reporting(), suppress(FileNotFoundError):
            if is_name(name) and is_id(text := (self._names / name).read_text(errors="replace").strip()):
                return text
        return None

    def _missing(self, artifact_id: str, part: str) -> Exception:
        if self._place(artifact_id).exists():
            return damaged(artifact_id, f"its {part} is missing")
        return _absent(artifact_id)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A directory that stays locked while it is in use, which tells it from one that a crash left."""
        with ExitStack() as stack:
            with _locked(self._drafts):
                scratch = Path(tempfile.mkdtemp(dir=self._drafts))
                stack.enter_context(_locked(scratch))
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            yield scratch

    def _remove_abandoned_drafts(self) -> None:
        with _locked(self._drafts):
            for scratch in self._drafts.iterdir():
                with suppress(BlockingIOError, FileNotFoundError), _locked(scratch, fcntl.LOCK_NB):
                    shutil.rmtree(scratch, ignore_errors=True)


def _absent(reference: str) -> NotFound:
    return NotFound(f"there is no artifact {reference[:140]!r}; upload it, or check the name", "ARTIFACT_NOT_FOUND")


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise ResourceExhausted("the artifact store is full; delete artifacts", "STORE_FULL") from error
        raise Internal(f"the artifact store cannot be used: {error.strerror}", "STORE_FAILED") from error


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _locked(directory: Path, flags: int = 0) -> Iterator[None]:
    with _opened(directory) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield


def _flush(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)


def _mapped(path: Path) -> memoryview:
    with _opened(path) as descriptor:
        return memoryview(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ) if os.fstat(descriptor).st_size else b"")
