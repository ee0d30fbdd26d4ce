"""The OpenAPI document, made from the endpoints' descriptions."""

from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pydantic.json_schema import JsonSchemaMode, models_json_schema

from proofmill.wire.http import TIMEOUT_HEADER
from proofmill_server.rpc.json_api.endpoint import Endpoint, Model, Raw, Refusal
from proofmill_server.rpc.json_api.jobs import Job, can_be_job

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"


def _header(name: str, description: str, **schema: Any) -> Json:
    return {"name": name, "in": "header", "description": description, "schema": {"type": "string", **schema}}


_TIMEOUT = _header(TIMEOUT_HEADER, "The seconds after which the service gives the call up.", type="number")
_JOB_HEADERS = [
    _header("Prefer", "Makes the call a job.", enum=["respond-async"]),
    _header("Idempotency-Key", "For a job: the same key and call give the same job.", maxLength=256),
]


def document(endpoints: Sequence[Endpoint]) -> Json:
    bodies = (body for endpoint in endpoints for body in (endpoint.body, endpoint.answer))
    models: dict[type[Model], None] = dict.fromkeys(
        [Refusal, Job, *(body for body in bodies if isinstance(body, type))]
    )
    mode: JsonSchemaMode = "validation"
    _, schemas = models_json_schema([(model, mode) for model in models], ref_template=_SCHEMAS + "{model}")
    paths: dict[str, Json] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.verb.lower()] = _operation(endpoint)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Proofmill", "version": _version()},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(endpoint: Endpoint) -> Json:
    schema = endpoint.parameters.model_json_schema()
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in endpoint.path else "query",
            "required": name in schema.get("required", ()),
            "schema": each,
        }
        for name, each in schema["properties"].items()
    ]
    operation: Json = {
        "operationId": endpoint.name,
        "summary": endpoint.summary,
        "parameters": [*parameters, _TIMEOUT, *(_JOB_HEADERS if can_be_job(endpoint) else ())],
        "responses": {"200": _content(endpoint.answer), "default": _content(Refusal)},
    }
    if endpoint.body:
        operation["requestBody"] = {"required": True, **_content(endpoint.body)}
    if can_be_job(endpoint):
        operation["responses"]["202"] = _content(Job)
    return operation


def _content(body: type[Model] | Raw) -> Json:
    if isinstance(body, Raw):
        kind = {"type": "object"} if body.media_type == "application/json" else {"type": "string", "format": "binary"}
        return {"description": body.description, "content": {body.media_type: {"schema": kind}}}
    schema = {"$ref": _SCHEMAS + body.__name__}
    return {"description": body.__doc__ or "", "content": {"application/json": {"schema": schema}}}


def _version() -> str:
    try:
        return version("proofmill")
    except PackageNotFoundError:  # the sources are only on the path
        return "unknown"
