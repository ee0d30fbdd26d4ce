"""The tests of the Go module for gnark against a live service, and its README's ways to install it."""

import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.integration.clients import go
from tests.processes import output_of, program, workers_of
from tests.support import clear_out, start

pytestmark = [pytest.mark.integration, pytest.mark.timeout(2400)]

MODULE = ROOT / "client/go/gnark"
GNARK, OLDEST, NEWEST = "github.com/consensys/gnark", "v0.14.0", "v0.16.1"
TOKEN = "a-token-for-the-tests-of-gnark"

CUDA = pytest.param("cuda", marks=pytest.mark.gpu)


@cache
def compiled_tests(*flags):
    """Builds the module's tests once for each set of flags, into the session's working directory."""
    path = Path(f"gnark-tests-{compiled_tests.cache_info().currsize}").resolve()
    go("test", "-c", "-vet=off", "-o", path, *flags, ".", module="gnark")
    return path


def run_tests(processes, backend, *arguments, flags=()):
    """Runs Go's tests against a service of their own, which must then hold no handle. Returns the names that passed."""
    start(backend).close()  # or skip
    socket, tokens = processes.directory / "socket", processes.directory / "tokens"
    tokens.write_text(TOKEN)
    service = processes.proofmill("serve", backend=backend, socket=socket, tokens=f"file:{tokens}", workers=1)
    (worker,) = workers_of(service.pid)
    env = {
        "PROOFMILL_SERVER": service.address,
        "PROOFMILL_SOCKET": socket,
        "PROOFMILL_TOKEN": TOKEN,
        "WORKER_PID": str(worker),
    }
    printed = output_of(compiled_tests(*flags), "-test.v", *arguments, env=env)
    clear_out(processes.client(service, token=TOKEN))
    return set(re.findall(r"--- PASS: Test(\S+)", printed))


@pytest.mark.parametrize("backend", ["cpu", pytest.param("opencl", marks=pytest.mark.slow), CUDA])
def test_everything_but_the_heavy_circuits(processes, backend):
    passed = run_tests(processes, backend)
    assert {"PlonkOutlivesItsWorker", "GnarkAcceptsTheProofs/plonk/bls12_377/lookup"} <= passed


def test_opencl_proves_with_commitments(processes):
    cases = {f"GnarkAcceptsTheProofs/{system}/bn254/two_commitments" for system in ("groth16", "plonk")}
    assert cases <= run_tests(processes, "opencl", "-test.run", "GnarkAcceptsTheProofs//bn254/two_commitments")


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("backend", ["cpu", "opencl", CUDA])
@pytest.mark.parametrize("system", ["groth16", "plonk"])
@pytest.mark.parametrize(
    "case",
    [
        "HeavyRecursiveVerifiersAcceptTheProofs/{}/bn254",
        *(
            f"Heavy{circuit}/{{}}/{curve}"
            for circuit in ("Signature", "RecursiveVerifierIsProved")
            for curve in ("bn254", "bls12_381", "bls12_377")
        ),
    ],
)
def test_a_heavy_circuit(processes, backend, system, case):
    name = case.format(system)
    assert name in run_tests(processes, backend, "-test.run", name, flags=["-tags=heavy"])


@pytest.mark.slow
def test_everything_but_the_heavy_circuits_on_the_newest_gnark(processes, tmp_path):
    for name in ("go.mod", "go.sum"):
        shutil.copy(MODULE / name, tmp_path)
    flags = f"-modfile={tmp_path / 'go.mod'}", "-mod=mod"
    go("get", flags[0], f"{GNARK}@{NEWEST}", module="gnark")
    assert "GnarkAcceptsTheProofs" in run_tests(processes, "cpu", flags=flags)


def commands_under(heading):
    """Returns the first block of shell commands after a heading of the README."""
    return re.search(rf"# {heading}\n.*?```sh\n(.*?)```", (MODULE / "README.md").read_text(), re.DOTALL)[1]


def repository_in(directory, env):
    """Commits the Go client as it is in this tree, and no other folder, to a new repository."""
    shutil.copytree(ROOT / "client/go", directory / "client/go", ignore=shutil.ignore_patterns("build"))
    author = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    for command in (["init", "--initial-branch=main"], ["add", "."], [*author, "commit", "--message=Add the client"]):
        output_of(program("git"), "-C", directory, *command, env=env)
    return directory


@pytest.mark.parametrize(
    ("version", "heading"),
    [
        (OLDEST, "From a git URL"),
        (NEWEST, "From a clone"),
        pytest.param(OLDEST, "From a clone", marks=pytest.mark.slow),
        pytest.param(NEWEST, "From a git URL", marks=pytest.mark.slow),
    ],
)
def test_a_new_project_proves_by_following_the_readme(processes, tmp_path, version, heading):
    program("go")  # or skip
    env = {"GIT_CONFIG_GLOBAL": tmp_path / "gitconfig", "PROOFMILL_SERVER": processes.proofmill("serve").address}
    repository = repository_in(tmp_path / "repository", env)
    env |= {"CLONE": ROOT, "GIT_URL": repository.as_uri(), "REVISION": "main"}
    (project := tmp_path / "project").mkdir()
    shutil.copy(MODULE / "examples/prove/main.go", project)
    script = f"""
        cd "$1"
        go mod init example.com/project
        go get {GNARK}@{version}
        {commands_under(heading)}
        go list -m {GNARK}
        go run .
    """
    printed = output_of("bash", "-euc", script, "bash", project, env=env)
    assert f"{GNARK} {version}\n" in printed
    assert re.findall(r"gnark accepts the (\w+) proof", printed) == ["Groth16", "PLONK"]
