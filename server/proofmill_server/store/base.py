"""What every store does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from types import MappingProxyType

from proofmill import Internal, InvalidInput, NotFound
from proofmill_server.store.files import Draft
from proofmill_server.store.manifest import Manifest
from proofmill_server.store.names import is_id, is_name


class Store(ABC):
    """One tenant's artifacts. Any number of processes may share them."""

    _sizes: Mapping[str, int] = MappingProxyType({})

    @abstractmethod
    def draft(self) -> AbstractContextManager[Draft]: ...

    @abstractmethod
    def commit(self, draft: Draft, manifest: Manifest) -> None:
        """An artifact that is there already is mended if it was damaged, and otherwise stays as it was."""

    @abstractmethod
    def manifest(self, artifact_id: str) -> Manifest: ...

    @abstractmethod
    def content(self, manifest: Manifest) -> memoryview:
        """The bytes, checked against the id."""

    @abstractmethod
    def ids(self) -> list[str]:
        """In order."""

    @abstractmethod
    def name(self, artifact_id: str, name: str, *, replace: bool) -> None: ...

    @abstractmethod
    def delete(self, artifact_id: str) -> None:
        """With all its names."""

    @abstractmethod
    def _name_texts(self) -> dict[str, str]:
        """What is stored under each name."""

    @abstractmethod
    def _name_text(self, name: str) -> str:
        """Empty where nothing is."""

    def resolve(self, reference: str) -> str:
        """The id for an id or a name."""
        artifact_id = reference if is_id(reference) else self._named(reference)
        if artifact_id is None:
            raise absent(reference)
        return artifact_id

    def names(self) -> dict[str, list[str]]:
        """By id."""
        found: dict[str, list[str]] = {}
        for name, text in sorted(self._name_texts().items()):
            if is_name(name) and is_id(text.strip()):
                found.setdefault(text.strip(), []).append(name)
        return found

    def stored_bytes(self, *, leaving_out: str) -> int:
        """An artifact's size never changes, so each manifest is read once."""
        sizes = {}
        for artifact_id in self.ids():
            with suppress(NotFound, Internal):
                sizes[artifact_id] = self._sizes.get(artifact_id) or self.manifest(artifact_id).size_bytes
        self._sizes = sizes
        return sum(size for artifact_id, size in sizes.items() if artifact_id != leaving_out)

    def require_free(self, name: str, artifact_id: str) -> None:
        """The name may belong to that artifact, but to no other."""
        if (owner := self._named(name)) not in (None, artifact_id) and owner in self.ids():
            raise InvalidInput(
                f"the name {name} belongs to {owner}; choose another, or take it with replace_name (--replace-name)",
                "NAME_TAKEN",
            )

    def _named(self, name: str) -> str | None:
        return text if is_name(name) and is_id(text := self._name_text(name).strip()) else None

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


def absent(reference: str) -> NotFound:
    return NotFound(
        f"there is no artifact {reference[:140]!r}; check the name or the whole id, or upload it", "ARTIFACT_NOT_FOUND"
    )
