"""What any process of the service sets up first."""

import logging
import signal
import threading


def start_logging(level: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for package in ("proofmill_kernels", "proofmill_server"):
        logging.getLogger(package).setLevel(level.upper())


def stop_on_signals() -> threading.Event:
    """Set by the first SIGTERM or SIGINT. A second SIGINT ends the process at once."""
    stop = threading.Event()

    def on_signal(*details: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # From another thread, since this one may have been interrupted while it held the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop
