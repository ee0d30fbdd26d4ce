"""How macOS does what linux.py asks of Linux, where it can. That module says what each name means."""

import ctypes
import errno
import os
import secrets
import select
import shutil
import signal
import socket
import struct
import tempfile
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from proofmill.wire.scratch import scratch_directory

SHARES_PORTS = False
MOVES_THREADS = False
MAX_SOCKET_PATH_BYTES = 103
MAX_DESCRIPTORS = 10240  # OPEN_MAX. The hard limit says that there is none, but cannot be taken at its word.
DESCRIPTORS = Path("/dev/fd")
HUNG_UP = select.POLLHUP

_SO_NWRITE = 0x1024
_TCP_CONNECTION_INFO = 0x106
_CONNECTION_INFO = struct.Struct("64xQ16xQ")  # tcpi_txbytes and tcpi_rxbytes
_POLL_SECONDS = 0.05

_libc = ctypes.CDLL(None, use_errno=True)
_libc.shm_open.argtypes = ctypes.c_char_p, ctypes.c_int  # the mode is variadic, which arm64 passes differently


def own_cores() -> set[int]:
    return set(range(os.cpu_count() or 1))


def cores_of_threads() -> dict[int, set[int]]:
    return {}


def set_cores(thread: int, cores: Iterable[int]) -> None:
    """Does nothing, since macOS places threads itself."""


def signal_when_orphaned(number: signal.Signals) -> None:
    """Does nothing. A process that runs sees its control socket close, and one that is suspended stays."""


def die_first() -> None:
    """Does nothing, since macOS makes its own choice."""


def unnamed_file(label: bytes) -> int:
    with tempfile.TemporaryFile(prefix=label) as file:
        return os.dup(file.fileno())


def unnamed_memory(label: bytes) -> int:
    name = b"/proofmill-" + secrets.token_hex(10).encode()  # of at most 31 bytes
    descriptor: int = _libc.shm_open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    if descriptor < 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
    _libc.shm_unlink(name)
    return descriptor


def fix_size(descriptor: int, nbytes: int) -> None:
    raise OSError(errno.ENOSYS, "only Linux shares memory with clients")


def bind_out_of_sight(unix: socket.socket) -> None:
    directory = scratch_directory(MAX_SOCKET_PATH_BYTES - len("/idle"))
    try:
        unix.bind(str(directory / "idle"))
    finally:
        shutil.rmtree(directory)


def is_listening(each: socket.socket) -> bool:
    """Returns whether a socket has never had a peer, since macOS does not answer SO_ACCEPTCONN."""
    try:
        each.getpeername()
    except OSError as error:
        return error.errno == errno.ENOTCONN
    return False


def has_unsent_bytes(connection: socket.socket) -> bool:
    return connection.getsockopt(socket.SOL_SOCKET, _SO_NWRITE) > 0


def bytes_carried(connection: socket.socket) -> int:
    info = connection.getsockopt(socket.IPPROTO_TCP, _TCP_CONNECTION_INFO, _CONNECTION_INFO.size)
    return sum(_CONNECTION_INFO.unpack(info))


class HangUpPoller:
    """A set of sockets that are all looked at now and then. A kqueue would wake for each message on them too."""

    def __init__(self) -> None:
        self._descriptors: set[int] = set()

    def add(self, descriptor: int) -> None:
        self._descriptors.add(descriptor)

    def remove(self, descriptor: int) -> None:
        self._descriptors.remove(descriptor)

    def wait(self) -> Collection[int]:
        time.sleep(_POLL_SECONDS)
        return self._descriptors.copy()
