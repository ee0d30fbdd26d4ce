"""A frontend of `proofmill worker`, which relays calls, unparsed, to the process that owns the device."""

import socket
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from proofmill_server.operations.registry import REGISTRY
from proofmill_server.rpc.api import Method
from proofmill_server.rpc.bounds import require_bounded
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.frontend import Frontend
from proofmill_server.telemetry import metrics
from proofmill_server.worker.server import limits_of, open_guard


def serve(frontend: Frontend) -> None:
    assert frontend.config.owner is not None
    link = ConduitLink(socket.socket(fileno=frontend.config.owner))
    routes = REGISTRY.relayed_routes(lambda method: partial(_relay, link, method))
    with closing(open_guard(frontend.settings)) as guard:
        frontend.answer(metrics.CALLERS.collect, {})
        frontend.serve(Dispatcher(routes, limits_of(frontend.settings), frontend.board), guard)


def _relay(link: ConduitLink, method: Method, received: Any, call: Call) -> Bytes | Iterator[Bytes]:
    if not method.descriptor.client_streaming:
        require_bounded(received, method.descriptor.input_type)
        received = iter([received])
    responses = link.exchange(method, received, call.forwarding, call)
    if method.descriptor.server_streaming:
        return call.holds.enter_context(closing(responses))
    (response,) = responses
    return response
