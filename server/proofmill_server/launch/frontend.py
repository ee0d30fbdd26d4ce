"""The entry point of a frontend process. Its standard input is the control socket, on which it gets its orders."""

import signal
import socket
import sys

from proofmill import Error
from proofmill_server.process import lifecycle, orders
from proofmill_server.process.supervision import StartupReply, send_line
from proofmill_server.process.systems import system
from proofmill_server.rpc.frontend import Frontend
from proofmill_server.scheduler import frontend as scheduler
from proofmill_server.telemetry import logs
from proofmill_server.worker import frontend as worker


def main(control: socket.socket) -> int:
    system.signal_when_orphaned(signal.SIGKILL)
    # A service manager may signal all of a service's processes at once. Only the main one knows when these may stop.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    lifecycle.keep_freed_memory()
    config, _ = orders.receive(control)
    if not isinstance(config, orders.FrontendConfig):
        return 1
    frontend = Frontend(control, config)
    logs.start_logging(frontend.settings, config.role)
    try:
        (scheduler if config.role == "scheduler" else worker).serve(frontend)
    except Error as error:
        send_line(control, StartupReply(error=str(error), reason=error.reason))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(socket.socket(fileno=0)))
