"""Start-up and shutdown of a process: signal handlers, allocator tuning and resource limits."""

import ctypes
import os
import resource
import signal
import threading
from contextlib import suppress

from proofmill_server.process.systems import system


def stop_on_signals() -> threading.Event:
    """Returns an event that the first SIGTERM or SIGINT sets. A second SIGINT ends the process at once."""
    stop = threading.Event()

    def on_signal(*details: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # From another thread, since this one may have been interrupted while it held the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop


def exit_within(seconds: float) -> threading.Timer:
    """Starts a timer that kills this process, which a thread stuck in a driver would otherwise keep alive."""
    timer = threading.Timer(seconds, os._exit, [1])
    timer.daemon = True
    timer.start()
    return timer


def keep_freed_memory() -> None:
    """Tunes glibc's malloc to reuse freed memory.

    By default it maps fresh pages for each chunk that gRPC receives, and faulting them in halves the transfer rate. The
    arenas are limited too, since each keeps freed memory and there would be eight for each core.
    """
    trim_threshold, mmap_threshold, most_arenas = -1, -3, -8
    with suppress(AttributeError):
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 16 << 20)
        libc.mallopt(trim_threshold, 64 << 20)
        libc.mallopt(most_arenas, 4)


def raise_descriptor_limit() -> None:
    """Raises the soft limit on open files, usually 1024, since each connection and conduit takes some."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, system.MAX_DESCRIPTORS), most))
