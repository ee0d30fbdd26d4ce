"""What a handle says of itself. It is WORKER.RANDOM: it names its worker, for routing, and cannot be guessed."""

import re
import secrets

from proofmill import HandleLost, NotFound

_HANDLE = re.compile(r"([0-9a-f]{12})\.[0-9a-f]{1,48}")


def new_worker_id() -> str:
    return secrets.token_hex(6)


def new_handle(worker_id: str) -> str:
    return f"{worker_id}.{secrets.token_hex(12)}"


def worker_of(handle: str) -> str | None:
    """None for a text that is no handle."""
    match = _HANDLE.fullmatch(handle)
    return match[1] if match else None


def lost(handle: str) -> HandleLost:
    message = f"the worker that held {handle} is gone, and the data with it; send the data again"
    return HandleLost(message, "HANDLE_LOST", metadata={"handle": handle})


def not_found(handle: str) -> NotFound:
    message = f"there is no handle {handle[:60]!r}: it was released, its lease ran out, or it never existed"
    return NotFound(message, "HANDLE_NOT_FOUND", metadata={"handle": handle[:60]})
