"""The commands' output. Results go to standard output, and everything else to standard error."""

import io
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from proofmill._core import lazy
from proofmill.formats.outputs import write_all, writing_to

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from proofmill_server.cli import display
else:
    display = lazy.Module("proofmill_server.cli.display")  # a command that is quick and quiet needs none of rich

_STDERR = 2
_NOTICEABLE_SECONDS = 0.25


class _Stdout(io.FileIO):
    """Standard output, whose failure is an error like that of any other output."""

    _has_failed = False

    def write(self, data: "ReadableBuffer") -> int:
        content = bytes(data)
        if not self._has_failed:  # Python flushes once more as it exits, and would print a second complaint
            self._has_failed = True
            with writing_to("standard output"):
                write_all(self.fileno(), content)
            self._has_failed = False
        return len(content)


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Makes the block fail unless all that it printed was written."""
    # Python has no stdout if its descriptor is closed, and `print` then says nothing. A read-only one refuses.
    descriptor = sys.stdout.fileno() if sys.stdout else os.open(os.devnull, os.O_RDONLY)
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_Stdout(descriptor, "w", closefd=False)),
        encoding=sys.stdout.encoding if sys.stdout else None,
        errors="surrogateescape",  # a path is printed as the bytes that it is
        line_buffering=os.isatty(descriptor),
    )
    try:
        yield
    finally:
        sys.stdout.flush()


def note(message: str) -> None:
    display.say("", message, "dim")


def warn(message: str) -> None:
    display.say("warning: ", message, "bold yellow")


def complain(message: str) -> None:
    display.say("error: ", message, "bold red")


def show_json(value: Any, indent: int | None = 2) -> None:
    text = json.dumps(value, indent=indent, default=lambda v: v.isoformat() if isinstance(v, datetime) else asdict(v))
    print(text, flush=True)


def to_json(content: Any) -> bytes:
    """Returns a JSON file in which bytes are spelt as Ethereum's APIs do, in hex after 0x."""
    return f"{json.dumps(content, indent=1, default=lambda data: f'0x{data.hex()}')}\n".encode()


def size(nbytes: int) -> str:
    for power, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if nbytes >> power:
            return f"{nbytes / 2**power:.1f} {unit}"
    return f"{nbytes} B"


@contextmanager
def working(description: str) -> Iterator[None]:
    """Shows on a terminal what the block is doing, if that is slow."""
    if not os.isatty(_STDERR):
        yield
        return
    with ExitStack() as shown, if_slow(lambda: shown.enter_context(display.progress_bar(description))):
        yield


@contextmanager
def if_slow(action: Callable[[], object]) -> Iterator[None]:
    """Runs `action` on a thread if the block lasts long enough for a user to notice, and then waits for it."""
    timer = threading.Timer(_NOTICEABLE_SECONDS, action)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
