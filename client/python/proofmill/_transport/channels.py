"""The gRPC channels to one service, and the health probe that notices when it has stopped answering."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import grpc

from proofmill._core import forks
from proofmill._errors import Unavailable
from proofmill._transport.call_port import CallPort
from proofmill._transport.ports import Ports
from proofmill.wire.limits import MAX_RESPONSE_BYTES

PROBE_PAUSE_SECONDS = 10.0
SILENCE_SECONDS = 20.0

Options = Sequence[tuple[str, int | str]]

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all channels share one connection
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # These make the kernel drop a connection whose packets go unacknowledged for 20 s.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Pings and settings wait behind the data in transit, and gRPC times them out even while that data arrives.
    ("grpc.http2.ping_timeout_ms", 3_600_000),
    ("grpc.http2.settings_timeout", 3_600_000),
]
# This is also how long gRPC allows for connecting, which must not give up before the probe does.
_PROBE_OPTIONS = [("grpc.min_reconnect_backoff_ms", 60_000)]


class Channels:
    """One channel for operations, and several more for bulk data. A channel connects when it is first used.

    While calls last, the service is probed over a further channel, on which no data can hold up its answer. If none
    comes, all the channels are closed, which ends their calls.
    """

    def __init__(self, address: str, open_channel: Callable[[Options], grpc.Channel], ports: Ports) -> None:
        self.main, *self.bulk_channels = [open_channel(_OPTIONS) for _ in range(1 + ports.width)]
        self.ports = ports
        """The HTTP connections, which close with the channels."""
        self.call_port = CallPort(ports, address)
        self.failure: Unavailable | None = None
        """What the calls are to raise, where the channels were closed under them."""
        self._address = address
        self._probed = open_channel([*_OPTIONS, *_PROBE_OPTIONS])
        self._methods: dict[str, Any] = {}
        self._calls: dict[object, float] = {}
        """When each call began."""
        self._is_watched = False
        self._closed = threading.Event()
        self._lock = threading.Lock()
        forks.interrupt_if_needed(self)

    def unary(self, method: str) -> Any:
        """Returns the cached stub of a unary method, which takes and gives serialised messages."""
        if method not in self._methods:
            self._methods[method] = self.main.unary_unary(f"/proofmill.v1.{method}")
        return self._methods[method]

    def watch(self, call: object) -> None:
        """Probes the service's health until `unwatch` is given the same object."""
        with self._lock:
            self._calls[call] = time.monotonic()
            if not self._is_watched:
                with suppress(RuntimeError):  # no thread can start while the interpreter exits
                    threading.Thread(target=self._probe, name="proofmill-watch", daemon=True).start()
                    self._is_watched = True

    def unwatch(self, call: object) -> None:
        with self._lock:
            self._calls.pop(call, None)

    def close(self) -> None:
        """Closes every channel, which ends the calls on it."""
        self._closed.set()
        self.ports.close()
        for channel in (self.main, self._probed, *self.bulk_channels):
            channel.close()

    def interrupt(self) -> None:
        """Ends the calls in flight with a retryable error, so that a fork can go ahead."""
        message = f"this process forked, after it had waited {forks.WAIT_SECONDS:g} s for the call to end"
        self._fail(Unavailable(f"{message}; try again", retry_after=0))

    def _fail(self, failure: Unavailable) -> None:
        self.failure = failure
        self.close()

    def _probe(self) -> None:
        pause = PROBE_PAUSE_SECONDS
        while not self._closed.wait(pause):
            with self._lock:
                if not self._calls:
                    self._is_watched = False
                    return
                pause = min(self._calls.values()) + PROBE_PAUSE_SECONDS - time.monotonic()
            if pause <= 0:
                pause = PROBE_PAUSE_SECONDS
                with forks.using_grpc():
                    if self._is_silent():
                        message = f"the service at {self._address} has not answered for {SILENCE_SECONDS:g} s"
                        self._fail(Unavailable(f"{message}; check that it runs, and the network"))

    def _is_silent(self) -> bool:
        """Returns whether a health check timed out.

        A refusal is no silence: a service that is stopping takes no new calls, but finishes those that it has.
        """
        try:
            check: Any = self._probed.unary_unary("/grpc.health.v1.Health/Check")
            check(b"", timeout=SILENCE_SECONDS)
        except grpc.RpcError as error:
            return error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        except ValueError:  # the channel has just been closed
            pass
        return False
