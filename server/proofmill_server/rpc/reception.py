"""The first and the last steps of a client's call, by whichever port it comes."""

import os
import re
from collections.abc import Mapping

from proofmill import Error
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire import status
from proofmill_server.core.failures import public
from proofmill_server.rpc.accounting import UnauthenticatedLog
from proofmill_server.rpc.api import FORWARDING_KEY, Access, Traffic
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.gate import Gate
from proofmill_server.security.guard import Guard

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class Reception:
    """Finds out who calls, and lets the call through the gate."""

    def __init__(self, dispatcher: Dispatcher, guard: Guard) -> None:
        self.dispatcher = dispatcher
        self.gate = Gate()
        self._guard = guard
        self._unauthenticated = UnauthenticatedLog()
        self._takes_forwarding = any(route.access is Access.SCHEDULER for route in dispatcher.routes.values())

    def identify(self, method: str, metadata: Mapping[str, str | bytes], call: Call) -> None:
        """Fills in the call's caller and id from its metadata or headers, or raises `Unauthenticated`."""
        given_id = str(metadata.get(status.REQUEST_ID_KEY, ""))
        call.request_id = given_id if _REQUEST_ID.fullmatch(given_id) else os.urandom(8).hex()
        try:
            call.caller = self._guard.authenticate(metadata)
        except Error as error:
            self._unauthenticated.account(method, call, error)
            raise
        call.device_faults = int(metadata.get(status.DEVICE_FAULTS_KEY, "0") != "0")
        forwarding = metadata.get(FORWARDING_KEY)
        if self._takes_forwarding and call.caller.is_scheduler and isinstance(forwarding, bytes):
            call.forwarded(Forwarding.FromString(forwarding))

    def enter(self, method: str, call: Call) -> None:
        """Takes the call through the gate, which it must leave once its answer has been sent."""
        route = self.dispatcher.routes.get(method)
        self.gate.enter(method, route.traffic if route else Traffic.BOOKKEEPING, call)

    def error_for(self, cause: Exception, call: Call) -> Error:
        """Returns what the caller is told of a failure."""
        error = self.gate.explain(public(cause), call)
        error.metadata["request_id"] = call.request_id
        return error
