"""The services and their methods."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message_factory import GetMessageClass

from proofmill.v1 import (
    cluster_pb2,
    data_pb2,
    devices_pb2,
    eip4844_pb2,
    field_ops_pb2,
    groth16_pb2,
    kzg_pb2,
    msm_pb2,
    pairing_pb2,
    stark_pb2,
)
from proofmill_server.rpc.bounds import require_bounded

_PUBLIC_FILES = data_pb2, field_ops_pb2, msm_pb2, pairing_pb2, groth16_pb2, kzg_pb2, eip4844_pb2, stark_pb2, devices_pb2

PUBLIC_SERVICES: list[ServiceDescriptor] = [s for f in _PUBLIC_FILES for s in f.DESCRIPTOR.services_by_name.values()]
WORKER_SERVICES: list[ServiceDescriptor] = [*PUBLIC_SERVICES, cluster_pb2.DESCRIPTOR.services_by_name["Cluster"]]

MANAGING_METHODS = {
    "Data/UploadBases",
    "Data/NameArtifact",
    "Data/DeleteArtifact",
    "Groth16/UploadKey",
    "Kzg/UploadSetup",
}
"""That change the store."""

FORWARDING_KEY = "proofmill-forwarding-bin"


@dataclass(frozen=True)
class Method:
    descriptor: MethodDescriptor

    @cached_property
    def name(self) -> str:
        """Such as "Data/GetArtifact"."""
        return f"{self.descriptor.containing_service.name}/{self.descriptor.name}"

    @cached_property
    def python_name(self) -> str:
        """Such as "get_artifact"."""
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.descriptor.name).lower()

    @cached_property
    def request(self) -> Any:
        return GetMessageClass(self.descriptor.input_type)

    @cached_property
    def response(self) -> Any:
        return GetMessageClass(self.descriptor.output_type)

    def parse(self, message: bytes | memoryview) -> Any:
        require_bounded(message, self.descriptor.input_type)
        return self.request.FromString(message)


METHODS = {method.name: method for service in WORKER_SERVICES for method in map(Method, service.methods)}


def duration(seconds: float) -> Duration:
    return Duration(seconds=int(seconds), nanos=int(seconds % 1 * 1e9))
