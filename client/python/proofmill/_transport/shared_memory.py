"""Shared memory, through which a service on the same host reads and writes arrays without a copy."""

import socket
import weakref
from typing import NamedTuple

from proofmill._core import forks, system
from proofmill._core.arrays import NDArray, np
from proofmill._errors import Unavailable
from proofmill._transport.connection import Connection
from proofmill._transport.retries import Deadline
from proofmill.v1 import data_pb2 as pb
from proofmill.v1.common_pb2 import Range


class _Region(NamedTuple):
    """One mapping that the service shares with this process."""

    address: int
    nbytes: int
    handle: str
    sock: socket.socket
    """The service frees the region when this closes."""


class SharedRegions:
    """The shared-memory regions that one client has mapped."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._regions: dict[str, _Region] = {}
        forks.register(self)

    def allocate(self, nbytes: int, deadline: Deadline) -> "NDArray[np.uint8] | None":
        """Maps a new region and returns it as an array, or returns None if the service is on another host."""
        offer = self._ask(nbytes, deadline)
        if offer is None:
            return None
        try:
            sock, pages = system.receive_memory(offer.socket_path, offer.ticket, nbytes, deadline.remaining())
        except (OSError, ValueError) as error:
            raise Unavailable(f"the service did not hand over its shared memory: {error}", "SHARING_FAILED") from error
        array = np.frombuffer(pages, np.uint8)
        self._regions[offer.handle] = _Region(array.ctypes.data, nbytes, offer.handle, sock)
        weakref.finalize(pages, self._drop, offer.handle)
        return array

    def locate(self, data: memoryview) -> Range | None:
        """Returns the range of a region in which `data` lies, or None if it is ordinary memory."""
        if not self._regions or not data.nbytes or isinstance(data.obj, bytes | bytearray):
            return None
        address = np.frombuffer(data, np.uint8).ctypes.data
        for region in list(self._regions.values()):
            offset = address - region.address
            if 0 <= offset <= region.nbytes - data.nbytes and self._is_live(region):
                return Range(handle=region.handle, offset=offset, length=data.nbytes)
        return None

    def close(self) -> None:
        """Gives every region back to the service. The arrays stay usable, as ordinary memory."""
        for handle in list(self._regions):
            self._drop(handle)

    def after_fork(self) -> None:
        """Closes the child's copies of the sockets, which would keep the service from freeing the parent's regions."""
        self.close()

    def _ask(self, nbytes: int, deadline: Deadline) -> pb.ShareResponse | None:
        if not (system.HAS_SHARED_MEMORY and self._connection.is_loopback):
            return None
        question = "Data/GetLocalAddress", pb.GetLocalAddressRequest(), pb.GetLocalAddressResponse, deadline
        known = self._connection.call(*question)
        if not known.address:
            return None
        nearby = self._connection.with_address(known.address)
        try:
            if nearby.call(*question).instance != known.instance:
                return None
            request = pb.ShareRequest(size_bytes=nbytes, placement=nearby.placement)
            return nearby.call("Data/Share", request, pb.ShareResponse, deadline)
        except Unavailable:
            return None  # a tunnel, or a container that does not expose the socket
        finally:
            nearby.close()

    def _is_live(self, region: _Region) -> bool:
        """Returns whether the service still maps the region.

        The service never sends on the socket, so anything but silence means that it has gone.
        """
        try:
            region.sock.recv(1)
        except BlockingIOError:
            return True
        except OSError:
            pass
        self._drop(region.handle)
        return False

    def _drop(self, handle: str) -> None:
        if region := self._regions.pop(handle, None):
            region.sock.close()
