"""Writing results, so that success means that they arrived and failure leaves files as they were."""

import errno
import io
import os
import secrets
import select
import shutil
import stat
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from proofmill._core import system
from proofmill._errors import InvalidInput
from proofmill.formats.files import descriptor_of

Content = bytes | memoryview


def write_files(outputs: Sequence[tuple[Path, Content]]) -> None:
    """Writes each content to its path. No file is replaced until every stream and every replacement is written.

    A stream is a pipe, a device or an open descriptor. A replaced file keeps its mode, its owner and its links.
    """
    files = [(path, content) for path, content in outputs if not is_stream(path)]
    streams = [(path, content) for path, content in outputs if is_stream(path)]
    with ExitStack() as cleanup:
        drafts = [cleanup.enter_context(_draft(path, content)) for path, content in files]
        for path, content in streams:
            with writing_to(path), _open_stream(path) as stream:
                write_all(stream.fileno(), content)
        for (path, content), draft in zip(files, drafts, strict=True):
            with writing_to(path):
                if draft is None or not _renamed(draft, path.resolve()):
                    _overwrite(path, content)


def require_writable(path: Path) -> None:
    """Finds what it can of the reasons why `write_files` would fail, before the work that makes the content."""
    with writing_to(path):
        if (descriptor := descriptor_of(path)) is not None:
            if system.is_read_only(descriptor):
                raise _os_error(errno.EBADF)
        elif path.is_dir():
            raise _os_error(errno.EISDIR)
        elif not is_stream(path):  # opening a named pipe would wait for its reader, and closing it would end that
            with _draft(path, b"") as draft:
                if draft is None:
                    os.close(os.open(path, os.O_WRONLY))


@contextmanager
def ending_pipes(*outputs: Path) -> Iterator[None]:
    """If the block fails, gives an end of file to whoever waits to read one of these outputs from a named pipe."""
    try:
        yield
    except BaseException:
        for path in outputs:
            with suppress(OSError):  # no one waits
                if path.is_fifo():
                    system.end_pipe(path)
        raise


def require_distinct(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Refuses an output that is an input or another output, by whatever path. Outputs may share a descriptor."""
    taken = {_identity(path): path for path in inputs}
    for path in outputs:
        if (identity := _identity(path)) is not None and (other := taken.get(identity)):
            descriptor = descriptor_of(path)
            if other in inputs or descriptor is None or descriptor != descriptor_of(other):
                alias = "" if other == path else f", also as {other}"
                raise InvalidInput(f"{path} is named twice{alias}, and would be overwritten", "UNWRITABLE_FILE")
        taken[identity] = path


def is_stream(path: Path) -> bool:
    """Tells whether output to `path` is passed on in order, rather than taking the place of a file."""
    with writing_to(path):
        is_descriptor = descriptor_of(path) is not None or path.parent.match("/proc/*/fd")  # ours or another's
        return is_descriptor or (path.exists() and not path.is_file())


def write_all(descriptor: int, content: Content) -> None:
    """Writes every byte, and waits for room if the descriptor is non-blocking, as an inherited one may be."""
    rest = memoryview(content)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


@contextmanager
def writing_to(name: Path | str) -> Iterator[None]:
    """Turns the system's errors into one that names the output."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot write {name}: {error.strerror}", "UNWRITABLE_FILE") from None


def _open_stream(path: Path) -> io.FileIO:
    """Opens a stream for writing.

    Opening /dev/stdout anew would lose its position and its appending, so the descriptor itself is used.
    """
    descriptor = descriptor_of(path)
    return io.FileIO(os.open(path, os.O_WRONLY | os.O_APPEND) if descriptor is None else os.dup(descriptor), "w")


@contextmanager
def _draft(path: Path, content: Content) -> Iterator[Path | None]:
    """Writes a hidden file that can be renamed over `path`. It gives None where no new file could stand for the old."""
    draft = Path(os.path.realpath(path)).with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with writing_to(path):
            if file := _create_like(draft, path):
                with file:
                    write_all(file.fileno(), content)
                    if content:
                        os.fsync(file.fileno())  # some file systems report a full disk only now
        yield draft if file else None
    finally:
        with suppress(OSError):
            draft.unlink()


def _create_like(draft: Path, original: Path) -> io.FileIO | None:
    try:
        status = original.stat()
    except FileNotFoundError:
        return io.FileIO(draft, "x")
    if status.st_nlink > 1:
        return None
    try:
        # It is private at first, since whoever opened it now could read it later.
        draft.touch(0o600, exist_ok=False)
        system.copy_owner(status, draft)
        with ExitStack() as on_failure:
            file = on_failure.enter_context(io.FileIO(draft, "w"))
            shutil.copystat(original, draft)
            on_failure.pop_all()
    except OSError:  # the directory is not ours to write, or the owner not ours to give
        return None
    return file


def _renamed(draft: Path, target: Path) -> bool:
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # which is a file that is mounted on its own, as into a container
            raise
        return False
    return True


def _overwrite(path: Path, content: Content) -> None:
    """Writes into the existing file. It grows first, so that a full disk fails before the old bytes are touched."""
    with io.FileIO(os.open(path, os.O_WRONLY), "w") as file:
        old_size = file.seek(0, os.SEEK_END)
        try:
            write_all(file.fileno(), content[old_size:])
            os.fsync(file.fileno())
        except OSError:
            file.truncate(old_size)
            raise
        file.seek(0)
        write_all(file.fileno(), content[:old_size])
        file.truncate(len(content))
        os.fsync(file.fileno())


def _identity(path: Path) -> Hashable:
    """Returns what all paths to one file have in common, or None for a terminal or the like, which may serve twice."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    if stat.S_ISREG(status.st_mode) or (stat.S_ISFIFO(status.st_mode) and descriptor_of(path) is None):
        return status.st_dev, status.st_ino
    return None


def _os_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
