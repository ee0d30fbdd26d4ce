"""Services for the benchmarks, started as a user would start them, from this checkout or from the release."""

import io
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

RELEASED_COMMIT = "d2f1381"
_SOURCE_FOLDERS = "client/python", "kernels", "server"
_ROOT = Path(__file__).parent.parent

Environment = dict[str, str]


class Service(NamedTuple):
    """A running `proofmill serve`."""

    address: str
    pid: int


@contextmanager
def released_environment() -> Iterator[Environment]:
    """Yields the variables under which Python imports the released version.

    It comes from git's history, or from the folder that RELEASED_SOURCE names.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if not (source := os.environ.get("RELEASED_SOURCE")):
            unpack_release(Path(source := scratch))
        yield importing_from(Path(source))


def unpack_release(directory: Path) -> None:
    command = ["git", "-C", str(_ROOT), "archive", RELEASED_COMMIT, *_SOURCE_FOLDERS]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(directory, filter="data")


def importing_from(source: Path) -> Environment:
    """Returns the variables under which Python imports the project from another copy of its source."""
    paths = [*(str(source / folder) for folder in _SOURCE_FOLDERS), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@contextmanager
def serving(backend: str, store: Path, environment: Environment | None = None) -> Iterator[Service]:
    """Runs `proofmill serve` on loopback, with its default settings but for those in `environment`."""
    flags = ["--listen", address := free_address(), "--backend", backend, "--store", str(store)]
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-P", "-m", "proofmill_server", "serve", *flags]
        with subprocess.Popen(command, env=os.environ | (environment or {}), stderr=log) as process:
            try:
                while "serving" not in (written := Path(log.name).read_text()):
                    if process.poll() is not None:
                        raise RuntimeError(f"the service did not start: {written}")
                    time.sleep(0.05)
                yield Service(address, process.pid)
            finally:
                process.terminate()
