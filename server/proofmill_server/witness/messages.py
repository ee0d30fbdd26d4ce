"""The messages between a worker and a witness process: a JSON head, a payload, and perhaps a file descriptor."""

import json
import math
import socket
import struct
import time
from typing import Any, NamedTuple

VALUE_BYTES = 32
MAX_SIGNALS = 1 << 26

_LENGTHS = struct.Struct("<IQ")
_MOST_HEAD_BYTES = 1 << 16
_LONGEST_WAIT_SECONDS = 1e6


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
    """One end of the socket. It raises `TimeoutError` past its `deadline`, and `EOFError` if the other end closes."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.deadline = math.inf

    def send(self, head: dict[str, Any], payload: bytes | memoryview = b"", descriptor: int | None = None) -> None:
        text, attached = json.dumps(head).encode(), [] if descriptor is None else [descriptor]
        self._set_timeout()
        socket.send_fds(self.socket, [_LENGTHS.pack(len(text), len(payload)), text], attached)
        if payload:
            self.socket.sendall(payload)

    def receive(self) -> tuple[dict[str, Any], int, list[int]]:
        """Returns the next head, the size of the payload that `read_into` must then take, and any descriptor."""
        self._set_timeout()
        lengths, descriptors, _, _ = socket.recv_fds(self.socket, _LENGTHS.size, 1)
        if len(lengths) < _LENGTHS.size or (sizes := _LENGTHS.unpack(lengths))[0] > _MOST_HEAD_BYTES:
            raise EOFError
        self.read_into(memoryview(text := bytearray(sizes[0])))
        return json.loads(text), sizes[1], descriptors

    def read_into(self, target: memoryview) -> None:
        while target:
            self._set_timeout()
            if not (received := self.socket.recv_into(target, 0, socket.MSG_WAITALL)):
                raise EOFError
            target = target[received:]

    def _set_timeout(self) -> None:
        if self.deadline < math.inf:
            if (remaining := self.deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self.socket.settimeout(min(remaining, _LONGEST_WAIT_SECONDS))
