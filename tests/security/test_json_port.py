"""The JSON API has the TLS, the tokens, the tenants and the limits of gRPC."""

import json
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.circuits import DEMO, wasm_circuit
from tests.json_api import JsonApi
from tests.processes import free_address, stop, witness_processes_of, workers_of
from tests.security.conftest import write_credentials
from tests.support import eventually

pytestmark = pytest.mark.integration

ADMIN, PROVER, OTHER = (f"{name}-0123456789abcdef" for name in ("admin", "prover", "other"))
TENANTS = {"acme": {"manage": [ADMIN], "compute": [PROVER], "max_calls": 1}, "other": {"manage": [OTHER]}}
FULL_PROVE, INPUTS = "POST keys/key:fullProve?circuit=circuit", (DEMO / "input.json").read_bytes()


def test_tls_tokens_tenants_and_limits(processes, credentials):
    settings = {"http": (address := free_address()), "tokens": json.dumps(TENANTS), "secret_refresh_seconds": 1}
    service = processes.proofmill("serve", **settings, **credentials.tls)
    trust = ssl.create_default_context(cafile=credentials.ca)
    admin, prover, other, stranger = (JsonApi(address, token=t, tls=trust) for t in (ADMIN, PROVER, OTHER, None))

    for path, operations in stranger("GET /openapi.json").ok["paths"].items():
        for verb in operations:
            assert stranger(f"{verb.upper()} {path}").refusal == (401, "TOKEN_MISSING"), path
    assert prover("POST keys", (DEMO / "factors.zkey").read_bytes()).refusal == (403, "COMPUTE_ONLY")
    admin("POST keys?name=key", (DEMO / "factors.zkey").read_bytes())
    admin("POST circuits?name=circuit", (DEMO / "factors.wasm").read_bytes())
    job = prover.finished(prover(FULL_PROVE, INPUTS + b" " * (3 << 20), Prefer="respond-async", Idempotency_Key="k").ok)
    assert job["response"]["publicSignals"] == [str(2**64 + 1)]
    assert other(FULL_PROVE, INPUTS).refusal == (404, "ARTIFACT_NOT_FOUND")
    assert other(f"GET {job['name']}").refusal == (404, "JOB_NOT_FOUND")
    assert other("GET jobs").ok["jobs"] == []

    (worker,) = workers_of(service.pid)
    acmes = witness_processes_of(worker)
    other("POST circuits", wasm_circuit())
    assert len(witness_processes_of(worker)) == len(acmes) + 1

    admin("POST circuits?name=loops", wasm_circuit(run="(loop $again (br $again))", signals=98))
    loop = "POST keys/key:fullProve?circuit=loops", b'{"a": 1}'
    jobs = [prover(*loop, Prefer="respond-async").ok["name"] for _ in range(2)]
    eventually(lambda: [prover(f"GET {name}").ok["metadata"]["state"] for name in jobs] == ["running", "queued"])
    assert all(prover(f"POST {name}:cancel").ok["done"] for name in jobs)
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda _: prover(*loop, X_Server_Timeout="2"), range(2)))
    assert sorted(answer.status for answer in answers) == [429, 504]
    assert any(answer.headers["Retry-After"] for answer in answers)

    renewed = ssl.create_default_context(cafile=write_credentials(credentials.ca.parent).ca)

    def trusts_the_new_authority():
        try:
            return JsonApi(address, token=PROVER, tls=renewed)("GET jobs").status == 200
        except ssl.SSLCertVerificationError:
            return False

    eventually(trusts_the_new_authority)
    assert not any(token in processes.log(service) for token in (ADMIN, PROVER))
    stop(service)


def test_beyond_loopback_it_needs_tls_and_tokens(processes):
    service = processes.proofmill("serve", http="0.0.0.0:0", wait=False)
    assert service.wait(60) == 1
    assert "listening on 0.0.0.0:0 needs TLS and tokens" in processes.log(service)
