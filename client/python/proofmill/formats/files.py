"""Reading files, which may be pipes, devices or open descriptors such as /dev/stdin."""

import gzip
import io
import mmap
import os
import re
import select
import stat
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from proofmill._core.arguments import file_path
from proofmill._errors import InvalidInput
from proofmill.formats.identify import Kind, identify, malformed


class OpenFile(NamedTuple):
    """A file that has been read. It can be passed on in place of its path, which a pipe could not."""

    content: memoryview
    name: str
    """What errors call it."""


FileLike = str | os.PathLike[str] | bytes | bytearray | memoryview | OpenFile
"""A path, or a file's content."""

MAX_BUFFERED_BYTES = 16 << 30
"""The most that is read from a pipe or unpacked from gzip. Both are held in memory, whereas a plain file is mapped."""

_STEP = 1 << 20
_MAX_LINKS = 40


def open_file(source: FileLike, label: str, limit: int = MAX_BUFFERED_BYTES) -> OpenFile:
    """Reads a file, and unpacks it if it is gzipped. `label` is the name of one that has no path."""
    content, name = read_file(source, label, limit)
    if identify(content) is not Kind.GZIP:
        return OpenFile(content, name)
    try:
        with gzip.open(io.BytesIO(content)) as packed:
            return _buffered(packed.read, name, limit)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise malformed(name, f"it is compressed with gzip, and is truncated or damaged: {error}") from None


def read_file(source: FileLike, label: str, limit: int = MAX_BUFFERED_BYTES) -> OpenFile:
    """Reads a file's bytes as they are. A pipe gives them only once."""
    if isinstance(source, OpenFile):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return OpenFile(memoryview(source).cast("B"), label)
    path = file_path(source, label, "a path, or a file's bytes")
    name = os.fsencode(source).decode(errors="backslashreplace")
    try:
        # /dev/stdin cannot be opened anew if it is a socket, as under Node.js, or another user's pipe.
        inherited = None if path.is_file() else descriptor_of(path)
        with io.FileIO(path if inherited is None else os.dup(inherited)) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode) and status.st_size:
                return OpenFile(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)), name)
            return _buffered(partial(_read_waiting, file), name, limit)
    except OSError as error:
        raise InvalidInput(f"cannot read {name}: {error.strerror}", "UNREADABLE_FILE") from None


def descriptor_of(path: Path) -> int | None:
    """Returns the descriptor of this process that a path such as /dev/stdout or /dev/fd/3 leads to, if any."""
    for _ in range(_MAX_LINKS):
        if re.fullmatch("[0-9]{1,9}", path.name) and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not os.path.islink(path):  # noqa: PTH114, since Path.is_symlink raises if it may not look
            break
        path = path.parent / path.readlink()
    return None


def _read_waiting(file: io.FileIO, nbytes: int) -> bytes:
    """Reads up to `nbytes`, and waits for some if the descriptor is non-blocking, as an inherited one may be."""
    while (data := file.read(nbytes)) is None:
        select.select([file], [], [])
    return data


def _buffered(read: Callable[[int], bytes], name: str, limit: int) -> OpenFile:
    content = bytearray()
    while data := read(_STEP):
        content += data
        if len(content) > limit:
            message = f"{name} gives more than the {limit:,} bytes that are read from a pipe or unpacked from gzip"
            raise InvalidInput(message, "LIMIT_EXCEEDED")
    return OpenFile(memoryview(content).toreadonly(), name)
