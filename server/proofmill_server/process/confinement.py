"""Keeps the threads that serve many small calls on one core.

They only take turns at the GIL, so more cores give them nothing. But each turn on another core waits for that to wake,
and finds the interpreter's memory in the last one's cache. On one core they serve twice as many calls.
"""

import random
import socket
import threading
import time
from contextlib import suppress

from proofmill_server.process.systems import system

_LEAST_CORES = 4
_LASTS_SECONDS = 0.2
_CLAIM_PREFIX = "\0proofmill-core-"


class Confinement:
    """One core, to which a thread confines itself for a moment. Whatever runs for longer is given all cores again."""

    def __init__(self) -> None:
        self._cores = system.own_cores()
        self._claim = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        is_useful = system.MOVES_THREADS and len(self._cores) >= _LEAST_CORES
        self._core = _unclaimed(self._cores, self._claim) if is_useful else None
        self._confined: dict[int, float] = {}
        """When each confined thread last asked to be."""
        self._is_tidy = True

    def confine(self) -> None:
        if self._core is not None:
            if (thread := threading.get_native_id()) not in self._confined:
                system.set_cores(thread, {self._core})
            self._confined[thread] = time.monotonic()
            self._is_tidy = False

    def release(self) -> None:
        if self._confined and self._confined.pop(thread := threading.get_native_id(), 0):
            system.set_cores(thread, self._cores)

    def tidy(self) -> None:
        """Releases the threads that have not asked lately, and those that only inherited the core from another."""
        if self._is_tidy and not self._confined:
            return
        self._is_tidy = not self._confined  # or a thread may yet inherit the core after this look
        oldest = time.monotonic() - _LASTS_SECONDS
        for thread in [thread for thread, since in list(self._confined.items()) if since < oldest]:
            self._confined.pop(thread, None)
        for thread, cores in system.cores_of_threads().items():
            if thread not in self._confined and cores == {self._core}:
                system.set_cores(thread, self._cores)

    def close(self) -> None:
        self._claim.close()


def adopt(cores: set[int]) -> None:
    """Gives this thread the cores of another, for which it works."""
    if system.own_cores() != cores:
        system.set_cores(0, cores)


def _unclaimed(cores: set[int], claim: socket.socket) -> int | None:
    """Claims a core by a socket's name, so that workers on one host get different ones.

    Those in other containers have other names, so the choice is also random.
    """
    for core in random.sample(sorted(cores), len(cores)):
        with suppress(OSError):
            claim.bind(f"{_CLAIM_PREFIX}{core}")
            return core
    return None
