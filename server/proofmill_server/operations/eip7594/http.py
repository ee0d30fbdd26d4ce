"""The routes of EIP-4844 and EIP-7594. Each field of packed bytes in an RPC is a list of hex strings in its JSON."""

from functools import partial
from typing import Annotated, Any

from google.protobuf.descriptor import Descriptor
from pydantic import ConfigDict, Field, PlainSerializer, PlainValidator, WithJsonSchema, create_model

from proofmill._api.blobs import cut
from proofmill.v1.common_pb2 import Operand
from proofmill.v1.eip7594_pb2 import ProveBlobsResponse
from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES
from proofmill.wire.ids import SETUP_FILE
from proofmill.wire.limits import BLOB_BYTES, CELL_BYTES
from proofmill_server.operations.artifacts.http import upload_endpoint
from proofmill_server.operations.kzg.setup import SETUP
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.json_api.endpoint import Endpoint, Failed, Model, Parameters
from proofmill_server.rpc.json_api.exchange import Exchange

_SUMMARIES = {
    "Eip7594/ProveBlobs": "Returns each blob's commitment, versioned hash and cell proofs.",
    "Eip7594/ComputeCells": "Returns the 128 cells of each blob, end to end.",
    "Eip7594/ComputeCellsAndProofs": "Returns the 128 cells of each blob, and their proofs, end to end.",
    "Eip7594/RecoverCellsAndProofs": "Returns all cells and proofs of blobs whose cells at `indices` are given.",
    "Eip7594/VerifyCellProofs": "Says whether all the cells' proofs are valid.",
    "Eip4844/BlobToCommitment": "Returns each blob's commitment.",
    "Eip4844/ComputeProof": "Returns each blob's value at its point, with a proof.",
    "Eip4844/ComputeBlobProof": "Proves that each blob matches its commitment.",
    "Eip4844/VerifyProof": "Says of each opening whether it is valid.",
    "Eip4844/VerifyBlobProof": "Says of each blob's proof whether it is valid.",
}
_ENTRY_BYTES = {
    "blobs": BLOB_BYTES,
    "cells": CELL_BYTES,
    **dict.fromkeys(["commitments", "proofs"], POINT_BYTES),
    **dict.fromkeys(["points", "values"], ELEMENT_BYTES),
}
_OTHER_TYPES: dict[str, Any] = {
    "indices": list[Annotated[int, Field(ge=0, lt=1 << 32, strict=True)]],
    "verdicts": list[bool],
    "valid": bool,
}


def _hex(nbytes: int) -> Any:
    """Returns the type of so many bytes, which JSON spells in hex after 0x."""

    def parse(text: Any) -> bytes:
        if not isinstance(text, str | bytes):
            raise ValueError("it must be a string of hex digits")
        if len(value := text if isinstance(text, bytes) else bytes.fromhex(text.removeprefix("0x"))) != nbytes:
            raise ValueError(f"it has {len(value):,} bytes, where {nbytes:,} are needed")
        return value

    schema = {"type": "string", "pattern": f"^(0x)?[0-9a-fA-F]{{{2 * nbytes}}}$"}
    return Annotated[bytes, PlainValidator(parse), PlainSerializer(lambda b: f"0x{b.hex()}"), WithJsonSchema(schema)]


_Point, _Hash = _hex(POINT_BYTES), _hex(ELEMENT_BYTES)


class BlobProofs(Model):
    """What a blob transaction and its version 1 wrapper hold for one blob."""

    commitment: _Point  # type: ignore[valid-type]
    versioned_hash: _Hash  # type: ignore[valid-type]
    proofs: list[_Point]  # type: ignore[valid-type]


class ProvedBlobs(Model):
    """The outcome of each blob, in order."""

    results: list[BlobProofs | Failed]


class _Generated(Model):
    model_config = ConfigDict(use_attribute_docstrings=False)  # which would look for source code


class _OfSetup(Parameters):
    setup: str


def _model(message: Descriptor) -> type[Model]:
    types = {name: list[_hex(size)] for name, size in _ENTRY_BYTES.items()} | _OTHER_TYPES  # type: ignore[misc]
    fields: dict[str, Any] = {name: (types[name], ...) for name in message.fields_by_name if name in types}
    return create_model(message.name, __base__=_Generated, __doc__=f"The JSON of {message.name}.", **fields)


def _request(rpc: str, body: type[Model], given: _OfSetup, exchange: Exchange) -> Any:
    request = METHODS[rpc].request(setup=given.setup)
    for name, entries in exchange.json(body):
        if name in _OTHER_TYPES:
            getattr(request, name).extend(entries)
        elif isinstance(operand := getattr(request, name), Operand):
            operand.data = b"".join(entries)
        else:
            setattr(request, name, b"".join(entries))
    return request


def _render(answer: type[Model], response: Any, exchange: Exchange) -> Model:
    fields = {name: getattr(response, name) for name in answer.model_fields}
    if "verdicts" in fields:
        fields["verdicts"] = list(map(bool, fields["verdicts"]))
    return answer(**{k: cut(value, _ENTRY_BYTES[k]) if k in _ENTRY_BYTES else value for k, value in fields.items()})


def _render_blob_proofs(response: ProveBlobsResponse, exchange: Exchange) -> ProvedBlobs:
    return ProvedBlobs(results=[Failed.of(each) or _blob_proofs(each.proved) for each in response.outcomes])


def _blob_proofs(proved: Any) -> BlobProofs:
    proofs = cut(proved.proofs, POINT_BYTES)
    return BlobProofs(commitment=proved.commitment, versioned_hash=proved.versioned_hash, proofs=proofs)


def _endpoint(rpc: str, summary: str) -> Endpoint:
    method = METHODS[rpc].descriptor
    name, body = method.name[0].lower() + method.name[1:], _model(method.input_type)
    answer = ProvedBlobs if rpc == "Eip7594/ProveBlobs" else _model(method.output_type)
    return Endpoint(
        name=name,
        route=f"POST /v1/setups/{{setup}}:{name}",
        summary=summary,
        rpc=rpc,
        parameters=_OfSetup,
        body=body,
        request=partial(_request, rpc, body),
        answer=answer,
        render=_render_blob_proofs if answer is ProvedBlobs else partial(_render, answer),
    )


ENDPOINTS = [
    upload_endpoint("setup", SETUP.name, "Ethereum's trusted_setup.txt, or its JSON.", layout=SETUP_FILE),
    *(_endpoint(rpc, summary) for rpc, summary in _SUMMARIES.items()),
]
