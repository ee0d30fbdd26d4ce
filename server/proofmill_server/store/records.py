"""Small files in a tenant's store that change, each by compare-and-swap. Jobs are kept in them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from proofmill_server.store.files import Scratch, flush, locked_everywhere, reporting

if TYPE_CHECKING:
    from proofmill_server.store.bucket import Bucket


class Listed(NamedTuple):
    """A record in a listing."""

    name: str
    size: int
    written_at: float


class Records(ABC):
    """A tenant's records, each with a key of the form FOLDER/NAME."""

    @abstractmethod
    def read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def write(self, key: str, content: bytes) -> None: ...

    @abstractmethod
    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        """Writes a record only if it holds what is expected, which for None is nothing, and returns whether it did."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def list(self, folder: str, after: str = "") -> Iterator[Listed]:
        """Yields the folder's records whose names follow `after`, in order."""


class DirectoryRecords(Records):
    """Records in a directory. One appears by a rename, so readers need no lock."""

    def __init__(self, home: Path, scratch: Scratch) -> None:
        self._home = home
        self._scratch = scratch

    def read(self, key: str) -> bytes | None:
        with reporting(), suppress(FileNotFoundError):
            return (self._home / key).read_bytes()
        return None

    def write(self, key: str, content: bytes) -> None:
        with self._scratch.directory() as scratch:
            (scratch / "record").write_bytes(content)
            (scratch / "record").replace(self._folder_of(key) / Path(key).name)

    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        with self._scratch.directory() as scratch:
            (draft := scratch / "record").write_bytes(content)
            flush(draft)
            with locked_everywhere(folder := self._folder_of(key), folder.with_suffix(".lock")):
                if self.read(key) != expected:
                    return False
                draft.replace(self._home / key)
            flush(folder)
        return True

    def delete(self, key: str) -> None:
        folder = (self._home / key).parent
        with reporting(), suppress(FileNotFoundError), locked_everywhere(folder, folder.with_suffix(".lock")):
            (self._home / key).unlink()

    def list(self, folder: str, after: str = "") -> Iterator[Listed]:
        with reporting():
            for name in sorted(path.name for path in (self._home / folder).glob("*") if path.name > after):
                with suppress(FileNotFoundError):
                    facts = (self._home / folder / name).stat()
                    yield Listed(name, facts.st_size, facts.st_mtime)

    def _folder_of(self, key: str) -> Path:
        (folder := (self._home / key).parent).mkdir(exist_ok=True)
        return folder


class S3Records(Records):
    """Records in a bucket, which are swapped by conditional writes."""

    def __init__(self, bucket: "Bucket", tenant: str) -> None:
        self._bucket = bucket
        self._home = f"{tenant}/"

    def read(self, key: str) -> bytes | None:
        return found.content if (found := self._bucket.get(self._home + key)) else None

    def write(self, key: str, content: bytes) -> None:
        self._bucket.put(self._home + key, content)

    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        found = None if expected is None else self._bucket.get(self._home + key)
        if (found.content if found else None) != expected:
            return False
        conditions = {"IfMatch": found.etag} if found else {"IfNoneMatch": "*"}
        # A write that boto3 had to repeat may have conflicted with its own first try.
        return self._bucket.put(self._home + key, content, **conditions) or self.read(key) == content

    def delete(self, key: str) -> None:
        self._bucket.delete(self._home + key)

    def list(self, folder: str, after: str = "") -> Iterator[Listed]:
        return (Listed(e.key, e.size, e.written_at) for e in self._bucket.list_folder(self._home + folder, after))
