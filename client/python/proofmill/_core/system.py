"""The calls that not every system has. The rest of the client runs on Linux, macOS and Windows alike."""

import errno
import mmap
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HAS_SHARED_MEMORY = sys.platform == "linux"
"""Whether arrays can be shared with a service on this host. Where they cannot, their bytes go by TCP."""

# Windows refuses this flag on a socket that has a timeout.
WAIT_FOR_ALL = 0 if sys.platform == "win32" else socket.MSG_WAITALL


def receive_memory(address: str, ticket: bytes, nbytes: int, timeout: float | None) -> tuple[socket.socket, mmap.mmap]:
    """Trades a ticket at a Unix socket for a file, and returns the non-blocking connection and the file's mapping."""
    if sys.platform == "linux":
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(address)
            connection.sendall(ticket)
            _, (descriptor,), _, _ = socket.recv_fds(connection, 1, 1)
            connection.setblocking(False)
            try:
                return connection, mmap.mmap(descriptor, nbytes, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE)
            finally:
                os.close(descriptor)
        except BaseException:
            connection.close()
            raise
    raise OSError(errno.ENOSYS, "only Linux has shared memory")


@contextmanager
def piped(content: bytes) -> Iterator[str]:
    """Yields a path from which the content can be read once, though it is on no disk. Windows has no such path."""
    if sys.platform == "win32":
        raise OSError(errno.ENOSYS, "a pipe has no path")
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"):
        os.set_blocking(writing, False)  # what outgrows a pipe must fail, not hang
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(content)
        yield f"/dev/fd/{reading}"


def is_read_only(descriptor: int) -> bool:
    """Returns whether a descriptor is known to refuse writes."""
    if sys.platform == "win32":
        return False
    import fcntl

    return fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY


def end_pipe(path: Path) -> None:
    """Gives an end of file to whoever waits to read a named pipe, or raises an OSError if no one does."""
    if sys.platform != "win32":
        os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))


def copy_owner(status: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        os.chown(path, status.st_uid, status.st_gid)
