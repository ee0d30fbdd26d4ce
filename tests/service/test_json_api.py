"""The HTTP and JSON API does the whole-job calls, as its page and its OpenAPI document say."""

import json
import re
import socket
import subprocess

import pytest
from jsonschema import Draft202012Validator

import proofmill
from tests.blobs import BAD_BLOB, random_blob
from tests.circuits import DEMO, values_of, wasm_circuit
from tests.conftest import ROOT
from tests.json_api import JsonApi
from tests.processes import free_address, program, scrape
from tests.support import eventually, reserved

pytestmark = pytest.mark.integration

INPUTS = (DEMO / "input.json").read_bytes()
FULL_PROVE = "POST keys/factors-key:fullProve?circuit=factors"
PRODUCT = [str(2**64 + 1)]


@pytest.fixture(scope="module", params=[0, 2], ids="{} frontends".format)
def api(request):
    address, metrics = free_address(), free_address()
    settings = {"http_origins": "HTTPS://App.example:443/", "frontends": request.param, "stall_seconds": 2}
    with proofmill.local("cpu", listen="127.0.0.1:0", http=address, metrics=metrics, **settings) as mill:
        api = JsonApi(address)
        api.mill, api.metrics = mill, metrics
        api("POST circuits?name=factors", (DEMO / "factors.wasm").read_bytes())
        api("POST keys?name=factors-key", (DEMO / "factors.zkey").read_bytes())
        yield api
        eventually(lambda: reserved(mill) == (0, 0))


def conforms(api, value, operation):
    """Whether a value fits the schema of an operation's answer."""
    document = api("GET /openapi.json").ok
    (found,) = (o for path in document["paths"].values() for o in path.values() if o["operationId"] == operation)
    schema = found["responses"]["200"]["content"]["application/json"]["schema"]
    Draft202012Validator(document | schema).validate(value)
    return True


def test_the_pages_curl_commands_run(api, tmp_path):
    program("curl")
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL))
    script = script.replace("127.0.0.1:8080", api.address).replace("/tmp/", f"{tmp_path}/")
    done = subprocess.run(["sh", "-ec", script], cwd=DEMO, capture_output=True, check=True)
    circuit, key, verdict, job = map(json.loads, done.stdout.splitlines())
    assert (circuit["kind"], key["names"], verdict) == ("circom_circuit", ["factors-key"], {"valid": True})
    assert api.finished(job)["response"]["publicSignals"] == PRODUCT
    assert conforms(api, key, "uploadKey")
    assert conforms(api, job, "waitJob")


def test_every_route_is_on_the_page_and_every_reference_resolves(api):
    document, page = api("GET /openapi.json").ok, (ROOT / "docs/http.md").read_text()
    for path in document["paths"]:
        assert re.split("[/:]", path)[-1] in page or path.startswith("/v1/setups/"), path
    assert set(re.findall(r"schemas/(\w+)", json.dumps(document))) == document["components"]["schemas"].keys()


def test_a_proof_from_a_witness_and_its_verification(api):
    proved = api("POST keys/factors-key:prove", (DEMO / "factors.wtns").read_bytes()).ok
    assert conforms(api, proved, "prove")
    assert proved["calldata"] == proofmill.Proof.from_json(proved, proved).to_calldata()
    keyed = proved | {"verificationKey": api("GET keys/factors-key/verificationKey").ok}
    assert api("POST proofs:verify", keyed).ok == {"valid": True}
    assert not api("POST proofs:verify", keyed | {"publicSignals": ["5"]}).ok["valid"]
    assert api("POST keys/factors-key:verify", proved | {"publicSignals": []}).refusal == (400, "WRONG_LENGTH")
    assert api("POST keys/factors:verify", proved).refusal == (400, "TYPE_MISMATCH")


def test_a_string_in_a_body_is_never_a_path(api, tmp_path):
    (path := tmp_path / "proved.json").write_text(json.dumps(proved := api(FULL_PROVE, INPUTS).ok))
    for member in "proof", "publicSignals":
        assert api("POST keys/factors-key:verify", proved | {member: str(path)}).refusal == (400, "MALFORMED_REQUEST")


def test_an_item_of_a_batch_fails_alone(api):
    lines = b'{"factors": [3, 5]}\r\n\r\n{"factors": [1, 5]}\r\n{"factors": [7, 5]}\r\n'
    answer = api("POST keys/factors-key:batchFullProve?circuit=factors", lines).ok
    first, failed, last = answer["results"]
    assert (first["publicSignals"], last["publicSignals"]) == (["15"], ["35"])
    assert failed["error"]["reason"] == "ASSERTION_FAILED"
    assert conforms(api, answer, "batchFullProve")


