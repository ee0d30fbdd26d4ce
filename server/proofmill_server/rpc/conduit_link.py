"""The calling side of the conduit transport."""

import socket
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator

from proofmill import DeadlineExceeded, Unavailable
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire import status
from proofmill_server.rpc.api import Method
from proofmill_server.rpc.call import NO_DEADLINE_SECONDS, Bytes, Call
from proofmill_server.rpc.conduit import Conduit, Frame, Opening

_IDLE_SECONDS = 2
_RETRY_SECONDS = 0.1


def worker_lost(how: str) -> Unavailable:
    return Unavailable(f"the worker was lost ({how}); try again", "WORKER_LOST", retry_after=_RETRY_SECONDS)


class ConduitLink:
    """A link to another process of this service over a pool of conduits, each of which carries one call at a time."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._idle: deque[tuple[Conduit, float]] | None = deque()
        """The conduits that are free, each with the time since when it has been."""
        self._lock = threading.Lock()

    def exchange(
        self, method: Method, requests: Iterator[Bytes], forwarding: Forwarding | None, call: Call
    ) -> Generator[Bytes, None, None]:
        """Sends the requests and yields the responses, each valid until the next is asked for."""
        first, conduit = next(requests, b""), None
        remaining = max(_RETRY_SECONDS, call.budget.deadline - time.monotonic())
        try:
            conduit = taken = self._open_call(Opening.of(method, call, forwarding, remaining), first)
            with call.token.on_cancel(lambda error: taken.interrupt()):
                while True:
                    following = next(requests, None)  # while the other end is busy with the last
                    kind, payload = conduit.receive()
                    if kind == Frame.NEXT:
                        conduit.send(Frame.END if following is None else Frame.MESSAGE, following or b"")
                    elif kind == Frame.MESSAGE:
                        yield payload
                        conduit.send(Frame.NEXT)
                    else:
                        payload = bytes(payload)
                        break
            if call.token.error is None and self._keep(conduit):
                conduit = None
        except TimeoutError:
            raise DeadlineExceeded("the worker did not answer in time") from None
        except OSError as error:
            call.check()
            raise worker_lost(type(error).__name__) from None
        finally:
            if conduit is not None:
                conduit.close()  # which cancels a call that is left in the middle
        if kind == Frame.FAILED:
            raise status.from_bytes(payload) or worker_lost("its answer made no sense")
        if not method.descriptor.server_streaming:
            yield payload

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle or (), None
        for conduit, _ in idle:
            conduit.close()

    def _open_call(self, opening: Opening, first: Bytes) -> Conduit:
        """Sends a call's first frame over a free conduit or a new one, and returns that."""
        while True:
            with self._lock:
                reused = self._idle.pop()[0] if self._idle else None
            conduit = reused or Conduit.open(self._control)
            try:
                conduit.set_timeout(opening.seconds if opening.seconds < NO_DEADLINE_SECONDS else None)
                conduit.send_opening(opening, first)
                return conduit
            except OSError:
                conduit.close()
                if not reused:  # a reused one may have led to a process that has since been replaced
                    raise

    def _keep(self, conduit: Conduit) -> bool:
        """Puts a conduit in the pool unless the link is closed, and closes those that have long been free."""
        with self._lock:
            if self._idle is None:
                return False
            self._idle.append((conduit, now := time.monotonic()))
            while now - self._idle[0][1] > _IDLE_SECONDS:
                self._idle.popleft()[0].close()
            return True
