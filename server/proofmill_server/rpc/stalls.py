"""An idle timeout for calls, which tells a client that has stalled from one whose link is slow.

gRPC shows only whole messages, and one of those can take minutes. The kernel knows whether its bytes are moving.
"""

import socket
import struct
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from proofmill_server.process.systems import system
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.connections import own_sockets

_LEAST_BYTES = 1 << 10
"""The least traffic that counts as progress. Less may be only HTTP/2 pings."""
_MOST_BYTES = 1 << 30
"""The most traffic that counts as progress: a message still waiting after this is not held up by the link."""
_RELAYED_FACTOR = 60
"""The factor on the timeout of a relayed call.

A scheduler or a frontend passes on only whole messages, and ends the call itself if its client stalls.
"""

Peer = tuple[str, str]


@dataclass
class _Wait:
    """The progress of one call's connection while the call waits for its client."""

    peer: Peer
    """The client's address, which gRPC forgets once the call is cancelled."""
    began: float
    first_count: int
    count: int
    moved_at: float
    hung_up_at: float | None = None


class Stalls:
    """A detector of stalled calls, which compares their connections' byte counts from one check to the next."""

    def __init__(self) -> None:
        self._waits: dict[Call, _Wait] = {}

    def hang_up(self, calls: Iterable[Call], seconds: float, now: float) -> None:
        """Ends the calls for which nothing has moved in so many seconds."""
        late = {call: began for call in calls if (began := call.waiting_since) and now - began > seconds / 4}
        peers = {call: self._waits[call].peer if call in self._waits else _peer_of(call) for call in late}
        counts, waits = _bytes_carried(set(peers.values())) if late else {}, {}
        for call, began in late.items():
            count, wait = counts.get(peers[call], 0), self._waits.get(call)
            if wait is None or wait.began != began:
                wait = _Wait(peers[call], began, count, count, began)
            elif count - wait.count >= _LEAST_BYTES and count - wait.first_count < _MOST_BYTES:
                wait.count, wait.moved_at = count, now
            waits[call] = wait
        self._waits = waits
        for call, wait in waits.items():
            allowed = seconds * (_RELAYED_FACTOR if call.is_relayed else 1)
            if now - wait.moved_at <= allowed:
                continue
            if wait.hung_up_at is None:
                wait.hung_up_at = now
                call.hang_up()
            elif now - wait.hung_up_at > seconds:  # gRPC cannot end a call while a full window blocks its write
                _disconnect(wait.peer)


def _peer_of(call: Call) -> Peer:
    """Returns the client's host and port, which gRPC writes like ipv4:1.2.3.4:5 or ipv6:%5B::1%5D:5."""
    host, _, port = unquote(call.peer()).partition(":")[2].rpartition(":")
    return host.strip("[]"), port


def _far_end(connection: socket.socket) -> Peer | None:
    if connection.family not in (socket.AF_INET, socket.AF_INET6):
        return None
    host, port, *_ = connection.getpeername()
    return host.removeprefix("::ffff:"), str(port)


def _bytes_carried(peers: Container[Peer]) -> dict[Peer | None, int]:
    """Returns how many bytes the TCP connection to each peer has carried, in both directions."""
    counts = {}
    with own_sockets(lambda each: _far_end(each) in peers) as found:
        for connection in found.values():
            with suppress(OSError, struct.error):
                counts[_far_end(connection)] = system.bytes_carried(connection)
    return counts


def _disconnect(peer: Peer) -> None:
    with own_sockets(lambda each: _far_end(each) == peer) as found, suppress(OSError):
        for connection in found.values():
            connection.shutdown(socket.SHUT_RDWR)