def test_long_files_pass_through_in_both_directions(api):
    echo = api("POST circuits", wasm_circuit(signals=120_000)).ok["id"]
    witness = api(f"POST circuits/{echo}:calculateWitness", b'{"a": 9}' + b" " * (3 << 20)).body
    assert values_of(witness) == [1] + [9] * 119_999
    assert "120,000 signals" in api("POST keys/factors-key:prove", witness).json["error"]["message"]
    assert api("POST keys/factors-key:prove", witness[:-32]).refusal == (400, "MALFORMED_FILE")
    assert api(FULL_PROVE, iter([INPUTS, b" " * (5 << 20)])).ok["publicSignals"] == PRODUCT  # in chunks, of no length
    assert api(f"DELETE artifacts/{echo}").ok == {}
    assert api(f"GET artifacts/{echo}").refusal == (404, "ARTIFACT_NOT_FOUND")


def test_jobs(api):
    headers = {"Prefer": "wait=1, respond-async", "Idempotency_Key": "one"}
    first = api(FULL_PROVE, INPUTS, **headers)
    assert (first.status, first.headers["Location"]) == (202, f"/v1/{first.json['name']}")
    job = api.finished(first.json)
    assert (job["metadata"]["state"], job["metadata"]["doneCount"]) == ("succeeded", 1)
    assert api(FULL_PROVE, INPUTS, **headers).ok == job
    assert api(FULL_PROVE, INPUTS + b" ", **headers).refusal == (400, "IDEMPOTENCY_KEY_REUSED")
    assert api(FULL_PROVE, INPUTS, Idempotency_Key="one").refusal == (400, "MALFORMED_REQUEST")
    assert api.mill.jobs.result(job["name"]).to_json() == job["response"]["proof"]

    failed = api.finished(api(FULL_PROVE, b"{}", Prefer="respond-async").ok)
    assert (failed["metadata"]["state"], failed["error"]["reason"]) == ("failed", "MISSING_SIGNAL")
    assert {job["name"], failed["name"]} <= {each["name"] for each in api("GET jobs?filter=done=true").ok["jobs"]}
    assert api(f"POST {job['name']}:cancel").ok == job
    assert api(f"DELETE {job['name']}").ok == {}
    assert api(f"GET {job['name']}").refusal == (404, "JOB_NOT_FOUND")


@pytest.mark.parametrize(
    ("route", "body", "headers", "expected"),
    [
        ("GET nothing", None, {}, (404, "METHOD_NOT_FOUND")),
        ("GET keys/factors-key:prove", None, {}, (405, "METHOD_NOT_FOUND")),
        ("GET jobs/..%5Cjournal", None, {}, (404, "JOB_NOT_FOUND")),
        ("POST keys/factors-key:fullProve", INPUTS, {}, (400, "MALFORMED_REQUEST")),
        ("POST keys?nmae=x", b"zkey", {}, (400, "MALFORMED_REQUEST")),
        ("POST keys", b"", {}, (400, "MALFORMED_FILE")),
        ("POST keys", b"--x", {"Content_Type": "multipart/form-data; boundary=x"}, (400, "MALFORMED_REQUEST")),
        ("POST proofs:verify", b"{", {}, (400, "MALFORMED_REQUEST")),
        ("POST proofs:verify", b"[" * 600_000, {}, (400, "LIMIT_EXCEEDED")),
        ("POST proofs:verify", None, {"Content_Length": str(1 << 40)}, (400, "LIMIT_EXCEEDED")),
        (FULL_PROVE, b'{"factors": [3, 9007199254740993]}', {}, (400, "VALUE_OUT_OF_RANGE")),
        (FULL_PROVE, INPUTS, {"X_Server_Timeout": "0"}, (504, "DEADLINE_EXCEEDED")),
        (FULL_PROVE, INPUTS, {"Origin": "https://evil.example"}, (403, "ORIGIN_NOT_ALLOWED")),
        ("GET artifacts", None, {"Host": "rebound.example:8080"}, (403, "ORIGIN_NOT_ALLOWED")),
    ],
    ids=range(14),
)
def test_refusals(api, route, body, headers, expected):
    assert api(route, body, **headers).refusal == expected


def test_a_listed_origin_may_call_and_read_errors(api):
    asking = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "authorization,prefer"}
    preflight = api("OPTIONS keys", Origin="https://app.example", **asking)
    answer = api("GET artifacts/absent", Origin="https://app.example", X_Request_Id="mine")
    assert (preflight.status, answer.status, answer.json["error"]["requestId"]) == (200, 404, "mine")
    assert {each.headers["Access-Control-Allow-Origin"] for each in (preflight, answer)} == {"https://app.example"}


def test_calls_are_counted_with_those_of_grpc(api):
    api("POST proofs:verify", b"{")
    assert re.search(r'code="INVALID_ARGUMENT",method="Groth16/Verify"} [1-9]', scrape(api.metrics))


