"""Starting and stopping."""

import os
import signal
import subprocess
import sys

import pytest

import proofmill
from proofmill_server.core.config import Settings
from tests.conftest import ROOT
from tests.processes import is_running
from tests.support import eventually, refused

pytestmark = pytest.mark.integration


def test_a_port_in_use(mill):
    with refused("CANNOT_LISTEN", kind=proofmill.Unavailable, saying="already in use"):
        proofmill.local("cpu", listen=mill.address)


def test_a_socket_is_not_taken_over_unless_its_service_is_dead(tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "a b%41?.sock"
    with proofmill.local("cpu", socket=path) as first:
        with refused("CANNOT_LISTEN", kind=proofmill.Unavailable, saying="another service"):
            proofmill.local("cpu", socket=path)
        assert path.is_socket()
        assert first.is_shared(first.shared_array(1, "u1"))
        os.kill(first.pid, signal.SIGKILL)
        with pytest.raises(proofmill.Unavailable, match="cannot reach"):
            first.devices()
    with proofmill.local("cpu", socket=path) as second:
        assert second.devices()[0].id == "cpu:0"


def test_a_local_service_goes_with_its_owner(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    program = "import proofmill; mill = proofmill.local('cpu'); print(mill.pid, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], env={**os.environ, "TMPDIR": scratch}, **pipes) as owner:
        pid = int(owner.stdout.readline())
        owner.kill()
    eventually(lambda: not is_running(pid))
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    "setting",
    [
        {"memory_limit": "lots"},
        {"listen": "50051"},
        {"memory": "1GB"},
        {"backend": "tpu"},
        {"store": "caf\udce9"},
        {"pin": "caf\udce9"},
        {"kernel_cache": "caf\udce9"},
    ],
)
def test_bad_settings(setting):
    with refused("INVALID_SETTING", saying=next(iter(setting))):
        proofmill.local(**setting)


def test_a_backend_asked_for_by_name_never_falls_back(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("CC", str(tmp_path / "no-such-compiler"))
    for backend in ("cuda", "cpu"):
        with refused("BACKEND_UNAVAILABLE", kind=proofmill.Unavailable):
            proofmill.local(backend)


def test_env_example_lists_every_setting_with_a_valid_value(tmp_path):
    lines = [line[2:] for line in (ROOT / ".env.example").read_text().splitlines() if line.startswith("# PROOFMILL_")]
    assert {line.partition("=")[0] for line in lines} == {f"PROOFMILL_{name.upper()}" for name in Settings.model_fields}
    (tmp_path / "env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert Settings(_env_file=tmp_path / "env").model_fields_set == set(Settings.model_fields)
