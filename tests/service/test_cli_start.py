"""A command that calls a running service does little else: it imports few modules, and leaves a known key unread."""

import gzip
import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random

import pytest
import typer

import proofmill
from proofmill_server.cli import app
from proofmill_server.cli.commands import PLAIN_COMMANDS
from proofmill_server.cli.configured_client import configured_client
from proofmill_server.cli.plain_arguments import plain_arguments
from proofmill_server.cli.plain_client import plain_client
from proofmill_server.security.credentials import mint
from tests.circuits import DEMO, container, sections_of
from tests.support import totals

pytestmark = pytest.mark.integration

ZKEY = (DEMO / "factors.zkey").read_bytes()
TOKEN = "0123456789abcdef-token"
AUTHORITY = mint(["127.0.0.1"])["ca.crt"].decode()
SLOW_TO_IMPORT = (
    *("boto3", "cryptography", "importlib.metadata", "numpy", "prometheus_client", "pydantic", "rich"),
    *("proofmill._api.kzg", "proofmill._api.stark", "proofmill._async", "proofmill._local", "proofmill.v1.kzg_pb2"),
    *("proofmill_kernels.params", "proofmill_server.cli.serve", "proofmill_server.rpc"),
)

# Runs the command, and records what it imported and opened. Keys count as settled, however new they are.
WATCHED = """
import json, sys
from proofmill._api import file_ids
from proofmill_server.__main__ import main

file_ids._SETTLING_NS, opened = -(10**10), []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
main()
with open("record.json", "w") as record:
    json.dump({"modules": list(sys.modules), "opened": opened}, record)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watch(*words):
    done = subprocess.run([sys.executable, "-c", WATCHED, *map(str, words)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    record = json.loads(Path("record.json").read_text())
    return [name for name in SLOW_TO_IMPORT if name in record["modules"]], record["opened"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_key_is_read_only_if_it_has_changed_or_the_service_lacks_it(mill, pack):
    def prove():
        """Returns the slow imports, whether the key was opened, and how often it was sent."""
        before = totals(mill, "artifact.upload").count
        slow, opened = watch("prove", "c.zkey", DEMO / "factors.wtns", "p.json", "s.json", "--server", mill.address)
        assert mill.groth16.verify(verifying_key, proofmill.Proof.from_json("p.json", "s.json"))
        return slow, "c.zkey" in opened, totals(mill, "artifact.upload").count - before

    verifying_key = mill.groth16.verifying_key(key := mill.groth16.upload(ZKEY))
    Path("c.zkey").write_bytes(pack(ZKEY))
    assert prove() == ([], True, 0)
    assert prove() == ([], False, 0)
    mill.artifacts.delete(key)
    assert prove()[1:] == (True, 1)
    Path("c.zkey").write_bytes(pack(container(b"zkey", 1, {**sections_of(ZKEY), 11: b""})))
    assert prove()[1:] == (True, 1)


def test_other_calls_import_as_little(mill):
    Path(".env").write_text(f"PROOFMILL_SERVER={mill.address}\nPROOFMILL_TOKEN={TOKEN}\n")
    proof = mill.groth16.prove(key := mill.groth16.upload(ZKEY), DEMO / "factors.wtns")
    files = {"key.json": mill.groth16.verifying_key(key).to_json(), "s": proof.public_json(), "p": proof.to_json()}
    for name, content in (files | {"points.json": [[1, 2]], "scalars.json": [7]}).items():
        Path(name).write_text(json.dumps(content))
    assert watch("verify", *files)[0] == []
    assert watch("msm", "points.json", "scalars.json", "--group", "bn254.g1")[0] == []
    assert watch("status")[0] == ["rich"]


@pytest.mark.parametrize("name", PLAIN_COMMANDS)
def test_a_plain_command_line_means_what_it_does_to_typer(name):
    command, rng, plain = typer.main.get_command(app).commands[name], Random(name), 0
    flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
    values = ["a", "b=c", "-", "", "--", "-x", "--help", "cpu", "CPU", "be", "4", "caf\udce9"]
    phrases = [[word] for word in (*values, *flags, *map("=".join, product(flags, values)))]
    phrases += map(list, product(flags, values))
    for _ in range(600):
        line = [["a"]] * rng.choice([0, 3, 3]) + [["--group", "g"]] * (name == "msm") + rng.sample(phrases, 2)
        words = [word for phrase in rng.sample(line, len(line) - rng.randrange(2)) for word in phrase]
        if (arguments := plain_arguments(command.callback.__wrapped__, words)) is not None:
            plain += 1
            parsed = command.make_context(name, [*words]).params
            assert arguments == {key: list(v) if isinstance(v, tuple) else v for key, v in parsed.items()}, words
    assert plain > 10


def test_wrong_usage_that_a_command_finds_is_reported_by_typer():
    done = subprocess.run([sys.executable, "-m", "proofmill_server", "prove", "one"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "proofmill prove [OPTIONS]" in done.stderr


@pytest.mark.parametrize(
    ("variables", "dotenv"),
    [
        ({}, "PROOFMILL_SERVER=a:1\nPROOFMILL_WORKERS=2"),
        ({"proofmill_server": "b:1", "PROOFMILL_TOKEN": ""}, f"PROOFMILL_SERVER=a:1\nPROOFMILL_TOKEN={TOKEN}"),
        ({"PROOFMILL_SERVER": "a:1", "PROOFMILL_TOKEN": "file:token", "PROOFMILL_TLS_CA": "file:ca"}, ""),
        (
            {"PROOFMILL_TLS_CA": "system", "N": "2"},
            "\ufeffexport PROOFMILL_SERVER='a:1'\nPROOFMILL_TIMEOUT_SECONDS=${N}",
        ),
        ({"PROOFMILL_SERVER": "a:1", "PROOFMILL_TLS_SERVER_NAME": "b", "PROOFMILL_PORT": "from Kubernetes"}, ""),
    ],
)
def test_plain_settings_mean_what_they_do_to_the_schema(monkeypatch, variables, dotenv):
    configure(monkeypatch, variables, dotenv)
    monkeypatch.setattr(proofmill, "Client", lambda address, tls, **options: (address, bool(tls), options))
    assert plain_client(None) == configured_client(None, None, False)
    assert plain_client("c:1") == configured_client("c:1", None, False)


@pytest.mark.parametrize(
    "line",
    [
        *("TIMEOUT_SECONDS=0", "TIMEOUT_SECONDS=nan", "TIMEOUT_SECONDS=soon", "TOKEN=short", "TOKEN=file:missing"),
        *("TOKEN=aws-sm:name", "TOKEN=file:pipe", "TLS_CA=file:token", "TLS_CA=file:cut", "TLS_KEY=file:ca"),
        *("SERVR=a:1", "TOKEN"),
    ],
)
def test_other_settings_are_left_to_the_schema(monkeypatch, line):
    configure(monkeypatch, {}, f"PROOFMILL_{line}")
    assert plain_client("127.0.0.1:1") is None


def configure(monkeypatch, variables, dotenv):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for name, text in {".env": dotenv, "token": f"{TOKEN}\n", "ca": AUTHORITY, "cut": AUTHORITY[:200]}.items():
        Path(name).write_text(text)
    os.mkfifo("pipe")