def test_clients_that_stall_or_send_an_endless_head_are_cut_off(api):
    host, _, port = api.address.partition(":")
    head = b"POST /v1/proofs:verify HTTP/1.1\r\nHost: localhost\r\n"
    sent = [b"", head, head + b"Content-Length: 9\r\n\r\n{", head + b"X: " + b"x" * 100_000]
    connections = [socket.create_connection((host, int(port)), timeout=30) for _ in sent]
    for connection, data in zip(connections, sent, strict=True):
        connection.sendall(data)
    assert api("GET artifacts").status == 200
    for connection in connections:
        with connection, pytest.raises((ConnectionError, IndexError)):
            connection.recv(1)[0]


def test_a_client_that_hangs_up_cancels_its_call(api):
    loops = api("POST circuits", wasm_circuit(run="(loop $again (br $again))")).ok["id"]
    host, _, port = api.address.partition(":")
    with socket.create_connection((host, int(port))) as connection:
        head = f"POST /v1/circuits/{loops}:calculateWitness HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8\r\n\r\n"
        connection.sendall(head.encode() + b'{"a": 1}')
        eventually(lambda: api.mill.status().workers[0].running)
    eventually(lambda: not api.mill.status().workers[0].running)


def test_blobs_agree_with_ckzg(api, vectors):
    ckzg, path = pytest.importorskip("ckzg"), vectors / "eip4844/trusted_setup.txt"
    theirs, blob, point = ckzg.load_trusted_setup(str(path), 0), random_blob(1), bytes(31) + b"\7"
    assert api("POST setups?name=mainnet", path.read_bytes()).ok["kind"] == "kzg_setup"

    def call(method, **fields):
        body = {k: [f"0x{v.hex()}" if isinstance(v, bytes) else v for v in values] for k, values in fields.items()}
        answer = api(f"POST setups/mainnet:{method}", body).ok
        assert conforms(api, answer, method)
        return json.loads(json.dumps(answer), object_hook=_from_hex)

    commitment = ckzg.blob_to_kzg_commitment(blob, theirs)
    cells, proofs = ckzg.compute_cells_and_kzg_proofs(blob, theirs)
    opening, value = ckzg.compute_kzg_proof(blob, point, theirs)
    blob_proof, one = ckzg.compute_blob_kzg_proof(blob, commitment, theirs), {"commitments": [commitment]}
    proved, failed = call("proveBlobs", blobs=[blob, BAD_BLOB])["results"]
    assert (proved["proofs"], failed["error"]["reason"]) == (proofs, "VALUE_OUT_OF_RANGE")
    assert call("blobToCommitment", blobs=[blob] * 25) == {"commitments": [commitment] * 25}
    assert call("computeProof", blobs=[blob], points=[point]) == {"proofs": [opening], "values": [value]}
    assert call("computeBlobProof", blobs=[blob], **one) == {"proofs": [blob_proof]}
    assert call("verifyProof", points=[point], values=[point], proofs=[opening], **one) == {"verdicts": [False]}
    assert call("verifyBlobProof", blobs=[blob], proofs=[blob_proof], **one) == {"verdicts": [True]}
    assert call("computeCells", blobs=[blob]) == {"cells": cells}
    assert call("computeCellsAndProofs", blobs=[blob]) == {"cells": cells, "proofs": proofs}
    assert call("recoverCellsAndProofs", indices=range(64), cells=cells[:64]) == {"cells": cells, "proofs": proofs}
    assert call("verifyCellProofs", indices=[5], cells=[cells[5]], proofs=[proofs[5]], **one) == {"valid": True}
    assert "'blobs[0]': it has 1 bytes" in api("POST setups/mainnet:computeCells", {"blobs": ["0x00"]}).body.decode()

    setup, mill = api.mill.kzg.setup("mainnet"), api.mill
    for method, arguments, expected in [
        (mill.eip4844.blob_to_commitment_batch, [[blob] * 25], [commitment] * 25),
        (mill.eip4844.compute_proof, [blob, point], (opening, value)),
        (mill.eip4844.compute_blob_proof, [blob, commitment], blob_proof),
        (mill.eip4844.verify_proof, [commitment, point, value, opening], True),
        (mill.eip4844.verify_blob_proof, [blob, commitment, opening], False),
        (mill.eip7594.prove_blobs, [[blob]], [proofmill.BlobProofs(commitment, proved["versionedHash"], proofs)]),
        (mill.eip7594.compute_cells, [blob], cells),
        (mill.eip7594.compute_cells_and_proofs_batch, [[blob]], [(cells, proofs)]),
        (mill.eip7594.recover_cells_and_proofs, [range(64), cells[:64]], (cells, proofs)),
        (mill.eip7594.verify_cell_proof_batch, [[commitment], [5], [cells[5]], [proofs[5]]], True),
    ]:
        assert mill.jobs.result(mill.jobs.submit(method, setup, *arguments).name) == expected


def _from_hex(members):
    def parse(value):
        if isinstance(value, list):
            return [*map(parse, value)]
        return bytes.fromhex(value[2:]) if str(value).startswith("0x") else value

    return {name: parse(value) for name, value in members.items()}
