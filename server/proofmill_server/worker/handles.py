"""Vectors, buffers and trees, under their handles and leases."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.duration_pb2 import Duration

from proofmill import InvalidInput, ResourceExhausted
from proofmill_kernels.ops.stark import Tree
from proofmill_kernels.ops.vectors import Vector
from proofmill_server.handles import lost, new_handle, unusable, worker_of
from proofmill_server.worker.buffers import HostBuffer

Held = Vector | HostBuffer | Tree
H = TypeVar("H", Vector, HostBuffer, Tree)

DEFAULT_LEASE_SECONDS = 600
MAX_LEASE_SECONDS = 24 * 3600
MAX_HANDLES = 65536

_NOUNS = {Vector: "vector", HostBuffer: "buffer", Tree: "tree"}


def lease_seconds(lease: Duration) -> float | None:
    """None where the request leaves it open."""
    seconds = lease.seconds + lease.nanos / 1e9
    if not 0 <= seconds <= MAX_LEASE_SECONDS:
        raise InvalidInput(f"a lease lasts up to {MAX_LEASE_SECONDS:,} s, not {seconds:,.0f}", "LIMIT_EXCEEDED")
    return seconds or None


@dataclass
class _Entry:
    tenant: str
    value: Held
    lease: float
    single_use: bool
    users: int = 0
    renewed: float = field(default_factory=time.monotonic)

    def has_expired(self, stall_seconds: float) -> bool:
        """A client that vanishes while it writes may never send the operation that would release its buffer."""
        is_unfinished = self.single_use and isinstance(self.value, HostBuffer) and not self.value.is_full
        lease = min(self.lease, stall_seconds) if is_unfinished else self.lease
        return not self.users and time.monotonic() - self.renewed > lease


class Handles:
    def __init__(self, worker_id: str, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._worker_id = worker_id
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()

    def add(self, tenant: str, value: Held, lease: float | None = None, *, single_use: bool = False) -> str:
        """Takes a hold of its own on the value's memory."""
        handle = new_handle(self._worker_id)
        with self._lock:
            if len(self._entries) >= MAX_HANDLES:
                raise ResourceExhausted(
                    f"the worker holds {MAX_HANDLES:,} vectors and buffers, the limit; release some", "TOO_MANY_HANDLES"
                )
            value.allocation.retain()
            self._entries[handle] = _Entry(tenant, value, lease or DEFAULT_LEASE_SECONDS, single_use)
        return handle

    @contextmanager
    def use(self, tenant: str, handle: str, kind: type[H]) -> Iterator[H]:
        """The value stays valid to the end, even if it is released meanwhile."""
        with self._lock:
            entry = self._find(tenant, handle)
            if not isinstance(value := entry.value, kind):
                message = f"{handle} is a {_NOUNS[type(value)]}, where a {_NOUNS[kind]} is needed"
                raise InvalidInput(message, "TYPE_MISMATCH")
            entry.users += 1
            value.allocation.retain()
        try:
            yield value
        finally:
            with self._lock:
                entry.users -= 1
                entry.renewed = time.monotonic()
            value.allocation.release()

    def look_up(self, tenant: str, handle: str) -> Held:
        """Only to describe it."""
        with self._lock:
            return self._find(tenant, handle).value

    def count(self, *, only_single_use: bool = False) -> int:
        with self._lock:
            return sum(entry.single_use or not only_single_use for entry in self._entries.values())

    def renew(self, tenant: str, handles: Sequence[str], lease: float | None) -> None:
        with self._lock:
            for entry in [self._find(tenant, handle) for handle in handles]:
                entry.renewed = time.monotonic()
                if lease and entry.lease != math.inf:
                    entry.lease = lease

    def release(self, tenant: str, handles: Sequence[str], *, only_single_use: bool = False) -> None:
        with self._lock:
            found = {handle: self._entries[handle] for handle in handles if handle in self._entries}
            owned = [h for h, entry in found.items() if entry.tenant == tenant and entry.single_use >= only_single_use]
            removed = [self._entries.pop(handle) for handle in owned]
        _let_go(removed)

    def expire(self, *, everything: bool = False) -> None:
        with self._lock:
            expired = [
                handle
                for handle, entry in self._entries.items()
                if everything or entry.has_expired(self._stall_seconds)
            ]
            removed = [self._entries.pop(handle) for handle in expired]
        _let_go(removed)

    def _find(self, tenant: str, handle: str) -> _Entry:
        entry = self._entries.get(handle)
        if entry is not None and entry.tenant == tenant and not entry.has_expired(self._stall_seconds):
            return entry
        raise unusable(handle) if worker_of(handle) in (None, self._worker_id) else lost(handle)


def _let_go(entries: Sequence[_Entry]) -> None:
    for entry in entries:
        if isinstance(entry.value, HostBuffer):
            entry.value.break_off("the buffer was released")
        entry.value.allocation.release()
