"""The description of one route, from which both its handler and its part of the OpenAPI document are made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from proofmill import Error
from proofmill.wire import status
from proofmill_server.rpc.call import Bytes

if TYPE_CHECKING:
    from proofmill_server.rpc.json_api.exchange import Exchange


class Model(BaseModel):
    """The base of the API's JSON objects, whose members are in camel case."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


class Parameters(Model):
    """The base of a route's parameters, in its path and its query. A misspelt one is refused."""

    model_config = ConfigDict(extra="forbid")


class Raw(NamedTuple):
    """A body that is passed on as it is."""

    media_type: str
    description: str


class Download(NamedTuple):
    """A response that is a file."""

    nbytes: int
    pieces: Iterable[Bytes]


class Failure(Model):
    """Why a call, a job or one item of a batch failed."""

    code: str
    """The gRPC status, such as INVALID_ARGUMENT."""
    reason: str
    """A stable word for programs, such as MISSING_SIGNAL."""
    message: str
    field: str | None = None
    """The input that is to blame, if one is."""
    item: int | None = None
    index: int | None = None
    retry_after: float | None = None
    """The seconds after which trying again may help."""
    request_id: str | None = None

    @classmethod
    def of(cls, error: Error) -> "Failure":
        details = {name: getattr(error, name) for name in ("reason", "field", "item", "index", "retry_after")}
        return cls(code=error.code.name, message=str(error), request_id=error.metadata.get("request_id"), **details)


class Failed(Model):
    """An item of a batch that failed."""

    error: Failure

    @classmethod
    def of(cls, outcome: Any) -> "Failed | None":
        """Returns an item's failure, if its outcome has an error."""
        return cls(error=Failure.of(status.from_item(outcome.error))) if outcome.HasField("error") else None


class Empty(Model):
    """Nothing."""


class Refusal(Model):
    """The body of every response whose status is 400 or more."""

    error: Failure


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """One route, which makes one RPC."""

    name: str
    """Its `operationId`."""
    route: str
    """The method and the path, such as "POST /v1/keys/{key}:prove"."""
    summary: str
    rpc: str
    parameters: type[Parameters] = Parameters
    body: type[Model] | Raw | None = None
    request: Callable[[Any, "Exchange"], Any]
    """Makes the RPC's request from the parameters and the body. For a stream, that is its first message."""
    answer: type[Model] | Raw
    render: Callable[[Any, "Exchange"], Model | Download]
    """Makes the answer from the RPC's response."""
    is_single: bool = False
    """Whether the RPC's batch has one item, whose outcome is the answer."""

    @property
    def verb(self) -> str:
        return self.route.partition(" ")[0]

    @property
    def path(self) -> str:
        return self.route.partition(" ")[2]
