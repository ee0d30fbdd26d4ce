"""With this folder on PYTHONPATH, a process on Linux takes its paths for macOS, and lacks the calls that macOS lacks.

That runs our code for macOS. It cannot show how macOS answers it.
"""

import errno
import mmap
import os
import select
import socket
import sys
from types import SimpleNamespace

from proofmill._core import system as client
from proofmill_server.process import systems
from proofmill_server.process.systems import darwin

_socketpair = socket.socketpair


def socketpair(family=socket.AF_UNIX, type=socket.SOCK_STREAM, proto=0):
    if type == socket.SOCK_SEQPACKET:
        raise OSError(errno.EPROTONOSUPPORT, os.strerror(errno.EPROTONOSUPPORT))
    return _socketpair(family, type, proto)


systems.system, socket.socketpair = darwin, socketpair
client.sys, client.HAS_SHARED_MEMORY = SimpleNamespace(platform="darwin"), False
del sys.modules["proofmill_server.process.systems.linux"], systems.linux
for module, names in {
    os: ["sched_getaffinity", "sched_setaffinity", "memfd_create", "posix_fallocate", "eventfd", "pidfd_open", "pipe2"],
    select: ["POLLRDHUP", "EPOLLRDHUP"],
    socket: ["SOCK_NONBLOCK", "MSG_CMSG_CLOEXEC", "TCP_INFO", "TCP_KEEPIDLE", "TCP_USER_TIMEOUT", "SO_PEERCRED"],
    mmap: ["MAP_POPULATE", "MADV_HUGEPAGE"],
}.items():
    for name in names:
        vars(module).pop(name, None)
