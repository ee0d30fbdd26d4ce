"""Odd temporary directories, a user without a home, and slips in .env."""

import os
import pwd
import sys
import tempfile
from pathlib import Path

import pytest

import proofmill
from proofmill_server.core.config import NOWHERE, ignored_settings, load_settings
from proofmill_server.rpc.sockets import claim_unix_socket
from proofmill_server.security import sources
from tests.support import refused

ODD_NAMES = {"wide": "一時ファイル" * 5, "long": "x" * 200, "latin-1": "caf\udce9", "signs": "a b%41?#'"}


@pytest.fixture
def use_tmpdir(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:

        def use(name):
            (path := Path(parent, name)).mkdir()
            monkeypatch.setenv("TMPDIR", str(path))
            monkeypatch.setattr(tempfile, "tempdir", None)
            return path

        yield use


@pytest.fixture
def clean_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("PROOFMILL_", "XDG_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def no_home(clean_environment, monkeypatch):
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)


@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_the_default_socket_has_a_path_that_grpc_and_the_kernel_take(use_tmpdir, name):
    use_tmpdir(name)
    with claim_unix_socket(None) as path:
        assert len(f"{path}.255.fd".encode()) <= 107
    assert not path.parent.exists()


@pytest.mark.integration
@pytest.mark.parametrize("name", [*ODD_NAMES, "missing"])
def test_a_local_service_works_in_any_tmpdir(use_tmpdir, tmp_path, name):
    directory = use_tmpdir(ODD_NAMES.get(name, name))
    if name == "missing":
        directory.rmdir()
    # With an empty cache, the compiler uses the directory too.
    with proofmill.local("cpu", **{"workers": 1, "kernel_cache": tmp_path} if name == "latin-1" else {}) as mill:
        assert mill.is_shared(array := mill.shared_array(1, "u4"))
        assert mill.field("babybear").add(array, 42).to_int() == 42
    assert list(directory.glob("*")) == []


@pytest.mark.parametrize(
    ("script", "cause"), [(None, "Permission denied"), ("kill -9 $$", "signal 9"), ("exit 3", "status 3")]
)
def test_a_failed_start_says_why(monkeypatch, tmp_path, script, cause):
    (program := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o700 if script else 0o600)
    monkeypatch.setattr(sys, "executable", str(program))
    with refused("SERVICE_DID_NOT_START", kind=proofmill.Unavailable, saying=cause):
        proofmill.local("cpu")


def test_without_a_home_the_defaults_are_nowhere(no_home):
    settings = load_settings()
    assert (Path(settings.store), settings.store_cache, settings.kernel_cache) == (NOWHERE,) * 3


@pytest.mark.parametrize("setting", ["store", "socket", "kernel_cache", "store_cache"])
@pytest.mark.parametrize("path", ["~/x", "~no-such-user/x"])
def test_a_tilde_that_stands_for_no_home_is_refused(no_home, setting, path):
    with refused("INVALID_SETTING", saying=f"{setting} .* no known home"):
        load_settings(**{setting: path})


def test_a_secret_is_refused_without_a_home(no_home):
    with pytest.raises(sources.Unreadable, match="no known home"):
        sources.read("file:~/token")


@pytest.mark.integration
def test_without_a_writable_home_a_service_refuses_only_to_store(processes, monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME")
    mill = processes.client(processes.proofmill("serve", store="", env={"HOME": __file__}))
    assert mill.field("babybear").mul(6, 7).to_int() == 42
    with refused("STORE_FAILED", kind=proofmill.Internal, saying="set PROOFMILL_STORE"):
        mill.group("bn254.g1").upload([None])


@pytest.mark.integration
def test_a_local_service_needs_no_home(no_home, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import pwd\npwd.getpwuid = {}.__getitem__\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with proofmill.local("cpu") as mill:
        assert mill.field("babybear").mul(6, 7).to_int() == 42


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (
            "PROOFMILL_TOKEN=secret\n\nproofmill_token=b\n",  # pragma: allowlist secret
            "line 3 of .env sets PROOFMILL_TOKEN again, after line 1",
        ),
        ("# a comment\n\nPROOFMILL_TOKEN: secret\n", "line 3 of .env is ignored, since it is not NAME=VALUE"),
        ('PROOFMILL_TOKEN="secret\n', "line 1 of .env is ignored, since it is not NAME=VALUE"),
        ("PROOFMILL_INSECURE\n", "line 1 of .env is ignored, since it has no `=`"),
        ("PROOFMILL_TOKEN=a${secret}\n", "line 1 of .env has a ${...} that names no variable"),
        ("PROOFMILL_LISTN=secret\n", "PROOFMILL_LISTN is no setting; did you mean PROOFMILL_LISTEN?"),
    ],
)
def test_a_slip_in_dotenv_is_named_without_its_value(clean_environment, text, sentence):
    Path(".env").write_text(text)
    (found,) = ignored_settings()
    assert found.startswith(sentence)
    assert "secret" not in found


def test_a_sound_dotenv_gets_no_warning(clean_environment):
    Path(".env").write_text("A=1\r\nA=/a\r\n\r\nexport PROOFMILL_STORE=${A}${B:-/b} # note\r\n", encoding="utf-8-sig")
    assert (ignored_settings(), load_settings().store) == ([], "/a/b")


def test_two_spellings_of_one_variable(clean_environment, monkeypatch):
    monkeypatch.setenv("PROOFMILL_WORKERS", "1")
    monkeypatch.setenv("proofmill_workers", "2")
    assert ignored_settings() == [
        "PROOFMILL_WORKERS and proofmill_workers are one setting, and only one of them counts"
    ]
