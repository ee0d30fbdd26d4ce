"""The gRPC contract as the server sees it: each method, who may call it, and how it is admitted."""

import importlib
import pkgutil
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message_factory import GetMessageClass

from proofmill import v1
from proofmill.wire import chunks
from proofmill_server.rpc.bounds import require_bounded

FORWARDING_KEY = "proofmill-forwarding-bin"


class Access(Enum):
    """What a caller's token must allow for a method."""

    COMPUTE = auto()
    """Any token will do."""
    MANAGE = auto()
    """The method changes the store, which takes a `manage` token."""
    SCHEDULER = auto()
    """The method is for schedulers, which show the cluster's token. Only workers serve it."""


class Traffic(Enum):
    """The classes of admission. Each has places of its own, so operations never crowd out the bytes that they await."""

    OPERATION = "operations"
    TRANSFER = "transfers"
    BOOKKEEPING = "small requests"
    WAIT = "waits for jobs"
    CLUSTER = "reports"


@dataclass(frozen=True)
class Method:
    """One RPC of the contract, with its message classes."""

    descriptor: MethodDescriptor

    @cached_property
    def name(self) -> str:
        """The service and the RPC, such as "Data/GetArtifact"."""
        return f"{self.descriptor.containing_service.name}/{self.descriptor.name}"

    @cached_property
    def python_name(self) -> str:
        """The name of a servicer's method for it, such as "get_artifact"."""
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.descriptor.name).lower()

    @cached_property
    def request(self) -> Any:
        return GetMessageClass(self.descriptor.input_type)

    @cached_property
    def response(self) -> Any:
        return GetMessageClass(self.descriptor.output_type)

    def parse(self, message: bytes | memoryview) -> Any:
        """Parses a request, after checking that its lists are within their limits."""
        require_bounded(message, self.descriptor.input_type)
        return self.request.FromString(message)

    def parse_piece(self, message: bytes | memoryview) -> tuple[Any, memoryview]:
        """Parses one message of a stream, and returns it with its `data`, which is not copied if it comes last."""
        head, data = chunks.without_data(message, self.request.DATA_FIELD_NUMBER)
        request = self.parse(head)
        return request, memoryview(request.data) if data is None else data


def _contract() -> dict[str, Method]:
    names = [module.name for module in pkgutil.iter_modules(v1.__path__) if module.name.endswith("_pb2")]
    files = [importlib.import_module(f"{v1.__name__}.{name}").DESCRIPTOR for name in names]
    services = [service for file in files for service in file.services_by_name.values()]
    return {method.name: method for service in services for method in map(Method, service.methods)}


METHODS = _contract()
"""Every RPC in proto/, by name."""


@cache
def method_named(name: str) -> Method:
    """Finds an RPC such as "Data/GetArtifact" in any loaded file of the package proofmill.v1."""
    pool = descriptor_pool.Default()
    return METHODS.get(name) or Method(pool.FindMethodByName(f"{v1.__name__}.{name.replace('/', '.')}"))


def duration(seconds: float) -> Duration:
    return Duration(seconds=int(seconds), nanos=int(seconds % 1 * 1e9))
