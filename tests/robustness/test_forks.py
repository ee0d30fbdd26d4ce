"""Programs that fork while they hold clients. Each runs in a process of its own, so that pytest never forks."""

import sys

import pytest

import proofmill
from tests.conftest import ROOT
from tests.processes import output_of

pytestmark = pytest.mark.integration

PRELUDE = """
import asyncio, os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import proofmill
from tests.support import eventually, refused, reserved

address = sys.argv[1]

def multiplies(client):
    assert client.field("babybear").mul(6, 7, timeout=60).to_int() == 42

def in_child(work):
    if not (pid := os.fork()):
        signal.alarm(90)
        work()
        os._exit(0)
    assert (status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])) == 0, status
"""


@pytest.fixture(scope="module")
def run():
    with proofmill.local("cpu", listen="127.0.0.1:0") as mill:

        def run(program, **env):
            return output_of(sys.executable, "-c", PRELUDE + program, mill.address, env={"PYTHONPATH": ROOT, **env})

        yield run


@pytest.mark.parametrize("env", [{}, {"GRPC_ENABLE_FORK_SUPPORT": "1"}], ids=["default", "with grpcio's hooks"])
def test_children_work_although_the_parent_is_busy(run, env):
    program = """
mill, stop = proofmill.Client(address, retry_seconds=0), threading.Event()
multiplies(mill)

def busy():
    while not stop.is_set():
        assert mill.field("babybear").sum(bytes(4 << 20)).to_int() == 0

kinds = [lambda: time.sleep(0.02), lambda: multiplies(mill), lambda: multiplies(proofmill.Client(address))]
with ThreadPoolExecutor(3) as threads:
    callers = [threads.submit(busy) for _ in range(3)]
    try:
        for work in kinds * 6:
            in_child(work)
    finally:
        stop.set()
print([caller.result() for caller in callers])
"""
    assert run(program, **env) == "[None, None, None]\n"


def test_a_call_that_outlasts_the_patience_of_a_fork_is_interrupted_and_tried_again(run):
    program = """
proofmill._core.forks.WAIT_SECONDS = 0.2
with proofmill.local("cpu") as service, ThreadPoolExecutor(4) as threads:
    multiplies(service)
    asked = threading.Semaphore(0)
    patient, hasty = (proofmill.Client(service.address, token=asked.release, retry_seconds=s) for s in (60, 0))
    os.kill(service.pid, signal.SIGSTOP)
    try:
        calls = [threads.submit(multiplies, client) for client in (patient, patient, patient, hasty)]
        for _ in calls:
            asked.acquire()
        in_child(lambda: multiplies(proofmill.Client(address)))
    finally:
        os.kill(service.pid, signal.SIGCONT)
    print([call.exception() for call in calls])
"""
    assert run(program).startswith("[None, None, None, Unavailable('this process forked")


def test_a_fork_interrupts_calls_at_the_call_port_and_leaves_the_parent_its_connections(run):
    program = """
from tests.call_ports import takes_up_the_port

proofmill._core.forks.WAIT_SECONDS = 0.2
with proofmill.local("cpu", listen="127.0.0.1:0") as service, ThreadPoolExecutor(2) as threads:
    patient, hasty = (takes_up_the_port(proofmill.Client(service.address, retry_seconds=s)) for s in (60, 0))
    in_child(lambda: (multiplies(takes_up_the_port(hasty)), hasty.close()))
    multiplies(hasty)
    os.kill(service.pid, signal.SIGSTOP)
    try:
        calls = [threads.submit(multiplies, client) for client in (patient, hasty)]
        eventually(lambda: all(client._transport.connection.ports._lent for client in (patient, hasty)))
        in_child(lambda: multiplies(proofmill.Client(address)))
    finally:
        os.kill(service.pid, signal.SIGCONT)
    print([call.exception() for call in calls])
"""
    assert run(program).startswith("[None, Unavailable('this process forked")


def test_an_asynchronous_client_works_in_a_child(run):
    program = """
mill = proofmill.AsyncClient(address)

def multiply():
    print(asyncio.run(asyncio.wait_for(mill.field("babybear").mul(6, 7), 20)).to_int(), flush=True)

multiply()
time.sleep(0.5)  # until the pool counts its thread as idle, which a child would then wait for
in_child(multiply)
multiply()
"""
    assert run(program).split() == ["42"] * 3


def test_a_child_neither_holds_nor_ends_what_is_its_parents(run):
    program = """
mill = proofmill.local("cpu")
array = mill.shared_array(1 << 20, "u4")
if not (pid := os.fork()):
    assert not mill.is_shared(array)
    assert mill.field("babybear").sum(array).to_int() == 0
    mill.close()
    sys.exit(0)
assert os.waitpid(pid, 0)[1] == 0 and mill.is_shared(array)
if not (pid := os.fork()):
    time.sleep(60)
    os._exit(0)
try:
    del array
    eventually(lambda: reserved(mill) == (0, 0))
finally:
    os.kill(pid, signal.SIGKILL)
print(mill.field("babybear").mul(6, 7).to_int())
"""
    assert run(program) == "42\n"


def test_a_local_service_goes_with_its_owner_although_a_child_lives_on(run):
    program = """
from tests.processes import is_running
mill = proofmill.local("cpu")
if os.fork():
    os._exit(0)
eventually(lambda: not is_running(mill.pid))
print("gone")
"""
    assert run(program) == "gone\n"


def test_without_grpcs_fork_support_a_child_gets_an_error(run):
    program = """
def call():
    with refused("UNSAFE_FORK", kind=proofmill.Unavailable, saying="forked"):
        mill.devices()  # without a timeout, so that trying again would never end
    mill.close()

multiplies(mill := proofmill.Client(address, retry_seconds=1000))
in_child(call)
print(mill.field("babybear").mul(6, 7).to_int())
"""
    assert run(program, GRPC_ENABLE_FORK_SUPPORT="0") == "42\n"
