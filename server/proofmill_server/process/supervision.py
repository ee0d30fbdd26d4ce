"""The start-up handshake between a service's main process and a child that it starts."""

import socket
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from proofmill_server.core.config import Settings

MAX_PACKET_BYTES = 128 << 10


class WorkerConfig(BaseModel):
    """The first message to a new worker process, which says how it is to run."""

    given: dict[str, Any]
    """Every setting, so that the worker depends on no file that may have changed since."""
    socket: Path
    """The path beside which the worker makes its socket for shared memory."""
    scratch: Path | None
    """The scheduler's temporary directory, to remove if the scheduler is killed."""
    number: int
    workers: int | None
    """How many workers the scheduler starts, of which this is `number`. None means one for each device."""


class StartupReply(BaseModel):
    """A new process's reply: the device that it opened, if it is a worker, or the error that stopped it."""

    device: str = ""
    devices: int = 0
    """How many devices the backend has."""
    error: str = ""
    """Why it cannot start."""
    reason: str = ""


def send_line(control: socket.socket, message: BaseModel) -> None:
    control.sendall(message.model_dump_json().encode() + b"\n")


def receive_line(control: socket.socket) -> bytes:
    """Returns a message's JSON, or nothing if the socket closes first. Its sender then waits, so none follows it."""
    with control.makefile("rb") as stream:
        return line if (line := stream.readline()).endswith(b"\n") else b""


def settings_from(given: dict[str, Any]) -> Settings:
    """Returns the settings that a child process was given, without reading .env."""
    no_file: dict[str, Any] = {"_env_file": None}
    return Settings(**no_file, **given)
