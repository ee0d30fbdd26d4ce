"""Real processes: the service's own, and the components around it. All listen on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from urllib.request import urlopen

import pytest

import proofmill
from tests.support import eventually


def _own_ports():
    """Below those that the kernel hands out, and apart from other test processes', so none is taken before its use."""
    number = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(10_000 + number, 32_768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    return islice(cycle(ports), os.getpid() % len(ports), None)


_PORTS = _own_ports()


def free_address(host="127.0.0.1"):
    for port in islice(_PORTS, 1000):
        with suppress(OSError), socket.create_server((host, port)):
            return f"{host}:{port}"
    raise AssertionError(f"no port of {host} is free")


def is_listening(address):
    host, _, port = address.rpartition(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def workers_of(pid):
    """The worker processes that a scheduler has started."""
    return _children_of(pid, b"launch.supervised")


def frontends_of(pid):
    return _children_of(pid, b"launch.frontend")


def witness_processes_of(pid):
    return _children_of(pid, b"witness.process")


def _children_of(pid, module):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            state, parent = (entry / "stat").read_text().rpartition(")")[2].split()[:2]
            if int(parent) == pid and state != "Z" and module in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return sorted(found)


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Processes(ExitStack):
    """Kills what it started, at the end. Each one's output goes to a file, which `log` reads."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self._logs = {}

    def start(self, *command, env=(), listening=None):
        path = self.directory / f"{len(self._logs)}.log"
        with path.open("w") as log:
            environment = {**os.environ, **{name: str(value) for name, value in dict(env).items()}}
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        self._logs[process] = path
        self.callback(process.wait)
        self.callback(process.kill)
        if listening:
            eventually(lambda: process.poll() is not None or is_listening(listening), 120)
            assert process.poll() is None, self.log(process)
        return process

    def proofmill(
        self,
        command,
        address=None,
        *,
        command_line=(sys.executable, "-m", "proofmill_server"),
        env=(),
        wait=True,
        **settings,
    ):
        """Its `address` is where it listens."""
        address = address or free_address()
        settings = {"listen": address, "backend": "cpu", "store": self.directory / "store", **settings}
        variables = {f"PROOFMILL_{name.upper()}": value for name, value in settings.items()}
        process = self.start(*command_line, command, env={**variables, **dict(env)})
        process.address = address
        if wait:
            self.await_serving(process)
        return process

    def await_serving(self, process):
        eventually(lambda: process.poll() is not None or "serving" in self.log(process), 120)
        assert process.poll() is None, self.log(process)

    def client(self, process, **options):
        return self.enter_context(proofmill.Client(process.address, **options))

    def log(self, process):
        return self._logs[process].read_text()


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 0


def await_ready(mill, count):
    eventually(lambda: sum(worker.state == "ready" for worker in mill.status().workers) == count, 120)


def output_of(*command, stdin=None, env=()):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env={**os.environ, **dict(env)})
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def scrape(address):
    with urlopen(f"http://{address}/metrics", timeout=30) as response:
        return response.read().decode()
