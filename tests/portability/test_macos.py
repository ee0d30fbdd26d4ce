"""The service's code for macOS, as far as Linux can run it."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from proofmill_server.process.systems import darwin, system
from tests.circuits import DEMO
from tests.processes import frontends_of, output_of, stop, workers_of
from tests.support import eventually

AS_MACOS = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "macos"), os.environ.get("PYTHONPATH", "")])}

LOCAL = """
import proofmill
from proofmill_server.process.systems import system

with proofmill.local("cpu") as mill:
    array = mill.shared_array(3, "u4")
    array[:] = 2
    print(system.__name__, mill.is_shared(array), mill.field("babybear").sum(array).to_int())
"""


def test_both_systems_have_the_same_names():
    def own(module):
        names = {name: value for name, value in vars(module).items() if not name.startswith("_")}
        return {name for name in names if name.isupper() or getattr(names[name], "__module__", "") == module.__name__}

    assert own(darwin) == own(system)


@pytest.mark.parametrize("module", [system, darwin])
def test_a_listener_is_told_from_a_connection(module):
    with socket.socket(socket.AF_UNIX) as listener, socket.create_server(("127.0.0.1", 0)) as server:
        module.bind_out_of_sight(listener)
        listener.listen()
        with socket.create_connection(server.getsockname()) as connection:
            assert [module.is_listening(each) for each in (listener, server, connection)] == [True, True, False]


@pytest.mark.integration
def test_local_and_doctor():
    assert output_of(sys.executable, "-c", LOCAL, env=AS_MACOS) == f"{darwin.__name__} False 6\n"
    findings = json.loads(output_of(sys.executable, "-m", "proofmill_server", "doctor", "--json", env=AS_MACOS))
    assert {"backend": "cpu", "works": True}.items() <= findings[-1].items()


@pytest.mark.integration
def test_serve_proves_from_inputs_replaces_its_worker_and_stops(processes):
    service = processes.proofmill("serve", frontends=2, workers=1, env=AS_MACOS)
    mill, (worker,) = processes.client(service), workers_of(service.pid)
    assert frontends_of(service.pid) == []
    circuit, key = mill.circom.upload(DEMO / "factors.wasm"), mill.groth16.upload(DEMO / "factors.zkey")
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: workers_of(service.pid) not in ([], [worker]))
    assert mill.groth16.verify(key, mill.groth16.full_prove(key, circuit, DEMO / "input.json"))
    assert mill.field("bn254.fr").sum(range(100_000)).to_int() == sum(range(100_000))
    stop(service)
    assert "Traceback" not in processes.log(service)
