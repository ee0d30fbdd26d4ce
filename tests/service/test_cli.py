import json
import signal
import subprocess
import sys

import pytest

import proofmill
from proofmill_server.cli.workloads import WORKLOADS
from tests.circuits import DEMO, container, sections_of
from tests.processes import free_address
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.support import known_points, reference_msm
from tests.swirl_jobs import lookup_job

pytestmark = pytest.mark.integration

COMMAND = [sys.executable, "-m", "proofmill_server"]
POINTS, LOGARITHMS = known_points("bn254.g2", 3)
EXPECTED = reference_msm("bn254.g2", LOGARITHMS, [1, 2, 255])


def run(*arguments, status=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_msm_from_packed_files_on_a_private_service(tmp_path):
    (tmp_path / "points").write_bytes(encode_points(CURVES["bn254.g2"], POINTS, "ethereum"))
    (tmp_path / "scalars").write_bytes(bytes([1, 2, 255]))
    flags = "--group", "bn254.g2", "--encoding", "ethereum", "--scalar-bytes", 1, "--backend", "cpu"
    done = run("msm", tmp_path / "points", tmp_path / "scalars", *flags)
    assert done.stdout.strip() == encode_points(CURVES["bn254.g2"], [EXPECTED], "ethereum").hex()
    assert "private service" in done.stderr


def test_from_inputs_to_calldata(mill, tmp_path):
    server, outputs = ("--server", mill.address), (tmp_path / "proof.json", tmp_path / "public.json")
    run("witness", DEMO / "factors.wasm", DEMO / "input.json", tmp_path / "witness.wtns", *server)
    assert (tmp_path / "witness.wtns").read_bytes() == (DEMO / "factors.wtns").read_bytes()
    run("artifacts", "upload", DEMO / "factors.wasm", "--name", "factors", *server)
    run("fullprove", DEMO / "input.json", DEMO / "factors.zkey", *outputs, "--circuit", "factors", *server)
    assert json.loads(f"[{run('calldata', *outputs[::-1]).stdout}]")[3] == [f"0x{2**64 + 1:064x}"]
    swapped = DEMO / "input.json", DEMO / "factors.zkey", DEMO / "factors.wasm"
    assert "it is a proving key; are the arguments in order?" in run("fullprove", *swapped, *outputs, status=1).stderr


def test_a_swirl_job(mill, tmp_path):
    (job := tmp_path / "job.json").write_text(json.dumps(lookup_job()))
    run("swirl", "prove", job, tmp_path / "proof", "--server", mill.address)
    assert (tmp_path / "proof").read_bytes() == mill.swirl.prove_job(job)
    assert "would be overwritten" in run("swirl", "prove", tmp_path / "proof", job, status=1).stderr


def test_artifacts_and_msm_from_json(mill, tmp_path):
    server = "--server", mill.address
    (tmp_path / "points.JSON").write_text(json.dumps([*POINTS, None]), encoding="utf-16")
    (tmp_path / "scalars.json").write_text('[1, "2",\r\n"0xff", 9]', encoding="utf-8-sig")
    artifact_id = run("artifacts", "upload", tmp_path / "points.JSON", "--group", "bn254.g2", *server).stdout.strip()
    run("artifacts", "name", artifact_id, "srs", *server)
    assert "srs" in run("artifacts", *server).stdout
    assert [a["id"] for a in json.loads(run("artifacts", "list", "--json", *server).stdout)] == [artifact_id]
    done = run("msm", "--bases", "srs", tmp_path / "scalars.json", "--group", "bn254.g2", "--json", *server)
    assert tuple(tuple(map(int, c)) for c in json.loads(done.stdout)["xy"]) == EXPECTED
    run("artifacts", "delete", "srs", *server)
    assert "no artifact '[red]srs'" in run("artifacts", "delete", "[red]srs", *server, status=1).stderr


@pytest.mark.parametrize(
    ("content", "complaint"), [(None, "cannot read"), ("[1,", "not JSON"), ("{}", "JSON list"), ("[1.5]", "item 0")]
)
def test_bad_files_are_named(tmp_path, content, complaint):
    if content:
        (tmp_path / "s.json").write_text(content)
    done = run("msm", "unread", tmp_path / "s.json", "--group", "pallas", status=1)
    assert complaint in done.stderr
    assert "s.json" in done.stderr


def test_demo_bench_and_devices(mill):
    server = "--server", mill.address
    assert {"Correct:", "Verified,"} < set(run("demo", *server).stdout.split())
    (row,) = json.loads(run("bench", "--log-size", 6, "--runs", 1, "--json", *server).stdout)["msm"]
    assert 0 < row["worker"] < row["shared_memory"]
    assert "Shared memory" in run("bench", "--log-size", 0, "--runs", 1, *server).stdout
    assert json.loads(run("devices", "--json", *server).stdout)[0]["operations"]["msm"]["count"] > 0
    assert "fixed_base" in run("devices", *server).stdout


def test_bench_times_every_kind_of_operation_and_leaves_what_was_stored():
    with proofmill.local("cpu") as mill:
        key, flags = mill.groth16.upload(DEMO / "factors.zkey"), ["--runs", 1, "--server", mill.address]
        report = json.loads(run("bench", "--operation", "all", "--log-size", 2, "--json", *flags).stdout)
        assert [row["operation"] for row in report["operations"]] == [*WORKLOADS]
        assert len(report["msm"]) == 1
        assert [artifact.id for artifact in mill.artifacts.list()] == [key.id]
        printed = run("bench", "--operation", "ntt", *flags).stdout
        assert ("ntt" in printed, "MSM" in printed) == (True, False)


def test_doctor_says_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    checks = {finding["backend"]: finding for finding in json.loads(run("doctor", "--json").stdout)}
    assert [checks[backend]["works"] for backend in ("cuda", "opencl", "cpu")] == [False, False, True]
    assert "install" in checks["opencl"]["detail"]


def test_serve_until_a_signal(tmp_path):
    arguments = ["serve", "--listen", "127.0.0.1:0", "--backend", "cpu", "--store", tmp_path]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as service:
        try:
            address = next(line for line in service.stderr if "serving" in line).split()[-3]
            with proofmill.Client(address) as mill:
                assert mill.field("bn254.fr").mul([2, 3], [5, 7]).to_ints() == [10, 21]
        finally:
            service.send_signal(signal.SIGTERM)
    assert service.returncode == 0


def test_setup_prove_and_verify(mill, tmp_path):
    server = "--server", mill.address
    zkey, key, proof, public = (tmp_path / name for name in ("c.zkey", "key.json", "proof.json", "public.json"))
    assert "not for production" in run("setup", DEMO / "factors.r1cs", zkey, "--verification-key", key, *server).stderr
    run("prove", zkey, DEMO / "factors.wtns", proof, public)
    assert json.loads(public.read_text()) == [str(2**64 + 1)]
    run("artifacts", "upload", zkey, "--name", "factors", *server)
    run("prove", "--key", "factors", DEMO / "factors.wtns", proof, public, *server)
    assert run("verify", key, public, proof, *server).stdout == "OK\n"
    assert "are the arguments in order" in run("verify", key, proof, public, *server, status=1).stderr
    public.write_text('["15"]')
    assert "not a valid proof" in run("verify", key, public, proof, *server, status=1).stderr


def test_a_failed_proof_leaves_the_files_as_they_were(mill, tmp_path):
    wtns = bytearray((DEMO / "factors.wtns").read_bytes())
    wtns[-32] ^= 1
    (tmp_path / "wrong.wtns").write_bytes(wtns)
    (tmp_path / "proof.json").write_text("earlier")
    zkey, outputs = DEMO / "factors.zkey", (tmp_path / "proof.json", tmp_path / "public.json")
    for arguments, complaint in [
        ((zkey, tmp_path / "wrong.wtns", *outputs), "wrong.wtns: the witness does not satisfy"),
        ((DEMO / "factors.wtns", zkey, *outputs), "are the arguments in order"),
        ((zkey, DEMO / "factors.wtns", outputs[0], tmp_path / "missing/public.json"), "cannot write"),
        ((zkey, tmp_path / "wrong.wtns", tmp_path / "wrong.wtns", outputs[1]), "named twice"),
        ((zkey, DEMO / "factors.wtns", tmp_path / "wrong.wtns", outputs[1]), "is a witness, and would be overwritten"),
    ]:
        assert complaint in run("prove", *arguments, "--server", mill.address, status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["proof.json", "wrong.wtns"]
    assert (outputs[0].read_text(), (tmp_path / "wrong.wtns").read_bytes()) == ("earlier", wtns)


def test_keys_that_cannot_be_made_again_are_not_overwritten(tmp_path):
    sections = sections_of((DEMO / "factors.zkey").read_bytes())
    (ceremony := tmp_path / "final.zkey").write_bytes(container(b"zkey", 1, sections | {10: bytes(64) + b"\1\0\0\0"}))
    assert "a key from a ceremony" in run("setup", DEMO / "factors.r1cs", ceremony, status=1).stderr
    (key := tmp_path / "key.json").write_text('{"vk_alpha_1": []}')
    done = run("prove", ceremony, DEMO / "factors.wtns", key, tmp_path / "public.json", status=1)
    assert "is a verification key" in done.stderr


def test_points_without_a_group(tmp_path):
    (tmp_path / "points.json").write_text("[]")
    assert "give --group" in run("artifacts", "upload", tmp_path / "points.json", status=1).stderr


def test_a_scheduler_without_workers_says_so(processes, monkeypatch):
    address = free_address()
    flags = "--listen", address, "--worker-addresses", f"{free_address()},{free_address()}"
    processes.await_serving(processes.start(*COMMAND, "scheduler", *flags))
    monkeypatch.setenv("PROOFMILL_TIMEOUT_SECONDS", "3")
    complaints = run("artifacts", "--server", address, status=1).stderr
    assert f"no worker of {address} is up" in complaints
    assert "no worker was ready" in complaints or "within the timeout" in complaints
