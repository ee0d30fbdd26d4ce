"""The shared memory in which the processes of one service count what they hold, so that its limits bind them all."""

import marshal
import mmap
import os
import struct
import threading
import zlib
from collections.abc import Hashable
from typing import Any

from proofmill_server.core.shares import Holdings
from proofmill_server.process.systems import system

_ROW_BYTES = 4 << 20  # of which only the pages in use take memory
_HEAD = struct.Struct("<II")
"""The length of a row's content, and its CRC-32."""
_READ_ATTEMPTS = 4


class Board:
    """A table with a row for each process, which posts values under topics there and reads those of the others.

    No process ever waits for another, so one that dies or is suspended holds nobody up. A reader tells a half-written
    row by its checksum. Without a memory file, the board is that of a process that is alone.
    """

    def __init__(self, descriptor: int = -1, row: int = 0) -> None:
        self.descriptor = descriptor
        self._memory = mmap.mmap(descriptor, 0) if self.is_shared else bytearray()
        self._start = row * _ROW_BYTES
        self._own: dict[Hashable, Any] = {}
        self._seen: dict[int, tuple[tuple[int, ...], dict[Hashable, Any]]] = {
            start: ((0, 0), {}) for start in range(0, len(self._memory), _ROW_BYTES) if start != self._start
        }
        self._lock = threading.Lock()

    @classmethod
    def create(cls, children: int) -> "Board":
        """Makes a board whose first rows are for so many child processes, and whose last is this process's."""
        os.ftruncate(descriptor := system.unnamed_memory(b"proofmill-board"), (children + 1) * _ROW_BYTES)
        return cls(descriptor, children)

    @property
    def is_shared(self) -> bool:
        return self.descriptor >= 0

    def post(self, topic: Hashable, value: object) -> None:
        """Replaces this process's value of a topic. It must be of built-in types, and an empty one withdraws it."""
        if not self._seen:
            return
        with self._lock:
            if value:
                self._own[topic] = value
            elif self._own.pop(topic, None) is None:
                return
            content = marshal.dumps(self._own)
            row = _HEAD.pack(len(content), zlib.crc32(content)) + content
            self._memory[self._start : self._start + len(row)] = row

    def read(self, topic: Hashable) -> list[Any]:
        """Returns the value of each other process that has posted one."""
        values = []
        for start, (known, posted) in self._seen.items():
            if _HEAD.unpack_from(self._memory, start) != known:
                posted = self._reread(start)
            if topic in posted:
                values.append(posted[topic])
        return values

    def holdings(self, topic: Hashable) -> Holdings:
        """Returns a count of what each tenant holds in all the processes."""
        return _SharedHoldings(self, topic) if self.is_shared else Holdings()

    def clear(self, row: int) -> None:
        """Withdraws all that a process posted before it ended."""
        _HEAD.pack_into(self._memory, row * _ROW_BYTES, 0, 0)

    def _reread(self, start: int) -> dict[Hashable, Any]:
        """Returns a row's topics, or what they last were if it stays half-written."""
        for _ in range(_READ_ATTEMPTS):
            length, checksum = head = _HEAD.unpack_from(self._memory, start)
            if zlib.crc32(content := self._memory[start + _HEAD.size : start + _HEAD.size + length]) == checksum:
                self._seen[start] = head, marshal.loads(content) if content else {}
                break
        return self._seen[start][1]


class _SharedHoldings(Holdings):
    """Holdings that include those of the other processes.

    Add first and check afterwards: then of two processes that take the last place at once, one sees the other.
    """

    def __init__(self, board: Board, topic: Hashable) -> None:
        super().__init__()
        self._board = board
        self._topic = topic

    @property
    def total(self) -> int:
        total: int = self.own_total + sum([sum(held.values()) for held in self._board.read(self._topic)])
        return total

    def __getitem__(self, tenant: str) -> int:
        total: int = super().__getitem__(tenant) + sum([held.get(tenant, 0) for held in self._board.read(self._topic)])
        return total

    def add(self, tenant: str, amount: int = 1) -> None:
        if amount:
            super().add(tenant, amount)
            self._board.post(self._topic, self._held.copy())
