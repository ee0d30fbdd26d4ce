"""The entry point of a worker process that a scheduler starts.

Its standard input is the control socket. There it receives a WorkerConfig, answers with a StartupReply, and then
accepts conduits until the socket closes.
"""

import logging
import os
import shutil
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from proofmill import Error, InvalidInput
from proofmill_kernels.errors import EngineError
from proofmill_server.process import lifecycle
from proofmill_server.process.supervision import StartupReply, WorkerConfig, receive_line, send_line, settings_from
from proofmill_server.process.systems import system
from proofmill_server.resources.device import WorkerIndex
from proofmill_server.rpc.conduit_front import ConduitFront
from proofmill_server.security.guard import Guard
from proofmill_server.telemetry import logs
from proofmill_server.worker.server import Service

_ORPHAN_SECONDS = 10


def main(control: socket.socket) -> int:
    # SIGCONT wakes a worker that SIGSTOP has suspended, so that it too sees that its scheduler is gone.
    system.signal_when_orphaned(signal.SIGCONT)
    stop, parent = lifecycle.stop_on_signals(), os.getppid()
    config = WorkerConfig.model_validate_json(receive_line(control))
    settings = settings_from(config.given)
    logs.start_logging(settings, "worker")
    is_orphaned, has_replied = False, False

    def remove_leftovers() -> None:
        if config.scratch and os.getppid() != parent:
            shutil.rmtree(config.scratch, ignore_errors=True)

    def on_orphaned() -> None:
        nonlocal is_orphaned
        is_orphaned = True
        lifecycle.exit_within(_ORPHAN_SECONDS)
        stop.set()

    try:
        with (
            Service.opened(settings, config.socket, WorkerIndex(config.number, config.workers)) as service,
            _transfers_opened(service),
        ):
            device = service.worker.device
            send_line(control, StartupReply(device=device.id, devices=device.device_count))
            has_replied = True
            front = ConduitFront(service.dispatcher, control, on_orphaned, device.engine.device.pinning)
            front.start()
            service.run(front, stop, lambda: not is_orphaned)
    except (Error, EngineError) as error:
        if not has_replied:
            send_line(control, StartupReply(error=str(error), reason=error.reason))
        return 1
    finally:
        remove_leftovers()
    return 0


@contextmanager
def _transfers_opened(service: Service) -> Iterator[None]:
    """Serves the transfer port if its secrets can be read. A scheduler outlives their loss, and so must a restart."""
    try:
        guard = Guard(service.worker.device.settings, token_settings=())
    except InvalidInput as error:
        logging.getLogger(__name__).warning("this worker has no transfer port, since %s", error)
        yield
    else:
        with closing(guard), service.transfers_opened(guard):
            yield


if __name__ == "__main__":
    sys.exit(main(socket.socket(fileno=0)))
