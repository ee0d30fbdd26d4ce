"""A private service in a child process."""

import json
import os
import shutil
import signal
import subprocess
import sys
import weakref
from contextlib import suppress
from importlib.util import find_spec

from proofmill._client import Client
from proofmill._core import forks
from proofmill._errors import InvalidInput, Unavailable
from proofmill.wire.scratch import scratch_directory

_STOP_SECONDS = 30


class LocalClient(Client):
    """A client that owns a private service in a child process.

    Closing it stops the service, and so does the end of this process, however that comes.
    """

    def __init__(self, address: str, service: "_Service", timeout: float | None) -> None:
        super().__init__(address, timeout=timeout)
        self.pid = service.process.pid
        self._transport.connection.retry_policy.may_restart = False
        # Tied to the transport, which fields, groups and results also hold.
        self._stop = weakref.finalize(self._transport.connection, service.stop)

    def close(self) -> None:
        """Closes the client and stops its service."""
        super().close()
        self._stop()


def local(
    backend: str | None = None, *, timeout: float | None = None, **settings: str | float | os.PathLike[str]
) -> LocalClient:
    """Starts a service for this process alone, on the best device unless `backend` names one.

    `settings` are the service's, such as memory_limit="16GB". Artifacts go with it, unless `store` names a directory.
    It is one worker, unless `workers` or `fallback` asks for a scheduler in front of several.
    """
    if find_spec("proofmill_server") is None:
        message = "a local service needs the distribution proofmill; install that in place of proofmill-client"
        raise Unavailable(message, "SERVICE_DID_NOT_START")
    given = {name: str(value) for name, value in {"backend": backend, **settings}.items() if value is not None}
    try:
        service = _Service()
    except OSError as error:
        raise Unavailable(f"the local service cannot start: {error}", "SERVICE_DID_NOT_START") from error
    try:
        return LocalClient(service.start(given), service, timeout)
    except BaseException:
        service.stop()
        raise


class _Service:
    """The child process, which serves until its standard input closes, and its directory."""

    def __init__(self) -> None:
        self._is_inherited = False
        self._directory = scratch_directory()
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "proofmill_server.launch.private", self._directory],
                bufsize=0,  # a buffered pipe has a lock, which a fork may find taken
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for this process to handle
            )
        except BaseException:
            self._directory.rmdir()
            raise
        assert self.process.stdin is not None
        self._lifeline = self.process.stdin
        forks.register(self)

    def start(self, settings: dict[str, str]) -> str:
        """Sends the settings, waits for the service to listen, and returns its address."""
        assert self.process.stdout is not None
        with suppress(BrokenPipeError):  # not as an argument, which every user of the host can read
            self._lifeline.write(json.dumps(settings).encode() + b"\n")
        with self.process.stdout:
            line = self.process.stdout.readline()
        if not line:
            raise Unavailable(f"the local service {_ending(self.process.wait())}", "SERVICE_DID_NOT_START")
        report = json.loads(line)
        if "error" in report:
            kind = InvalidInput if report["reason"] == "INVALID_SETTING" else Unavailable
            raise kind(report["error"], report["reason"])
        return str(report["address"])

    def stop(self) -> None:
        """Ends the process and removes its directory, unless both belong to a parent of this process."""
        if self._is_inherited:
            return
        self._lifeline.close()
        self.process.terminate()
        try:
            self.process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self._directory, ignore_errors=True)

    def after_fork(self) -> None:
        """Gives up ownership in a forked child, which may call the service but neither stops it nor keeps it alive."""
        self._is_inherited = True
        self._lifeline.close()
        forks.never_free(self.process)


def _ending(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)}) as it started"
    return f"ended at once, with status {status}; the cause is on standard error"
