"""A circuit is a stranger's program. Whatever it does, it is refused clearly, and the worker serves on."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import wasmtime

import proofmill
from tests.circuits import DEMO, values_of, wasm_circuit
from tests.processes import Processes, is_running, witness_processes_of
from tests.support import eventually, refused

pytestmark = pytest.mark.integration

LOOP = "(loop $again (br $again))"
GROW = """(loop $again (br_if $again (i32.ne (memory.grow (i32.const 16)) (i32.const -1))))
    (call $fail (i32.const 5))"""
SECRET = 918273645546372819


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("worker")) as processes:
        limits = {"witness_seconds": 3, "witness_memory_limit": "64MiB", "witness_processes": 2}
        worker = processes.proofmill("worker", log_level="debug", env={"AWS_SECRET_ACCESS_KEY": "x"}, **limits)
        worker.mill, worker.processes = processes.client(worker), processes
        yield worker


@pytest.fixture
def mill(worker):
    yield worker.mill
    assert values_of(worker.mill.circom.witness(worker.mill.circom.upload(wasm_circuit()), {"a": 7})) == [1, 7]


@pytest.mark.parametrize(
    ("run", "reason", "saying"),
    [
        (LOOP, "LIMIT_EXCEEDED", r"more than 3 s \(PROOFMILL_WITNESS_SECONDS\)"),
        (GROW, "LIMIT_EXCEEDED", "more than 67,108,864 bytes of memory"),
        ("(call $set (i32.const 0) (i32.const 0) (i32.const 0))", "CIRCUIT_FAILED", "stack overflow"),
        ("(drop (i32.load (i32.const -4)))", "CIRCUIT_FAILED", "memory out of bounds"),
        ("(call $fail (i32.const 4))", "ASSERTION_FAILED", "assertion of the circuit$"),
        ("(call $fail (i32.const 1))", "UNKNOWN_SIGNAL", "'a'"),
    ],
    ids=["loops", "grows", "recurses", "strays", "asserts", "lacks"],
)
def test_what_a_circuit_does_when_it_runs(mill, run, reason, saying):
    circuit = mill.circom.upload(wasm_circuit(run=run))
    with refused(reason, saying=saying):
        mill.circom.witness(circuit, {"a": 1})


@pytest.mark.parametrize(
    ("content", "reason", "saying"),
    [
        (wasm_circuit(imports='(import "wasi_snapshot_preview1" "fd_write" (func))'), "MALFORMED_FILE", "fd_write"),
        (wasm_circuit(imports='(import "runtime" "printErrorMessage" (table 1 funcref))'), "MALFORMED_FILE", "imports"),
        (wasm_circuit(imports="(memory 1)"), "MALFORMED_FILE", "multiple memories"),
        (wasm_circuit(imports="(table 100000000 funcref)"), "LIMIT_EXCEEDED", "tables"),
        (wasm_circuit(start=GROW), "LIMIT_EXCEEDED", "bytes of memory"),
        (wasm_circuit(pages=2000), "LIMIT_EXCEEDED", "bytes of memory"),
        (wasm_circuit(signals=-1), "LIMIT_EXCEEDED", "4,294,967,295 signals"),
        (wasm_circuit(modulus=2**255 - 19), "UNKNOWN_CURVE", "other than bn128"),
        (bytes(wasmtime.wat2wasm('(module (func (export "getFrLen")))')), "MALFORMED_FILE", "from circom 1"),
        (bytes(wasmtime.wat2wasm("(module)")), "MALFORMED_FILE", "lacks circom 2's function init"),
        ((DEMO / "factors.wasm").read_bytes()[:20_000], "MALFORMED_FILE", "the circuit: it is damaged"),
    ],
    ids=range(11),
)
def test_what_is_refused_at_its_upload(mill, content, reason, saying):
    stored = mill.artifacts.list()
    with refused(reason, saying=saying):
        mill.circom.upload(content)
    assert mill.artifacts.list() == stored


def test_a_deadline_ends_the_process_and_others_are_served_meanwhile(worker, mill):
    loops, sound = mill.circom.upload(wasm_circuit(run=LOOP)), mill.circom.upload(wasm_circuit())
    with ThreadPoolExecutor() as threads:
        looping = threads.submit(mill.circom.witness, loops, {"a": 1}, timeout=1.5)
        eventually(lambda: mill.status().workers[0].running)
        busy = witness_processes_of(worker.pid)
        assert values_of(mill.circom.witness(sound, {"a": 2})) == [1, 2]
        assert isinstance(looping.exception(), proofmill.DeadlineExceeded)
    eventually(lambda: not all(map(is_running, busy)), 1)


def test_a_process_that_is_killed_fails_only_its_own_witness(worker, mill):
    loops = mill.circom.upload(wasm_circuit(run=LOOP))
    with ThreadPoolExecutor() as threads:
        looping = threads.submit(mill.circom.witness, loops, {"a": 1})
        eventually(lambda: mill.status().workers[0].running)
        for pid in witness_processes_of(worker.pid):
            os.kill(pid, signal.SIGKILL)
        assert looping.exception().reason == "CIRCUIT_FAILED"


def test_a_process_has_neither_the_workers_secrets_nor_its_sockets(worker, mill):
    mill.circom.witness(mill.circom.upload(wasm_circuit()), {"a": 1})
    process = Path(f"/proc/{witness_processes_of(worker.pid)[0]}")
    assert not {b"AWS_", b"PROO"} & {entry[:4] for entry in (process / "environ").read_bytes().split(b"\0")}
    assert sum(str(link.readlink()).startswith("socket:") for link in (process / "fd").iterdir()) == 1


def test_inputs_are_neither_logged_nor_stored(worker, mill):
    circuit, key = mill.circom.upload(DEMO / "factors.wasm"), mill.groth16.upload(DEMO / "factors.zkey")
    for leaf in f'"{SECRET}"', SECRET, f'"{SECRET}n"':
        with pytest.raises(proofmill.InvalidInput) as caught:
            mill.groth16.full_prove(key, circuit, f'{{"factors": [3, {leaf}]}}'.encode())
        assert str(SECRET) not in str(caught.value)
    written = [path.read_bytes() for path in worker.processes.directory.rglob("*") if path.is_file()]
    assert not any(str(SECRET).encode() in content for content in written)


def test_a_looping_process_ends_with_its_worker(processes):
    worker = processes.proofmill("worker")
    mill = processes.client(worker, retry_seconds=0)
    loops = mill.circom.upload(wasm_circuit(run=LOOP))
    with ThreadPoolExecutor() as threads:
        threads.submit(mill.circom.witness, loops, {"a": 1})
        eventually(lambda: mill.status().workers[0].running)
        (child,) = witness_processes_of(worker.pid)
        worker.kill()
    eventually(lambda: not is_running(child))


def test_a_batch_keeps_its_deadline_behind_one_that_loops(mill):
    loops, key = mill.circom.upload(wasm_circuit(run=LOOP, signals=98)), mill.groth16.upload(DEMO / "factors.zkey")
    circuit = mill.circom.upload(DEMO / "factors.wasm")
    with ThreadPoolExecutor() as threads:
        looping = threads.submit(mill.groth16.full_prove_batch, key, loops, [{"a": 1}] * 20, timeout=6)
        eventually(lambda: mill.status().workers[0].running)
        with pytest.raises(proofmill.DeadlineExceeded):
            mill.groth16.full_prove_batch(key, circuit, [DEMO / "input.json"] * 2, timeout=0.5)
        eventually(lambda: len(mill.status().workers[0].running) == 1)
        assert not looping.done()
    assert all(mill.groth16.verify_batch(key, mill.groth16.full_prove_batch(key, circuit, [DEMO / "input.json"] * 3)))
