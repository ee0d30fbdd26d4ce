"""A private service in a child process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress

from proofmill._client import Client
from proofmill._errors import InvalidInput, Unavailable

_STOP_SECONDS = 30


class LocalClient(Client):
    """Closing it stops the service, and so does the end of this process, however that comes."""

    def __init__(self, address: str, process: "subprocess.Popen[bytes]", directory: str, timeout: float | None) -> None:
        super().__init__(address, timeout=timeout)
        self.pid = process.pid
        self._link.connection.patience.may_return = False
        # Tied to the link, which fields, groups and results also hold.
        self._stop = weakref.finalize(self._link.connection, _stop, process, directory, os.getpid())

    def close(self) -> None:
        super().close()
        self._stop()


def local(
    backend: str | None = None, *, timeout: float | None = None, **settings: str | float | os.PathLike[str]
) -> LocalClient:
    """Starts a service for this process alone, on the best device unless `backend` names one.

    `settings` are the service's, such as memory_limit="16GB". Artifacts go with it, unless `store` names a directory.
    It is one worker, unless `workers` or `fallback` asks for a scheduler in front of several.
    """
    given = {name: str(value) for name, value in {"backend": backend, **settings}.items() if value is not None}
    directory = tempfile.mkdtemp(prefix="proofmill-")
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "proofmill_server.private", directory],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for this process to handle
    )
    try:
        return LocalClient(_address(process, given), process, directory, timeout)
    except BaseException:
        _stop(process, directory, os.getpid())
        raise


def _address(process: "subprocess.Popen[bytes]", settings: dict[str, str]) -> str:
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(BrokenPipeError):  # not as an argument, which every user of the host can read
        os.write(process.stdin.fileno(), json.dumps(settings).encode() + b"\n")
    with process.stdout:
        line = process.stdout.readline()
    if not line:
        raise Unavailable(f"the local service ended at once, with status {process.wait()}", "SERVICE_DID_NOT_START")
    report = json.loads(line)
    if "error" in report:
        raise (InvalidInput if report["reason"] == "INVALID_SETTING" else Unavailable)(
            report["error"], report["reason"]
        )
    return str(report["address"])


def _stop(process: "subprocess.Popen[bytes]", directory: str, owner: int) -> None:
    if os.getpid() != owner:
        return  # a fork of the owner is exiting
    assert process.stdin is not None
    process.stdin.close()
    process.terminate()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    shutil.rmtree(directory, ignore_errors=True)
