"""Shared-memory buffers, which a client on the same host fills in place.

A region is an anonymous memory file, so it has no name to leak or to guess, and goes when both processes have let go,
however they end. gRPC cannot carry a file descriptor, so it is handed over on a second Unix socket.
"""

import math
import mmap
import os
import secrets
import socket
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from proofmill import InvalidInput, ResourceExhausted
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.runtime import Engine
from proofmill_server.core.caller import Caller
from proofmill_server.process.systems import system
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.handles import Handles
from proofmill_server.resources.quotas import CountQuota

MAX_REGIONS = 256

_TICKET_BYTES = 16
_TICKET_SECONDS = 10


class _Offer(NamedTuple):
    """A new region whose descriptor the client has yet to collect with its ticket."""

    tenant: str
    handle: str
    descriptor: int
    expires: float


class SharedMemory:
    """Allocates shared regions, and passes their descriptors to clients over a Unix socket."""

    def __init__(self, engine: Engine, handles: Handles, socket_path: Path) -> None:
        self.socket_path = socket_path
        self._engine = engine
        self._handles = handles
        self._offers: dict[bytes, _Offer] = {}
        self._regions = CountQuota("shared regions", MAX_REGIONS, "free some, or share fewer, larger ones")
        self._connections = threading.BoundedSemaphore(2 * MAX_REGIONS)
        self._listener = socket.socket(socket.AF_UNIX)
        socket_path.unlink(missing_ok=True)
        self._listener.bind(str(socket_path))
        self._listener.listen(MAX_REGIONS)
        threading.Thread(target=self._accept, name="shared-memory", daemon=True).start()

    def offer(self, caller: Caller, nbytes: int) -> tuple[str, bytes]:
        """Makes a region, and returns its handle and the ticket for its descriptor."""
        if not nbytes:
            raise InvalidInput("a shared buffer has at least one byte", "WRONG_LENGTH")
        self._handles.host_quota.require_room(caller, footprint(nbytes))
        with ExitStack() as stack:
            try:
                descriptor = system.unnamed_memory(b"proofmill")
                stack.callback(os.close, descriptor)
                allocation = self._map(caller, descriptor, nbytes)
            except OSError as error:
                message = f"the host refused {nbytes:,} bytes of shared memory: {error.strerror}"
                raise ResourceExhausted(message, "OUT_OF_MEMORY") from error
            with allocation:
                handle = self._handles.add(caller, HostBuffer(allocation, nbytes, is_shared=True).mark_full(), math.inf)
            stack.pop_all()
        ticket = secrets.token_bytes(_TICKET_BYTES)
        self._offers[ticket] = _Offer(caller.tenant, handle, descriptor, time.monotonic() + _TICKET_SECONDS)
        return handle, ticket

    def expire(self, *, everything: bool = False) -> None:
        """Releases the regions whose descriptors were not collected in time."""
        for ticket, offer in list(self._offers.items()):
            if (everything or offer.expires < time.monotonic()) and self._offers.pop(ticket, None) is not None:
                os.close(offer.descriptor)
                self._handles.release(offer.tenant, [offer.handle])

    def close(self) -> None:
        with suppress(OSError):  # macOS refuses it to a listener, and closing wakes its thread
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.socket_path.unlink(missing_ok=True)
        self.expire(everything=True)

    def _map(self, caller: Caller, descriptor: int, nbytes: int) -> Allocation[object]:
        with ExitStack() as stack:
            self._regions.take(caller)
            stack.callback(self._regions.give_back, caller.tenant)
            reserved = self._engine.reserve_host(nbytes)
            stack.callback(self._engine.host_memory.unreserve, reserved)
            # Pages that are missing, or that a client could cut off, would be a SIGBUS in this process.
            system.fix_size(descriptor, nbytes)
            array = np.frombuffer(mmap.mmap(descriptor, nbytes), np.uint8)
            stack.enter_context(self._engine.device.pinning(array))
            return Allocation(array, reserved, stack.pop_all().close)

    def _accept(self) -> None:
        while self._listener.fileno() >= 0:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                time.sleep(0.1)  # closing, or out of descriptors
                continue
            if self._connections.acquire(blocking=False):
                threading.Thread(
                    target=self._serve_client, args=[connection], name="shared-region", daemon=True
                ).start()
            else:
                connection.close()

    def _serve_client(self, connection: socket.socket) -> None:
        """Sends the descriptor for a ticket, and releases the region when the client disconnects."""
        with suppress(OSError), connection, ExitStack() as stack:
            stack.callback(self._connections.release)
            connection.settimeout(_TICKET_SECONDS)
            if offer := self._offers.pop(connection.recv(_TICKET_BYTES), None):
                stack.callback(self._handles.release, offer.tenant, [offer.handle])
                try:
                    socket.send_fds(connection, [b"\0"], [offer.descriptor])
                finally:
                    os.close(offer.descriptor)
                connection.settimeout(None)
                connection.recv(1)  # returns when the client closes its end, or dies
