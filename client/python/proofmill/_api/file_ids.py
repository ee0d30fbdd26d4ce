"""A cache of the artifact ids of large files, which all of a user's processes share, so that each is hashed once."""

import hashlib
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from proofmill._errors import InvalidInput
from proofmill.formats.outputs import write_files

# A file's times tick coarsely, so a change this soon after the last might not show in them.
_SETTLING_NS = 50_000_000
_SECOND_NS = 10**9
_MOST_ENTRY_BYTES = 256


class FileId:
    """The cache's entry for one file. It holds while the file's inode, size and times are the same.

    Make it before the file is opened. The cache is only a speed-up, so it may be unwritable, damaged or missing.
    """

    def __init__(self, path: Path, kind: str = "") -> None:
        """An id holds only for the `kind` of artifact as which the file was checked."""
        self._path = path
        self._kind = kind
        self._seen_at = time.time_ns()
        self._fingerprint = _fingerprint(path)

    def recall(self) -> str | None:
        """Returns the id that was remembered for the file as it is now, if any."""
        if self._fingerprint is None or (entry := self._entry()) is None:
            return None
        with suppress(OSError, ValueError), entry.open() as file:
            text = file.read(_MOST_ENTRY_BYTES)
            if text == self._sealed(file_id := text.partition(" ")[0]):
                return file_id
        return None

    def remember(self, file_id: str) -> None:
        """Records the id of what was read, unless the file has changed since, or could have without showing it."""
        if self._fingerprint is None or _fingerprint(self._path) != self._fingerprint:
            return
        changed_at = self._fingerprint[-1]
        # Some file systems keep only whole seconds, and FAT only even ones.
        tick = 0 if changed_at % _SECOND_NS else 2 * _SECOND_NS
        if self._seen_at - changed_at > tick + _SETTLING_NS and (entry := self._entry()):
            with suppress(OSError, InvalidInput):
                entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_files([(entry, self._sealed(file_id).encode())])

    def _sealed(self, file_id: str) -> str:
        """Returns the entry's text, whose checksum fails for a changed file and for a damaged id alike."""
        checksum = hashlib.sha256(f"{self._kind} {self._fingerprint} {file_id}".encode())
        return f"{file_id} {checksum.hexdigest()}"

    def _entry(self) -> Path | None:
        try:
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        except RuntimeError:  # a user without a home, such as an arbitrary uid in a container
            return None
        return cache / "proofmill" / "file-ids" / hashlib.sha256(bytes(self._path.resolve())).hexdigest()


def _fingerprint(path: Path) -> tuple[int, ...] | None:
    """Returns what changes with a plain file's content. It ends with the one time that no program can set."""
    try:
        status = path.stat()
    except OSError:
        return None
    times = status.st_mtime_ns, status.st_ctime_ns
    return (status.st_dev, status.st_ino, status.st_size, *times) if stat.S_ISREG(status.st_mode) else None
