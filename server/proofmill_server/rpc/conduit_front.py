"""The serving side of the conduit transport, by which a worker takes calls from its scheduler or its frontends."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from proofmill import Cancelled, Error
from proofmill.wire import status
from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.rpc import hang_ups
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.conduit import Conduit, Frame, Opening, Pinning
from proofmill_server.rpc.dispatcher import LEAST_OUTLINED_BYTES, Dispatcher

# Pinning a slot takes as long as a few copies of what lies there, which it then saves.
_LONG_REQUESTS_BEFORE_PINNING = 4


class ConduitFront:
    """Accepts conduits, and passes their calls to a dispatcher. Each conduit has a thread, which runs its calls."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        control: socket.socket,
        on_orphaned: Callable[[], object] = bool,
        pinning: Pinning | None = None,
    ) -> None:
        self._pinning = pinning
        self._dispatcher = dispatcher
        self._control = control
        self._on_orphaned = on_orphaned
        self._calls: dict[Conduit, Call] = {}
        self._is_stopping = False
        self._changed = threading.Condition()

    def start(self) -> None:
        threading.Thread(target=self._accept, name="conduits", daemon=True).start()

    def tidy(self) -> None:
        """Does nothing, since the callers close the conduits that they no longer need."""

    def report_unhealthy(self) -> None:
        """Does nothing, since the scheduler learns the worker's health from its reports."""

    def stop(self, grace_seconds: float) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.wait_for(lambda: not self._calls, grace_seconds)
            for conduit, call in self._calls.items():
                conduit.interrupt()
                call.cancel()
            self._changed.wait_for(lambda: not self._calls)

    def _accept(self) -> None:
        while conduit := Conduit.accept(self._control):
            threading.Thread(target=self._attend, args=[conduit], name="call", daemon=True).start()
        self._on_orphaned()

    def _attend(self, conduit: Conduit) -> None:
        with suppress(OSError), closing(conduit), hang_ups.watched(conduit.connection) as gone:
            long_requests = 0
            while True:
                opening, first = conduit.receive_opening()
                if not self._take_call(conduit, opening, first, gone):
                    return
                if len(first) >= LEAST_OUTLINED_BYTES:
                    long_requests += 1
                    if long_requests == _LONG_REQUESTS_BEFORE_PINNING and self._pinning:
                        conduit.pin(self._pinning)

    def _take_call(self, conduit: Conduit, opening: Opening, first: Bytes, gone: CancellationToken) -> bool:
        """Serves a call, and returns whether the conduit may take another."""
        call = opening.call(conduit)
        with self._changed:
            if self._is_stopping or gone.error:
                return False
            self._calls[conduit] = call
        try:
            with gone.on_cancel(lambda error: call.cancel()):
                self._serve(conduit, opening.method, first, call)
        finally:
            with self._changed:
                del self._calls[conduit]
                if self._is_stopping:
                    self._changed.notify_all()
        return True

    def _serve(self, conduit: Conduit, name: str, first: Bytes, call: Call) -> None:
        method, messages = self._dispatcher.routes[name].method, _received(conduit, (Frame.MESSAGE, first))
        try:
            if method.descriptor.server_streaming:
                with closing(self._dispatcher.stream(method, messages, call)) as responses:
                    for response in responses:
                        conduit.send(Frame.MESSAGE, response)
                        conduit.receive()
                conduit.send(Frame.DONE)
            else:
                conduit.send(Frame.DONE, self._dispatcher.respond(method, messages, call))
        except Error as error:
            conduit.send(Frame.FAILED, status.to_bytes(error))


def _received(conduit: Conduit, frame: tuple[int, Bytes]) -> Iterator[Bytes]:
    try:
        while frame[0] == Frame.MESSAGE:
            yield frame[1]
            conduit.send(Frame.NEXT)
            frame = conduit.receive()
    except OSError:
        raise Cancelled("the caller went away") from None
