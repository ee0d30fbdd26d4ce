"""The middleware between a transport and the handlers: authorisation, admission control and error mapping."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from proofmill import InvalidInput, PermissionDenied, ResourceExhausted
from proofmill_server.core.caller import Caller
from proofmill_server.core.failures import public
from proofmill_server.core.shares import Holdings
from proofmill_server.process.board import Board
from proofmill_server.rpc.accounting import accounted
from proofmill_server.rpc.api import Access, Method, Traffic
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.outline import outline
from proofmill_server.rpc.stalls import Stalls

_LEAST_OTHER_CALLS = 16

LEAST_OUTLINED_BYTES = 512 << 10
"""The size from which a request's operands are used where they lie. Copying less is quicker than finding them."""

Handler = Callable[[Any, Call], Any]
"""A function from a request to its response, which may be serialised already. A stream's messages are always bytes."""


class Route(NamedTuple):
    """All that the dispatcher knows of one method."""

    method: Method
    access: Access
    traffic: Traffic
    handler: Handler
    is_parsed: bool = True
    """Whether the handler takes its request as a message. Otherwise it gets the bytes."""


class Limits(NamedTuple):
    """The limits by which a dispatcher admits calls."""

    places: Mapping[Traffic, int]
    request_bytes: float
    """The most bytes in the requests of all admitted operations."""
    retry_seconds: Callable[[], float]
    """How long a caller that is refused should wait."""


class Dispatcher:
    """Admits each call and runs its handler, for any transport.

    A call is admitted before any of its messages is read, and only public errors are raised.
    """

    def __init__(self, routes: Mapping[str, Route], limits: Limits, board: Board | None = None) -> None:
        """With a shared `board`, the limits hold for the calls of all the processes on it together."""
        self.board = board or Board()
        self.routes = routes
        self.limits = limits
        self.last_busy = time.monotonic()
        """When a call other than a scheduler's report or a wait last ended."""
        self._places = {traffic: self.board.holdings(traffic.value) for traffic in Traffic}
        self._request_bytes = self.board.holdings("request bytes")
        self._calls: set[Call] = set()
        self._stalls = Stalls()
        self._lock = threading.Lock()

    @property
    def request_bytes(self) -> int:
        """The size of the requests of the operations that this process has admitted."""
        return self._request_bytes.own_total

    def respond(self, method: Method, messages: Iterator[Bytes], call: Call) -> Bytes:
        with self._serving(method, messages, call) as request:
            response = self.routes[method.name].handler(request, call)
            return response if isinstance(response, Bytes) else response.SerializeToString()

    def stream(self, method: Method, messages: Iterator[Bytes], call: Call) -> Generator[Bytes, None, None]:
        with self._serving(method, messages, call) as request:
            for message in self.routes[method.name].handler(request, call):
                call.waiting_since = time.monotonic()
                yield message
                call.waiting_since = None

    def taken(self, *kinds: Traffic) -> int:
        return sum(self._places[traffic].total for traffic in kinds)

    def hang_up_on_stalled(self, seconds: float) -> None:
        with self._lock:
            calls = list(self._calls)
        self._stalls.hang_up(calls, seconds, time.monotonic())

    @contextmanager
    def _serving(self, method: Method, messages: Iterator[Bytes], call: Call) -> Iterator[Any]:
        route = self.routes[method.name]
        traffic, received = route.traffic, _timed(messages, call)
        call.budget.owner = call.tenant
        with accounted(method.name, call, is_operation=traffic is Traffic.OPERATION):
            try:
                _authorize(route.access, call.caller)
                with self.place(traffic, call), call.holds:
                    if method.descriptor.client_streaming:
                        yield received
                        return
                    if (message := next(received, None)) is None:
                        raise InvalidInput("the call ended without a request", "MALFORMED_REQUEST")
                    if traffic is Traffic.OPERATION and (limit := self.limits.request_bytes) < math.inf:
                        self._hold(self._request_bytes, len(message), limit, "bytes of queued requests", call)
                        call.holds.callback(self._release_bytes, len(message), call)
                    yield _parsed(method, message, call) if route.is_parsed else message
            except Exception as cause:
                raise public(cause) from None

    @contextmanager
    def place(self, traffic: Traffic, call: Call) -> Iterator[None]:
        """Holds one of the places of this class of traffic, and tracks the call as in progress."""
        limit, unit = self.limits.places[traffic], f"{traffic.value} at once"
        self._hold(self._places[traffic], 1, limit, unit, call, _tenant_limit(call.caller, traffic))
        with self._lock:
            self._calls.add(call)
        try:
            yield
        finally:
            with self._lock:
                self._places[traffic].remove(call.tenant)
                self._calls.remove(call)
                if traffic not in (Traffic.CLUSTER, Traffic.WAIT):
                    self.last_busy = time.monotonic()

    @contextmanager
    def receiving(self, call: Call) -> Iterator[Callable[[int], None]]:
        """Admits a request that must be read before its method can be, and yields a function that counts its bytes."""
        with self.place(Traffic.TRANSFER, call), ExitStack() as held:

            def hold(nbytes: int) -> None:
                self._hold(self._request_bytes, nbytes, self.limits.request_bytes, "bytes of queued requests", call)
                held.callback(self._release_bytes, nbytes, call)

            yield hold

    @contextmanager
    def awaiting_client(self, call: Call) -> Iterator[None]:
        """Ends a call that holds no place any more, if its client stalls during the block."""
        call.waiting_since = time.monotonic()
        with self._lock:
            self._calls.add(call)
        try:
            yield
        finally:
            with self._lock:
                self._calls.remove(call)

    def _release_bytes(self, nbytes: int, call: Call) -> None:
        with self._lock:
            self._request_bytes.remove(call.tenant, nbytes)

    def _hold(
        self, holdings: Holdings, amount: int, limit: float, unit: str, call: Call, own_limit: float = math.inf
    ) -> None:
        """Takes an amount for the call's tenant, or refuses the call. `own_limit` is that of the tenant alone."""
        with self._lock:
            holdings.add(call.tenant, amount)
            if (refusal := _excess(holdings, amount, limit, own_limit, unit, call)) is None:
                return
            holdings.remove(call.tenant, amount)
        raise self._refused(*refusal, call)

    def _refused(self, reason: str, limit: str, call: Call) -> ResourceExhausted:
        who = f"the tenant {call.tenant}" if reason == "TENANT_BUSY" else "the service"
        return ResourceExhausted(f"{who} is at {limit}; try again", reason, retry_after=self.limits.retry_seconds())


