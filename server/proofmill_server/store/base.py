"""The interface of a store, and the logic that its backends share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext

from proofmill import Internal, InvalidInput, NotFound
from proofmill_server.store.files import Draft
from proofmill_server.store.index import Index
from proofmill_server.store.journal import Journal
from proofmill_server.store.manifest import Manifest
from proofmill_server.store.names import is_id, is_name
from proofmill_server.store.records import Records


class Store(ABC):
    """A content-addressed store of one tenant's artifacts, which any number of processes may share."""

    records: Records

    def __init__(self) -> None:
        self.index = Index(self)

    @abstractmethod
    def draft(self) -> AbstractContextManager[Draft]: ...

    @abstractmethod
    def commit(self, draft: Draft, manifest: Manifest) -> None:
        """Stores a draft as an artifact. One that exists is repaired if it is damaged, and otherwise left alone."""

    @abstractmethod
    def manifest(self, artifact_id: str) -> Manifest: ...

    @abstractmethod
    def content(self, manifest: Manifest) -> memoryview:
        """Returns an artifact's bytes, after checking them against its id."""

    @abstractmethod
    def ids(self, after: str = "", limit: int | None = None) -> list[str]:
        """Returns the first `limit` ids that follow `after`, in order."""

    @abstractmethod
    def name(self, artifact_id: str, name: str, *, replace: bool) -> None: ...

    @abstractmethod
    def delete(self, artifact_id: str) -> None:
        """Deletes an artifact and all its names."""

    @abstractmethod
    def read_journal(self) -> Journal: ...

    @abstractmethod
    def read_names(self, names: Collection[str]) -> Mapping[str, str | None]: ...

    @abstractmethod
    def read_sizes(self, ids: Collection[str]) -> Mapping[str, int | None]: ...

    @abstractmethod
    def scan(self) -> tuple[Mapping[str, str], Mapping[str, int]]: ...

    def between_changes(self) -> AbstractContextManager[object]:
        return nullcontext()

    def resolve(self, reference: str) -> str:
        """Returns the id for an id or a name. A name is read from the store, and corrects the index."""
        if is_id(reference):
            return reference
        self.index.notice(reference, artifact_id := self._named(reference))
        if artifact_id is None:
            raise absent(reference)
        return artifact_id

    def names_of(self, artifact_id: str) -> list[str]:
        with self.index.current() as contents:
            return contents.names_of(artifact_id)

    def names(self, ids: Collection[str] | None = None) -> dict[str, list[str]]:
        """Returns the names of these artifacts, or of all, by id."""
        ids = self.ids() if ids is None else ids
        with self.index.current() as contents:
            return {artifact_id: names for artifact_id in ids if (names := contents.names_of(artifact_id))}

    def stored_bytes(self, *, leaving_out: str) -> int:
        with self.index.current() as contents:
            return contents.total_bytes(leaving_out)

    def require_free(self, name: str, artifact_id: str) -> None:
        """Raises if the name belongs to any other artifact than this one."""
        if (owner := self._named(name)) and owner != artifact_id and self.read_sizes([owner])[owner] is not None:
            raise InvalidInput(
                f"the name {name} belongs to {owner}; choose another, or take it with replace_name (--replace-name)",
                "NAME_TAKEN",
            )

    def _named(self, name: str) -> str | None:
        return self.read_names([name])[name] if is_name(name) else None

    def _names_to_delete(self, artifact_id: str) -> list[str]:
        """Returns an artifact's names. Each is read again, since it may have moved without the index knowing."""
        return [name for name, found in self.read_names(self.names_of(artifact_id)).items() if found == artifact_id]

    def _has_sound_manifest(self, artifact_id: str) -> bool:
        try:
            self.manifest(artifact_id)
        except (NotFound, Internal) as error:
            if error.reason not in ("ARTIFACT_NOT_FOUND", "STORE_DAMAGED"):
                raise
            return False
        return True


def folder_of(artifact_id: str) -> str:
    if not is_id(artifact_id):
        raise absent(artifact_id)
    return artifact_id.replace(":", "-")


def id_of(folder: str) -> str:
    return folder.replace("-", ":")


def id_in(name_file: bytes) -> str | None:
    """Returns the id that a name's file holds, or None if it holds anything else."""
    return text if is_id(text := name_file.decode(errors="replace").strip()) else None


def absent(reference: str) -> NotFound:
    return NotFound(
        f"there is no artifact {reference[:140]!r}; check the name or the whole id, or upload it", "ARTIFACT_NOT_FOUND"
    )
