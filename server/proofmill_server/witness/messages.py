"""The messages between a worker and a witness process: a JSON head, a payload, and perhaps a file descriptor."""

import json
import math
import socket
import struct
import time
from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

VALUE_BYTES = 32
MAX_SIGNALS = 1 << 26

_LENGTHS = struct.Struct("<IQ")
_MOST_HEAD_BYTES = 1 << 16
# The kernel lets a wait overrun by up to an eighth, so a long one is made of many.
_LONGEST_WAIT_SECONDS = 0.25
_TIMEVAL = struct.Struct("ll")


class ProcessSettings(NamedTuple):
    """What a witness process is told as it starts."""

    memory_limit: int
    kernel_cache: str
    cores: list[int]
    """The worker's cores. The thread that starts the process may be confined to one of them."""


class Facts(NamedTuple):
    """What compiling a circuit finds out about it."""

    modulus: int
    signal_count: int
    input_count: int
    memory_bytes: int
    """The memory with which a run starts."""


class Channel:
    """One end of the socket. It raises `TimeoutError` past its `deadline`, and `EOFError` if the other end closes.

    Each system call costs a busy worker a turn at the GIL, so a message takes one to send and two to receive. For that
    the kernel keeps the time: Python's own timeouts would poll, and then take a witness in many pieces.
    """

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.deadline = math.inf

    def send(self, head: dict[str, Any], payload: bytes | memoryview = b"", descriptor: int | None = None) -> None:
        text = json.dumps(head).encode()
        left = [memoryview(_LENGTHS.pack(len(text), len(payload)) + text), memoryview(payload)]
        rights = [] if descriptor is None else [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [descriptor]))]
        while left:
            self._set_timeout(socket.SO_SNDTIMEO)
            with suppress(BlockingIOError):
                left, rights = _after(left, self.socket.sendmsg(left, rights)), []

    def receive(self) -> tuple[dict[str, Any], bytearray, list[int]]:
        """Returns the next head, its payload and any descriptor."""
        text, nbytes, descriptors = self._begin()
        self._fill([memoryview(text), memoryview(payload := bytearray(nbytes))])
        return json.loads(text), payload, descriptors

    def receive_into(self, target: memoryview) -> tuple[dict[str, Any], int]:
        """Returns the next head and the size of its payload, which must be empty or fill `target` exactly."""
        text, nbytes, _ = self._begin()
        if nbytes not in (0, target.nbytes):
            raise EOFError
        self._fill([memoryview(text), target[:nbytes]])
        return json.loads(text), nbytes

    def _begin(self) -> tuple[bytearray, int, list[int]]:
        """Waits for a message, and returns room for its head, the size of its payload and any descriptor."""
        while True:
            self._set_timeout(socket.SO_RCVTIMEO)
            with suppress(BlockingIOError):
                lengths, descriptors, _, _ = socket.recv_fds(self.socket, _LENGTHS.size, 1)
                if len(lengths) < _LENGTHS.size or (sizes := _LENGTHS.unpack(lengths))[0] > _MOST_HEAD_BYTES:
                    raise EOFError
                return bytearray(sizes[0]), sizes[1], descriptors

    def _fill(self, pieces: Sequence[memoryview]) -> None:
        left = _after(pieces, 0)
        while left:
            self._set_timeout(socket.SO_RCVTIMEO)
            with suppress(BlockingIOError):
                if not (received := self.socket.recvmsg_into(left, 0, socket.MSG_WAITALL)[0]):
                    raise EOFError
                left = _after(left, received)

    def _set_timeout(self, option: int) -> None:
        if self.deadline < math.inf:
            if (remaining := self.deadline - time.monotonic()) <= 0:
                raise TimeoutError
            microseconds = math.ceil(1e6 * min(remaining, _LONGEST_WAIT_SECONDS))
            self.socket.setsockopt(socket.SOL_SOCKET, option, _TIMEVAL.pack(*divmod(microseconds, 10**6)))


def _after(pieces: Sequence[memoryview], nbytes: int) -> list[memoryview]:
    """Returns what is left of some pieces after their first bytes."""
    left = []
    for piece in pieces:
        if piece.nbytes > nbytes:
            left.append(piece[nbytes:])
        nbytes = max(0, nbytes - piece.nbytes)
    return left
