"""The client of Proofmill, a remote GPU proving service."""

from proofmill._artifacts import Artifact, Artifacts
from proofmill._async import AsyncClient
from proofmill._client import Client
from proofmill._devices import Device, OperationTotals
from proofmill._errors import (
    Cancelled,
    DeadlineExceeded,
    Error,
    HandleLost,
    Internal,
    InvalidInput,
    NotFound,
    PermissionDenied,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
)
from proofmill._field import Batch, Field
from proofmill._group import Group
from proofmill._local import local
from proofmill._operations import Step
from proofmill._point import Point
from proofmill._results import Check, Encoding, Execution
from proofmill._sequences import Bases, Points, Vector

__all__ = [
    "Artifact",
    "Artifacts",
    "AsyncClient",
    "Bases",
    "Batch",
    "Cancelled",
    "Check",
    "Client",
    "DeadlineExceeded",
    "Device",
    "Encoding",
    "Error",
    "Execution",
    "Field",
    "Group",
    "HandleLost",
    "Internal",
    "InvalidInput",
    "NotFound",
    "OperationTotals",
    "PermissionDenied",
    "Point",
    "Points",
    "ResourceExhausted",
    "Step",
    "Unauthenticated",
    "Unavailable",
    "Vector",
    "local",
]
