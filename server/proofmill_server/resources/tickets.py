"""Tickets: the secrets with which a client writes or reads one buffer at the worker's transfer port."""

import secrets
import time
from enum import Enum

from proofmill import NotFound, PermissionDenied
from proofmill.v1.common_pb2 import Ticket
from proofmill_server.resources.handles import Grant, Handles
from proofmill_server.rpc.api import duration
from proofmill_server.rpc.call import Call


class Direction(Enum):
    """The way in which a ticket moves bytes, with the HTTP method that it allows."""

    UPLOAD = "PUT"
    DOWNLOAD = "GET"


class Tickets:
    """Issues and checks tickets. Each is kept with its buffer's handle, and so ends with it."""

    def __init__(self, handles: Handles, lease_seconds: float) -> None:
        self.address: Ticket | None = None
        """The `host`, `port` and `tls` of every ticket. Without a transfer port there are no tickets."""
        self._handles = handles
        self._lease_seconds = lease_seconds
        self._lease = duration(lease_seconds)

    def issue(self, handle: str, direction: Direction, call: Call) -> Ticket | None:
        if (address := self.address) is None:
            return None
        grant = Grant(secrets.token_hex(16), direction.value, call.caller, call.request_id)
        self._handles.attach(handle, grant)
        ticket = Ticket(host=address.host, port=address.port, tls=address.tls, token=grant.token, lease=self._lease)
        if forwarding := call.forwarding:
            ticket.host, ticket.server_name = address.host or forwarding.worker_host, forwarding.worker_name
        return ticket

    def check(self, handle: str, token: str, direction: Direction) -> Grant:
        """Returns what a token grants, or raises. Without the token, nobody can tell that the buffer exists."""
        grant = self._handles.grant_of(handle)
        if grant is None or not secrets.compare_digest(grant.token.encode(), token.encode()):
            message = "no buffer has this handle and ticket: it was released, its lease ran out, or the token is wrong"
            raise NotFound(message, "HANDLE_NOT_FOUND", metadata={"handle": handle[:60]})
        if grant.method != direction.value:
            raise PermissionDenied(f"this ticket allows only {grant.method}", "WRONG_TICKET")
        if not grant.requests and time.monotonic() - grant.renewed > self._lease_seconds:
            message = f"the ticket lay unused for over {self._lease_seconds:g} s; use Data.Write or Data.Read"
            raise PermissionDenied(message, "TICKET_EXPIRED")
        return grant
