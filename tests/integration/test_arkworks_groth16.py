"""ark-groth16's users, through the Rust client and a live service."""

import os
import re
import shutil

import pytest

from tests.circuits import DEMO
from tests.conftest import ROOT
from tests.integration.clients import cargo
from tests.processes import output_of, program
from tests.support import start, totals

pytestmark = pytest.mark.timeout(2400)

CRATE = ROOT / "client/rust"
# With the crate's own folder and profile, what is already compiled serves again.
SHARED_BUILD = {
    "CARGO_TARGET_DIR": os.environ.get("CARGO_TARGET_DIR", CRATE / "target"),
    "CARGO_PROFILE_DEV_DEBUG": "0",
}


@pytest.mark.parametrize(
    ("backend", "tests", "count"),
    [
        pytest.param("cpu", "::groth16::", 16, marks=pytest.mark.integration),
        pytest.param("opencl", "ark06::groth16::proofs::on_bn254", 1, marks=pytest.mark.integration),
        pytest.param("opencl", "::groth16::", 16, marks=pytest.mark.slow),
        pytest.param("cuda", "::groth16::", 16, marks=pytest.mark.gpu),
    ],
)
def test_ark_groth16_accepts_the_proofs(processes, backend, tests, count):
    start(backend).close()  # skips where the backend is missing
    service = processes.proofmill("serve", backend=backend)
    arguments = "--test", "live", "--", "--ignored", "--test-threads=1", tests
    assert f"ok. {count} passed" in cargo("test", *arguments, env={"PROOFMILL_SERVER": service.address})
    # Some keys are uploaded again and again, and the bytes of each were sent once.
    mill = processes.client(service)
    uploads = totals(mill, "artifact.upload")
    assert uploads.count - uploads.error_count == len(mill.artifacts.list())


@pytest.mark.slow
def test_ark_circom_keys_prove(processes, vectors):
    zkeys = os.pathsep.join(map(str, sorted(vectors.resolve().glob("groth16/bn254_*"))))
    env = {**SHARED_BUILD, "PROOFMILL_SERVER": processes.proofmill("serve").address, "DEMO": DEMO, "ZKEYS": zkeys}
    manifest = CRATE / "tests/ark-circom/Cargo.toml"
    assert "3 passed" in output_of(program("cargo"), "test", "--locked", "--manifest-path", manifest, env=env)


@pytest.mark.integration
def test_the_vendored_crate_proves_as_its_readme_says(processes, tmp_path):
    """Only this crate is taken from the vendored copy, so that its dependencies need not be compiled once more."""
    project = _readme_project(tmp_path, f'git = "{_repository(tmp_path).as_uri()}"')
    _enable_what_the_tests_do(project)
    settings = _vendor(project)
    settings.write_text(re.sub(r"\[source\.crates-io\]\n.*\n", "", settings.read_text()))
    assert _run(project, processes, SHARED_BUILD) == "valid: true\n"


@pytest.mark.slow
def test_a_new_project_proves_offline_from_a_clone_and_from_a_url(processes, tmp_path):
    """Both are in one folder, so that the dependencies are compiled once."""
    repository = _repository(tmp_path)
    offline = {"CARGO_HOME": tmp_path / "no-registry", "CARGO_PROFILE_DEV_DEBUG": "0"}
    for source in f'path = "{repository}/client/rust"', f'git = "{repository.as_uri()}"':
        project = _readme_project(tmp_path, source)
        _vendor(project)
        assert _run(project, processes, offline) == "valid: true\n"


def _repository(directory):
    """Commits the crate's folder, as it is now, to a repository that has nothing else."""
    repository = directory / "repository"
    shutil.copytree(CRATE, repository / "client/rust", ignore=shutil.ignore_patterns("target"))
    git = program("git"), "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Add the crate"]:
        output_of(*git, *command)
    return repository


def _readme_project(directory, source):
    """Makes a project from the README's first manifest and program. `source` says where it finds the crate."""
    dependencies, main, *_ = re.findall(r"```.+\n((?s:.*?))```", (CRATE / "README.md").read_text())
    project = directory / "project"
    _write_package(project, dependencies.replace('git = "URL"', source), "main.rs", main)
    return project


def _enable_what_the_tests_do(project):
    """Gives every dependency the version and the features with which the crate's own tests have compiled it."""
    manifest = project / "Cargo.toml"
    crate = re.search(r"^proofmill = .*\[", manifest.read_text(), re.MULTILINE)[0]
    others = re.search(r"\[dev-dependencies\]\n(.+\n)+", (CRATE / "Cargo.toml").read_text())[0].replace("dev-", "", 1)
    _write_package(project / "features", f'{others}{crate}"ark-groth16-05", "halo2curves"] }}\n', "lib.rs", "")
    manifest.write_text(manifest.read_text() + 'features = { path = "features" }\n')
    shutil.copy(CRATE / "Cargo.lock", project)


def _write_package(directory, dependencies, file, code):
    (directory / "src").mkdir(parents=True, exist_ok=True)
    (directory / "src" / file).write_text(code)
    (directory / "Cargo.toml").write_text(f'[package]\nname = "{directory.name}"\nedition = "2021"\n\n{dependencies}')


def _vendor(project):
    """Copies the dependencies into the project, and returns the file of settings that leads Cargo to them."""
    (settings := project / ".cargo/config.toml").parent.mkdir(exist_ok=True)
    settings.write_text(_cargo_in(project, "vendor"))
    return settings


def _run(project, processes, env):
    return _cargo_in(project, "run", "--quiet", "--offline", processes.proofmill("serve").address, env=env)


def _cargo_in(project, *arguments, env=()):
    """Cargo reads the settings of the folder that it starts in."""
    return output_of("env", "-C", project, program("cargo"), *arguments, env=env)
