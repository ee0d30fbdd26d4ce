"""The front of a `proofmill worker` whose calls are taken by frontends."""

import socket
from pathlib import Path

from proofmill_server.resources.device import Device
from proofmill_server.rpc.call_port import CallListener
from proofmill_server.rpc.conduit_front import ConduitFront
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.frontends import Frontends


class RelayedFront(Frontends):
    """The frontends, with the conduits over which they relay calls to this process."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        device: Device,
        unix_socket: Path,
        listener: CallListener | None,
    ) -> None:
        self._theirs, ours = socket.socketpair()
        self._conduits = ConduitFront(dispatcher, ours, pinning=device.engine.device.pinning)
        self._conduits.start()
        super().__init__("worker", device.settings, unix_socket, device.worker_id, listener, owner=self._theirs)

    def stop(self, grace_seconds: float, hand_over_after: float = float("inf")) -> None:
        super().stop(grace_seconds, hand_over_after)
        self._conduits.stop(0)
