"""What a service asks of Linux beyond POSIX."""

import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import sys
import termios
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

assert sys.platform == "linux"

SHARES_PORTS = True
"""Whether the kernel deals a port's connections among the processes that listen on it."""
MOVES_THREADS = True
"""Whether `set_cores` has any effect."""
MAX_SOCKET_PATH_BYTES = 107
MAX_DESCRIPTORS = sys.maxsize
"""The limit on a process's open files, if its hard limit is no lower."""
DESCRIPTORS = Path("/proc/self/fd")
HUNG_UP = select.POLLRDHUP
"""The event of `poll` for a peer that will send no more."""

# A Python that was built for an old C library, as conda's are, has neither `os.memfd_create` nor the seals'
# names, even where the system has both. So these are the kernel's own numbers.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS = 1033
_F_SEAL_SEAL, _F_SEAL_SHRINK, _F_SEAL_GROW = 1, 2, 4
_PR_SET_PDEATHSIG = 1
_TCP_INFO = struct.Struct("120xQQ")  # tcpi_bytes_acked and tcpi_bytes_received

_libc = ctypes.CDLL(None, use_errno=True)


def own_cores() -> set[int]:
    return os.sched_getaffinity(0)


def cores_of_threads() -> dict[int, set[int]]:
    """Returns the cores that each thread of this process may run on."""
    found = {}
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # it has ended
            found[int(task.name)] = os.sched_getaffinity(int(task.name))
    return found


def set_cores(thread: int, cores: Iterable[int]) -> None:
    """Moves a thread, or with 0 this one. It stays if the process has lost the cores, as when its cpuset changes."""
    with suppress(OSError):
        os.sched_setaffinity(thread, cores)


def signal_when_orphaned(number: signal.Signals) -> None:
    """Has the kernel send this process a signal once the thread that started it has ended."""
    _libc.prctl(_PR_SET_PDEATHSIG, number)


def die_first() -> None:
    """Makes this process the first that the kernel ends when memory runs out."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def unnamed_file(label: bytes) -> int:
    """Returns the descriptor of a new, empty file that goes when it is closed. The label only shows in /proc."""
    descriptor: int = _libc.memfd_create(label, _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if descriptor < 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
    return descriptor


unnamed_memory = unnamed_file
"""The same for a file that is on no disk, and that is only sized once and then mapped."""


def fix_size(descriptor: int, nbytes: int) -> None:
    """Gives unnamed memory all its pages, which no process that has it can then take away."""
    os.posix_fallocate(descriptor, 0, nbytes)
    fcntl.fcntl(descriptor, _F_ADD_SEALS, _F_SEAL_SHRINK | _F_SEAL_GROW | _F_SEAL_SEAL)


def bind_out_of_sight(unix: socket.socket) -> None:
    unix.bind("")  # the kernel picks a name outside the file system


def is_listening(each: socket.socket) -> bool:
    return bool(each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN))


def has_unsent_bytes(connection: socket.socket) -> bool:
    return any(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))


def bytes_carried(connection: socket.socket) -> int:
    """Returns how many bytes a TCP connection has carried, in both directions."""
    return sum(_TCP_INFO.unpack(connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)))


class HangUpPoller:
    """A set of sockets, on which one thread waits for a peer to hang up."""

    def __init__(self) -> None:
        self._epoll = select.epoll()

    def add(self, descriptor: int) -> None:
        self._epoll.register(descriptor, select.EPOLLRDHUP | select.EPOLLONESHOT)

    def remove(self, descriptor: int) -> None:
        self._epoll.unregister(descriptor)

    def wait(self) -> Collection[int]:
        """Returns some descriptors whose peers may have hung up."""
        return [descriptor for descriptor, _ in self._epoll.poll()]
