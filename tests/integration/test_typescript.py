"""The TypeScript client, packed and installed, stands in for snarkjs in Node and in a browser."""

import json
import os
import re
import secrets
import shutil
import signal
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from tests.circuits import DEMO
from tests.integration.javascript.project import CLIENT, installed, node, snarkjs
from tests.json_api import JsonApi
from tests.processes import Processes, free_address, program, witness_processes_of, workers_of
from tests.support import eventually

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return installed(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A service with tokens and the demo's files, which lists the origin of `pages` under the name localhost."""
    address, pages, manage, compute = free_address(), free_address(), secrets.token_hex(), secrets.token_hex()
    origin = f"http://{pages.replace('127.0.0.1', 'localhost')}"
    tokens = json.dumps({"default": {"manage": [manage], "compute": [compute]}})
    with Processes(tmp_path_factory.mktemp("service")) as processes:
        processes.proofmill("serve", http=address, http_origins=origin, tokens=tokens)
        api = JsonApi(address, token=manage)
        assert api("POST circuits?name=factors", (DEMO / "factors.wasm").read_bytes()).ok
        assert api("POST keys?name=factors-key", (DEMO / "factors.zkey").read_bytes()).ok
        env = {"PROOFMILL_URL": f"http://{address}", "PROOFMILL_TOKEN": manage, "COMPUTE_TOKEN": compute}
        yield SimpleNamespace(env=env, pages=pages)


def accepted(project, proved):
    (project / "proof.json").write_text(json.dumps(proved["proof"]))
    (project / "public.json").write_text(json.dumps(proved["publicSignals"]))
    verdict = snarkjs(project, "groth16", "verify", "verification_key.json", "public.json", "proof.json")
    return proved["publicSignals"] == ["15"] and "OK!" in verdict


def test_it_does_what_snarkjs_does_in_node(project, service):
    report = node(project, "--test-reporter=tap", "client.test.js", **service.env)
    assert re.search(r"^# pass [1-9]", report, re.MULTILINE), report


def test_a_typed_program_runs_as_an_es_module_and_as_commonjs(project, service, tmp_path):
    shutil.copy(project / "consumer.cts", project / "consumer.mts")
    flags = "--strict", "--skipDefaultLibCheck", "--module", "node16", "--target", "es2022"
    node(project, CLIENT / "node_modules/typescript/bin/tsc", *flags, "consumer.cts", "consumer.mts")
    (token := tmp_path / "token").write_text(service.env["COMPUTE_TOKEN"] + "\n")
    env = service.env | {"PROOFMILL_TOKEN": f"file:{token}"}
    for script in "consumer.mjs", "consumer.cjs":
        assert accepted(project, json.loads(node(project, script, **env)))


def test_the_readmes_examples_run(project, service):
    examples = re.findall(r"```js\n(.*?)```", (CLIENT / "README.md").read_text(), re.DOTALL)
    outputs = [node(project, "--input-type=module", "--eval", example, **service.env) for example in examples]
    calldata, *others = (output.splitlines()[-1] for output in outputs)
    assert json.loads(f"[{calldata}]")[-1] == [f"0x{15:064x}"]
    assert others == ["true", "[ '15' ]", "ASSERTION_FAILED"]


def test_a_page_proves_if_its_origin_is_listed(project, service, tmp_path):
    chromium = program(os.environ.get("CHROMIUM", "chromium"))
    # A custom section makes it a circuit that the page has to upload.
    (project / "page.wasm").write_bytes((DEMO / "factors.wasm").read_bytes() + b"\0\5\4page")
    host, port = service.pages.split(":")
    with Processes(tmp_path) as processes:
        processes.start(sys.executable, "-m", "http.server", "-b", host, "-d", project, port, listening=service.pages)
        pages = f"http://localhost:{port}", f"http://{service.pages}"
        output = node(project, "browser.js", *pages, CHROMIUM=chromium, **service.env)
    listed, unlisted = map(json.loads, output.splitlines())
    assert isinstance(listed, list), listed
    assert [accepted(project, proved) for proved in listed] == [True] * 3
    assert (unlisted["name"], unlisted["reason"]) == ("ProofmillError", "UNAVAILABLE")
    assert f"PROOFMILL_HTTP_ORIGINS does not list {pages[1]}" in unlisted["message"]


def test_a_job_whose_worker_is_killed_completes(project, tmp_path):
    script = """
        import { jobs } from "proofmill";
        const job = await jobs.fullProve({ factors: [3, 5] }, "factors.wasm", "factors.zkey");
        console.log(JSON.stringify(await jobs.result(job, { timeout: 120_000 })));
    """
    command = "--input-type=module", "--eval", script
    with Processes(tmp_path) as processes:
        service = processes.proofmill("serve", http=(address := free_address()), worker_timeout_seconds=4)
        env, api = {"PROOFMILL_URL": f"http://{address}"}, JsonApi(address)
        node(project, *command, **env)  # which starts the witness processes
        (worker,) = workers_of(service.pid)
        held = witness_processes_of(worker)
        try:
            for pid in held:
                os.kill(pid, signal.SIGSTOP)
            client = processes.start("env", "-C", project, "node", *command, env=env)
            eventually(lambda: "running" in [job["metadata"]["state"] for job in api("GET jobs").ok["jobs"]])
            os.kill(worker, signal.SIGKILL)
        finally:
            for pid in held:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert client.wait() == 0, processes.log(client)
        assert accepted(project, json.loads(processes.log(client)))
