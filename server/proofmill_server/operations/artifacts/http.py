"""The routes that store, describe and delete artifacts."""

from datetime import datetime
from typing import Any

from pydantic import Field

import proofmill
from proofmill.v1 import data_pb2 as pb
from proofmill_server.rpc.json_api.endpoint import Empty, Endpoint, Model, Parameters, Raw


class Artifact(Model):
    """Immutable data in the service's store. Wherever a route takes one, it takes its id or one of its names."""

    id: str
    """`sha256:` and the hash of a line and the file. The line is `proofmill groth16_key zkey` for a key,
    `proofmill circom_circuit` for a circuit, and `proofmill kzg_setup file` for a setup."""
    names: list[str]
    kind: str
    group: str
    """Its curve."""
    count: int
    """A key's rows, a circuit's input values, or a setup's points."""
    size_bytes: int
    create_time: datetime
    device_bytes: int
    table_bytes: int
    signal_count: int | None
    public_signal_count: int | None


class ArtifactPage(Model):
    """Some of the tenant's artifacts."""

    artifacts: list[Artifact]
    next_page_token: str


class _Naming(Parameters):
    name: str = ""
    """Up to 128 ASCII letters, digits, dots, hyphens and underscores."""
    replace_name: bool = False
    """Whether to take the name from another artifact that has it."""


class _One(Parameters):
    artifact: str


class _OneNaming(_One, _Naming):
    pass


class _Page(Parameters):
    page_size: int = Field(0, ge=0, le=1 << 30)
    page_token: str = ""


def upload_endpoint(noun: str, kind: str, file: str, **params: str) -> Endpoint:
    """Returns the route that stores one kind of artifact."""
    return Endpoint(
        name=f"upload{noun.title()}",
        route=f"POST /v1/{noun}s",
        summary=f"Checks and stores a {noun}. It needs a `manage` token.",
        rpc="Data/UploadArtifact",
        parameters=_Naming,
        body=Raw("application/octet-stream", file),
        request=lambda given, exchange: pb.UploadArtifactRequest(kind=kind, params=params, **given.model_dump()),
        answer=Artifact,
        render=lambda response, exchange: _described(response.artifact),
    )


def _described(message: pb.Artifact) -> Artifact:
    return Artifact.model_validate(proofmill.Artifact._of(message), from_attributes=True)


def _of_one(verb: str, route: str, summary: str, **changes: Any) -> Endpoint:
    usual: dict[str, Any] = {
        "parameters": _One,
        "request": lambda given, exchange: getattr(pb, f"{verb}ArtifactRequest")(**given.model_dump()),
        "answer": Artifact,
        "render": lambda response, exchange: _described(response.artifact),
    }
    name = f"{verb.lower()}Artifact"
    return Endpoint(name=name, route=route, summary=summary, rpc=f"Data/{verb}Artifact", **usual | changes)


ENDPOINTS = [
    _of_one("Get", "GET /v1/artifacts/{artifact}", "Describes an artifact."),
    _of_one("Name", "POST /v1/artifacts/{artifact}:name", "Gives an artifact one more name.", parameters=_OneNaming),
    _of_one("Load", "POST /v1/artifacts/{artifact}:load", "Loads an artifact onto a device, and waits for its tables."),
    _of_one(
        "Delete",
        "DELETE /v1/artifacts/{artifact}",
        "Deletes an artifact and all its names.",
        answer=Empty,
        render=lambda response, exchange: Empty(),
    ),
    Endpoint(
        name="listArtifacts",
        route="GET /v1/artifacts",
        summary="Lists the tenant's artifacts.",
        rpc="Data/ListArtifacts",
        parameters=_Page,
        request=lambda given, exchange: pb.ListArtifactsRequest(**given.model_dump()),
        answer=ArtifactPage,
        render=lambda page, exchange: ArtifactPage(
            artifacts=[*map(_described, page.artifacts)], next_page_token=page.next_page_token
        ),
    ),
]
