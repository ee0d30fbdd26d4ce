"""The buffers, vectors and other results that a worker keeps between calls, each under a handle and a lease."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.duration_pb2 import Duration

from proofmill import Cancelled, InvalidInput
from proofmill_kernels.devices.memory import Allocation
from proofmill_server.core.caller import Caller
from proofmill_server.core.handles import lost, new_handle, unusable, worker_of
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.kinds import Loaded
from proofmill_server.resources.quotas import CountQuota, MemoryQuota

Held = Loaded
"""Anything whose memory is one allocation: a HostBuffer in host memory, and all else on the device."""
H = TypeVar("H", bound=Held)

DEFAULT_LEASE_SECONDS = 600
MAX_LEASE_SECONDS = 24 * 3600
MAX_HANDLES = 65536

_REMEMBERED_REQUESTS = 4096


def noun_of(kind: type[Held]) -> str:
    """Returns what errors call a value of this class, such as "vector"."""
    return "buffer" if kind is HostBuffer else kind.__name__.lower()


def lease_seconds(lease: Duration) -> float | None:
    """Returns the length of a lease, or None where the request leaves it open."""
    seconds = lease.seconds + lease.nanos / 1e9
    if not 0 <= seconds <= MAX_LEASE_SECONDS:
        raise InvalidInput(f"a lease lasts up to {MAX_LEASE_SECONDS:,} s, not {seconds:,.0f}", "LIMIT_EXCEEDED")
    return seconds or None


@dataclass
class Grant:
    """What the ticket of a buffer allows, and on whose behalf."""

    token: str = field(repr=False)
    method: str
    caller: Caller
    request_id: str
    requests: set[object] = field(default_factory=set)
    """The requests in progress. The ticket's lease runs only while there is none."""
    renewed: float = field(default_factory=time.monotonic)

    @contextmanager
    def used_by(self, request: object) -> Iterator[None]:
        self.requests.add(request)
        try:
            yield
        finally:
            self.renewed = time.monotonic()
            self.requests.remove(request)


@dataclass
class _Entry:
    """What one handle stands for."""

    tenant: str
    value: Held
    hold: Allocation[None]
    """Keeps the value's memory, and its charge to the tenant, until the handle and its last user are gone."""
    lease: float
    single_use: bool
    request_id: str
    grant: Grant | None = None
    users: int = 0
    renewed: float = field(default_factory=time.monotonic)

    def has_expired(self, stall_seconds: float) -> bool:
        """Whether the lease is over. It is short for an unfinished buffer, whose client may have vanished."""
        is_unfinished = self.single_use and isinstance(self.value, HostBuffer) and not self.value.is_full
        lease = min(self.lease, stall_seconds) if is_unfinished else self.lease
        return not self.users and time.monotonic() - self.renewed > lease


class Handles:
    """The table of a worker's handles. What a handle holds is charged to its tenant's share."""

    def __init__(
        self,
        worker_id: str,
        stall_seconds: float,
        host_quota: MemoryQuota,
        device_quota: MemoryQuota,
        on_added: Callable[[str], None],
    ) -> None:
        self.host_quota = host_quota
        self.device_quota = device_quota
        self._count_quota = CountQuota("vectors and buffers", MAX_HANDLES, "release some")
        self._on_added = on_added
        self._stall_seconds = stall_seconds
        self._worker_id = worker_id
        self._entries: dict[str, _Entry] = {}
        self._given_up: OrderedDict[tuple[str, str], None] = OrderedDict()
        """The latest requests that were released, by tenant and id. A release can overtake its call's cancellation."""
        self._lock = threading.Lock()

    def add(
        self, caller: Caller, value: Held, lease: float | None = None, *, single_use: bool = False, request_id: str = ""
    ) -> str:
        """Gives a value a handle, which keeps its memory until it is released or expires."""
        tenant, nbytes = caller.tenant, value.allocation.nbytes
        quota = self.host_quota if isinstance(value, HostBuffer) else self.device_quota
        with ExitStack() as stack:
            self._count_quota.take(caller)
            stack.callback(self._count_quota.give_back, tenant)
            quota.take(caller, nbytes)
            stack.callback(quota.give_back, tenant, nbytes)
            stack.enter_context(value.allocation.retain())
            hold = Allocation(None, nbytes, stack.pop_all().close)
        handle = new_handle(self._worker_id)
        with self._lock:
            if is_wanted := (tenant, request_id) not in self._given_up:
                entry = _Entry(tenant, value, hold, lease or DEFAULT_LEASE_SECONDS, single_use, request_id)
                self._entries[handle] = entry
        if not is_wanted:
            hold.release()
            raise Cancelled("the caller has given this request up")
        self._on_added(tenant)
        return handle

    @contextmanager
    def use(self, tenant: str, handle: str, kind: type[H]) -> Iterator[H]:
        """Holds a handle's value for the block, even if the handle is released meanwhile."""
        with self._lock:
            entry = self._find(tenant, handle)
            if not isinstance(value := entry.value, kind):
                message = f"{handle} is a {noun_of(type(value))}, where a {noun_of(kind)} is needed"
                raise InvalidInput(message, "TYPE_MISMATCH")
            entry.users += 1
            entry.hold.retain()
        try:
            yield value
        finally:
            with self._lock:
                entry.users -= 1
                entry.renewed = time.monotonic()
            entry.hold.release()

    def look_up(self, tenant: str, handle: str) -> Held:
        """Returns a handle's value without holding it, so only its description may be read."""
        with self._lock:
            return self._find(tenant, handle).value

    def attach(self, handle: str, grant: Grant) -> None:
        """Gives a buffer its ticket, unless it has been released already."""
        with self._lock:
            if entry := self._entries.get(handle):
                entry.grant = grant

    def grant_of(self, handle: str) -> Grant | None:
        with self._lock:
            return entry.grant if (entry := self._entries.get(handle)) else None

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
        self._release_where(lambda entry: everything or entry.has_expired(self._stall_seconds))

    def release_made_by(self, tenant: str, request_ids: set[str]) -> None:
        """Releases what these requests have made, and refuses what they still make."""
        with self._lock:
            self._given_up.update({(tenant, request_id): None for request_id in request_ids})
            while len(self._given_up) > _REMEMBERED_REQUESTS:
                self._given_up.popitem(last=False)
        self._release_where(lambda entry: entry.tenant == tenant and entry.request_id in request_ids)

    def release_all_of(self, tenant: str) -> None:
        self._release_where(lambda entry: entry.tenant == tenant)

    def _release_where(self, is_due: Callable[[_Entry], bool]) -> None:
        with self._lock:
            due = [handle for handle, entry in self._entries.items() if is_due(entry)]
            removed = [self._entries.pop(handle) for handle in due]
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
        entry.hold.release()
