"""snarkjs's Solidity verifier, in an EVM, accepts our calldata."""

import json
import sys

import pytest

from tests.circuits import DEMO
from tests.integration.javascript.project import installed, node, snarkjs
from tests.json_api import JsonApi
from tests.processes import Processes, free_address, output_of

pytestmark = pytest.mark.integration

EXPORT = """
    import { groth16 } from "proofmill";
    const { proof, publicSignals } = JSON.parse(process.argv[1]);
    console.log(await groth16.exportSolidityCallData(proof, publicSignals));
"""


def command(*arguments):
    return output_of(sys.executable, "-m", "proofmill_server", *arguments).strip()


def test_the_verifier_accepts_our_calldata_and_rejects_a_changed_signal(tmp_path_factory, tmp_path):
    project = installed(tmp_path_factory.getbasetemp())
    inputs, wasm, zkey = DEMO / "input.json", DEMO / "factors.wasm", DEMO / "factors.zkey"
    proof, public = tmp_path / "proof.json", tmp_path / "public.json"
    with Processes(tmp_path) as processes:
        service = processes.proofmill("serve", http=(address := free_address()))
        command("fullprove", inputs, wasm, zkey, proof, public, "--server", service.address)
        api = JsonApi(address)
        circuit, key = api("POST circuits", wasm.read_bytes()).ok["id"], api("POST keys", zkey.read_bytes()).ok["id"]
        answer = api(f"POST keys/{key}:fullProve?circuit={circuit}", inputs.read_bytes()).ok
    from_command = command("calldata", public, proof)

    # Proofs are random, so the three spellings are compared on one of them.
    proof.write_text(json.dumps(answer["proof"]))
    assert command("calldata", public, proof) == answer["calldata"]
    assert node(project, "--input-type=module", "--eval", EXPORT, json.dumps(answer)).strip() == answer["calldata"]

    product = int(answer["publicSignals"][0])
    changed = from_command.replace(f"{product:064x}", f"{product + 1:064x}")
    snarkjs(project, "zkey", "export", "solidityverifier", zkey, verifier := tmp_path / "verifier.sol")
    verdicts = node(project, "evm.js", verifier, from_command, answer["calldata"], changed)
    assert verdicts.split() == ["true", "true", "false"]
