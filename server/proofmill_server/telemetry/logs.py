"""Structured logging: one JSON object a line, or plain text for a person."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from proofmill_kernels.errors import EngineError
from proofmill_server.core.config import Settings

request_id: ContextVar[str] = ContextVar("request_id", default="")


def start_logging(settings: Settings, process: str) -> None:
    is_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    (handler := logging.StreamHandler()).setFormatter(_Formatter(process, is_json))
    logging.basicConfig(handlers=[handler])
    # No line names these, and finding them takes longer than writing it. See "Optimization" in the logging HOWTO.
    logging._srcfile, logging.logThreads, logging.logMultiprocessing = None, False, False
    for package in ("proofmill_kernels", "proofmill_server"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


class _Formatter(logging.Formatter):
    """A formatter for both formats. A record may add fields with `extra={"fields": {...}}`."""

    def __init__(self, process: str, is_json: bool) -> None:
        super().__init__()
        self._process = process
        self._is_json = is_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"request_id": request_id.get()} if request_id.get() else {}
        fields |= getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            fields["exception"] = _described(error)
        if self._is_json:
            head = {"time": time, "level": record.levelname.lower(), "process": self._process, "pid": record.process}
            return json.dumps({**head, "message": record.getMessage(), **fields})
        words = [time, record.levelname, f"{self._process}[{record.process}]", record.getMessage()]
        text = " ".join([*words, *(f"{name}={value}" for name, value in fields.items())])
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _described(error: BaseException) -> str:
    """Returns an exception's type and stack. Its text is included only where it cannot quote an operand."""
    frames = " < ".join(f"{f.filename}:{f.lineno}" for f in reversed(traceback.extract_tb(error.__traceback__)))
    text = f": {error}" if isinstance(error, EngineError | OSError | AssertionError) else ""
    return f"{type(error).__name__}{text} at {frames}"
