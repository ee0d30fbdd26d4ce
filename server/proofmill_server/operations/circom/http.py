"""The routes from a circuit's inputs to its witness and its proof."""

from proofmill.v1 import circom_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_server.operations.artifacts.http import upload_endpoint
from proofmill_server.operations.circom.circuit import CIRCUIT
from proofmill_server.operations.groth16.http import OfKey, Proved, ProvedBatch, render_proof, render_proofs
from proofmill_server.rpc.json_api.endpoint import Endpoint, Parameters, Raw
from proofmill_server.rpc.json_api.exchange import Exchange

_INPUTS = Raw("application/json", "The circuit's input.json.")


class _OfCircuit(Parameters):
    circuit: str
    """A stored circuit's name or id."""


class _OfBoth(OfKey, _OfCircuit):
    pass


def _full_prove(given: _OfBoth, exchange: Exchange) -> pb.FullProveRequest:
    return pb.FullProveRequest(key=given.key, circuit=given.circuit, inputs=[exchange.file(given.key)[1]])


def _full_prove_batch(given: _OfBoth, exchange: Exchange) -> pb.FullProveRequest:
    """Lines need no parsing here, which leaves all reading of inputs to the witness processes."""
    text = exchange.body().strip()
    require_at_most(text.count(b"\n") + 1, MAX_BATCH_ITEMS, "the body", "lines")
    inputs = [Operand(data=line) for line in text.split(b"\n") if line.strip()]
    return pb.FullProveRequest(key=given.key, circuit=given.circuit, inputs=inputs)


ENDPOINTS = [
    Endpoint(
        name="fullProve",
        route="POST /v1/keys/{key}:fullProve",
        summary="Computes a circuit's witness, and proves it.",
        rpc="Circom/FullProve",
        parameters=_OfBoth,
        body=_INPUTS,
        request=_full_prove,
        answer=Proved,
        render=render_proof,
        is_single=True,
    ),
    Endpoint(
        name="batchFullProve",
        route="POST /v1/keys/{key}:batchFullProve",
        summary="Does `fullProve` for each of up to 4,096 inputs. One that fails does so alone.",
        rpc="Circom/FullProve",
        parameters=_OfBoth,
        body=Raw("application/jsonl", "JSON Lines: an input.json on each line."),
        request=_full_prove_batch,
        answer=ProvedBatch,
        render=render_proofs,
    ),
    upload_endpoint("circuit", CIRCUIT.name, "circom's .wasm, or a graph of circom-witnesscalc."),
    Endpoint(
        name="calculateWitness",
        route="POST /v1/circuits/{circuit}:calculateWitness",
        summary="Computes a circuit's witness.",
        rpc="Circom/CalculateWitness",
        parameters=_OfCircuit,
        body=_INPUTS,
        request=lambda given, exchange: pb.CalculateWitnessRequest(circuit=given.circuit, inputs=exchange.file()[1]),
        answer=Raw("application/octet-stream", "The .wtns file."),
        render=lambda response, exchange: exchange.download(response.witness),
    ),
]
