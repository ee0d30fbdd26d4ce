"""The routes of Groth16, whose JSON is snarkjs's."""

from typing import Any

from pydantic import ConfigDict

import proofmill
from proofmill._api.groth16.messages import pack_key, pack_proof, unpack_key, unpack_proof
from proofmill._values.execution import Execution
from proofmill.formats.container import CURVES
from proofmill.formats.identify import Kind, identify, malformed, wrong_file
from proofmill.formats.wtns import VALUE_BYTES, read_witness, witness_head
from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.common_pb2 import Operand, VerdictOutcome
from proofmill.v1.data_pb2 import GetArtifactRequest
from proofmill.wire import status
from proofmill_server.operations.artifacts.http import upload_endpoint
from proofmill_server.operations.groth16.key import KEY
from proofmill_server.rpc.json_api.endpoint import Endpoint, Failed, Model, Parameters, Raw
from proofmill_server.rpc.json_api.exchange import Exchange

_LABEL = "the witness"
_VERSION_END = 8


class Claim(Model):
    """A proof, and what it proves."""

    proof: dict[str, Any]
    """snarkjs's proof.json."""
    public_signals: list[Any]
    """snarkjs's public.json."""


class Proved(Claim):
    """A proof that the service has verified."""

    calldata: str
    """What `snarkjs zkey export soliditycalldata` prints for it."""


class ProvedBatch(Model):
    """The outcome of each item, in order."""

    results: list[Proved | Failed]


class KeyedClaim(Claim):
    """A proof, what it proves, and the key to check it with."""

    verification_key: dict[str, Any]
    """snarkjs's verification_key.json."""


class Verdict(Model):
    """Whether a proof is valid."""

    valid: bool
    objection: str | None = None
    """Why it is not."""


class VerdictBatch(Model):
    """The verdict on each item, in order."""

    results: list[Verdict | Failed]


class VerificationKey(Model):
    """snarkjs's verification_key.json."""

    model_config = ConfigDict(extra="allow")


class OfKey(Parameters):
    """The parameters of a route that takes a stored key."""

    key: str


def render_proofs(response: Any, exchange: Exchange) -> ProvedBatch:
    return ProvedBatch(results=[Failed.of(each) or _proved(each.proof, response) for each in response.outcomes])


def render_proof(response: Any, exchange: Exchange) -> Model:
    if len(response.outcomes) != 1:
        return render_proofs(response, exchange)
    return status.results_of(response.outcomes, lambda outcome: _proved(outcome.proof, response))[0]


def _proved(message: pb.Proof, response: Any) -> Proved:
    proof = unpack_proof(message, Execution._of(response.execution))
    return Proved(proof=proof.to_json(), public_signals=proof.public_json(), calldata=proof.to_calldata())


def _render_verdict(response: pb.VerifyResponse, exchange: Exchange) -> Model:
    if len(response.outcomes) != 1:
        return VerdictBatch(results=[Failed.of(outcome) or _verdict(outcome) for outcome in response.outcomes])
    return status.results_of(response.outcomes, _verdict)[0]


def _verdict(outcome: VerdictOutcome) -> Verdict:
    return Verdict(valid=outcome.valid, objection=outcome.objection or None)


def _prove(given: OfKey, exchange: Exchange) -> pb.ProveRequest:
    head, file = exchange.file(given.key)
    if file.HasField("data"):
        file = Operand(data=read_witness(memoryview(head), _LABEL)[1].tobytes())
    else:
        file.buffer.offset = start = _start_of_values(head, file.buffer.length)
        file.buffer.length -= start
    return pb.ProveRequest(key=given.key, witnesses=[pb.Witness(values=file)])


def _start_of_values(head: bytes, nbytes: int) -> int:
    """Checks a long .wtns file, of which only the head passed by. Every known writer puts the values last."""
    if identify(memoryview(head)) is not Kind.WTNS:
        raise wrong_file(_LABEL, memoryview(head), "a witness (.wtns)")
    start = len(witness_head(CURVES[0], 0))
    count, rest = divmod(nbytes - start, VALUE_BYTES)
    if rest or not any(head[_VERSION_END:start] == witness_head(curve, count)[_VERSION_END:] for curve in CURVES):
        raise malformed(_LABEL, "it is truncated, or is not a header and then the values, as snarkjs writes it")
    return start


def _verify_stored(given: OfKey, exchange: Exchange) -> pb.VerifyRequest:
    claim = exchange.json(Claim)
    stored = exchange.ask("Data/GetArtifact", GetArtifactRequest(artifact=given.key)).artifact
    key, proof = (
        proofmill.ProvingKey._of(stored, given.key),
        proofmill.Proof.from_json(claim.proof, claim.public_signals),
    )
    return pb.VerifyRequest(key=key.id, proofs=[pack_proof(proof, key.curve)])


def _verify_keyed(given: Parameters, exchange: Exchange) -> pb.VerifyRequest:
    claim = exchange.json(KeyedClaim)
    key = proofmill.VerifyingKey.from_json(claim.verification_key)
    proof = proofmill.Proof.from_json(claim.proof, claim.public_signals)
    return pb.VerifyRequest(verifying_key=pack_key(key), proofs=[pack_proof(proof, key.curve)])


ENDPOINTS = [
    upload_endpoint("key", KEY.name, "A .zkey file."),
    Endpoint(
        name="prove",
        route="POST /v1/keys/{key}:prove",
        summary="Proves a witness.",
        rpc="Groth16/Prove",
        parameters=OfKey,
        body=Raw("application/octet-stream", "A .wtns file."),
        request=_prove,
        answer=Proved,
        render=render_proof,
        is_single=True,
    ),
    Endpoint(
        name="verify",
        route="POST /v1/keys/{key}:verify",
        summary="Verifies a proof against a stored key.",
        rpc="Groth16/Verify",
        parameters=OfKey,
        body=Claim,
        request=_verify_stored,
        answer=Verdict,
        render=_render_verdict,
        is_single=True,
    ),
    Endpoint(
        name="verifyWithKey",
        route="POST /v1/proofs:verify",
        summary="Verifies a proof against a verification key that comes with it.",
        rpc="Groth16/Verify",
        body=KeyedClaim,
        request=_verify_keyed,
        answer=Verdict,
        render=_render_verdict,
        is_single=True,
    ),
    Endpoint(
        name="getVerificationKey",
        route="GET /v1/keys/{key}/verificationKey",
        summary="Returns the verification key of a stored key.",
        rpc="Groth16/GetVerifyingKey",
        parameters=OfKey,
        request=lambda given, exchange: pb.GetVerifyingKeyRequest(key=given.key),
        answer=VerificationKey,
        render=lambda response, exchange: VerificationKey(**unpack_key(response.verifying_key).to_json()),
    ),
]