def _excess(
    holdings: Holdings, amount: int, limit: float, own_limit: float, unit: str, call: Call
) -> tuple[str, str] | None:
    """Returns the reason why the tenant may not keep the amount that it has just taken, and the limit in words."""
    if own_limit < math.inf and holdings[call.tenant] > own_limit:
        return "TENANT_BUSY", f"its limit of {own_limit:,} {unit}"
    if holdings.total > limit:
        return "OVERLOADED", f"its limit of {limit:,} {unit}"
    # A scheduler has applied the shares to what it forwards. A tenant's first call is refused only when all is taken.
    is_past_share = call.forwarding is None and not holdings.is_within_share(call.tenant, call.caller.share, limit, 0)
    if is_past_share and 0 < amount < holdings[call.tenant]:
        return "TENANT_BUSY", f"its share of the service's {limit:,} {unit}"
    return None


def _parsed(method: Method, message: Bytes, call: Call) -> Any:
    """Parses a request. The operands of a long one stay where they are, in `call.message`."""
    if len(message) >= LEAST_OUTLINED_BYTES:
        call.message, message = message, outline(message, method.descriptor.input_type, 0)
    return method.request.FromString(message) if call.is_bounded else method.parse(message)


def _authorize(access: Access, caller: Caller) -> None:
    if access is Access.SCHEDULER and not caller.is_scheduler:
        raise PermissionDenied("only a scheduler may ask this, with PROOFMILL_CLUSTER_TOKEN", "NOT_A_SCHEDULER")
    if access is Access.MANAGE and not caller.may_manage:
        message = "this token may only use what is stored; have the artifact uploaded with a `manage` token"
        raise PermissionDenied(message, "COMPUTE_ONLY")


def _tenant_limit(caller: Caller, traffic: Traffic) -> float:
    if caller.max_calls is None or traffic is Traffic.WAIT:
        return math.inf
    return caller.max_calls if traffic is Traffic.OPERATION else max(_LEAST_OTHER_CALLS, 8 * caller.max_calls)


def _timed(messages: Iterator[Bytes], call: Call) -> Iterator[Bytes]:
    while True:
        call.waiting_since = time.monotonic()
        message = next(messages, None)
        call.waiting_since = None
        if message is None:
            return
        yield message
