"""The client of Proofmill, a remote GPU proving service."""

from typing import TYPE_CHECKING

from proofmill import _pickles
from proofmill._client import Client
from proofmill._core import lazy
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
    UnsatisfiedWitness,
)
from proofmill._transport.credentials import MutualTls

if TYPE_CHECKING:
    from proofmill._api.artifacts import Artifact, Artifacts
    from proofmill._api.circom import Circom, Circuit
    from proofmill._api.devices import CallStatus, Device, OperationTotals, ResidentArtifact, Status, WorkerStatus
    from proofmill._api.eip4844 import Eip4844
    from proofmill._api.eip7594 import BlobProofs, Eip7594
    from proofmill._api.field.api import Batch, Field
    from proofmill._api.groth16.api import Groth16
    from proofmill._api.groth16.keys import ProvingKey
    from proofmill._api.groth16.proofs import Proof, VerifyingKey
    from proofmill._api.group import Group
    from proofmill._api.jobs import Job, Jobs
    from proofmill._api.kzg import Kzg, KzgSetup, Opening
    from proofmill._api.pairing import Gt, Pairing
    from proofmill._api.stark.api import MemoryEstimate, Stark
    from proofmill._api.stark.matrices import Matrix
    from proofmill._api.stark.trees import Openings, Program, Tree
    from proofmill._api.swirl import AirTrace, CachedTrace, Swirl, SwirlKey
    from proofmill._async.twins import AsyncClient
    from proofmill._local import LocalClient, local
    from proofmill._values.encodings import Check, Encoding
    from proofmill._values.execution import Execution
    from proofmill._values.point import Point
    from proofmill._vectors.operands import Step
    from proofmill._vectors.sequences import Bases, Points, Vector
else:
    __getattr__, __dir__ = lazy.exports(
        __name__,
        {
            "_api.artifacts": "Artifact Artifacts",
            "_api.circom": "Circom Circuit",
            "_api.devices": "CallStatus Device OperationTotals ResidentArtifact Status WorkerStatus",
            "_api.eip4844": "Eip4844",
            "_api.eip7594": "BlobProofs Eip7594",
            "_api.field.api": "Batch Field",
            "_api.groth16.api": "Groth16",
            "_api.groth16.keys": "ProvingKey",
            "_api.groth16.proofs": "Proof VerifyingKey",
            "_api.group": "Group",
            "_api.jobs": "Job Jobs",
            "_api.kzg": "Kzg KzgSetup Opening",
            "_api.pairing": "Gt Pairing",
            "_api.stark.api": "MemoryEstimate Stark",
            "_api.stark.matrices": "Matrix",
            "_api.stark.trees": "Openings Program Tree",
            "_api.swirl": "AirTrace CachedTrace Swirl SwirlKey",
            "_async.twins": "AsyncClient",
            "_local": "LocalClient local",
            "_values.encodings": "Check Encoding",
            "_values.execution": "Execution",
            "_values.point": "Point",
            "_vectors.operands": "Step",
            "_vectors.sequences": "Bases Points Vector",
        },
    )

__all__ = [
    "AirTrace",
    "Artifact",
    "Artifacts",
    "AsyncClient",
    "Bases",
    "Batch",
    "BlobProofs",
    "CachedTrace",
    "CallStatus",
    "Cancelled",
    "Check",
    "Circom",
    "Circuit",
    "Client",
    "DeadlineExceeded",
    "Device",
    "Eip4844",
    "Eip7594",
    "Encoding",
    "Error",
    "Execution",
    "Field",
    "Groth16",
    "Group",
    "Gt",
    "HandleLost",
    "Internal",
    "InvalidInput",
    "Job",
    "Jobs",
    "Kzg",
    "KzgSetup",
    "LocalClient",
    "Matrix",
    "MemoryEstimate",
    "MutualTls",
    "NotFound",
    "Opening",
    "Openings",
    "OperationTotals",
    "Pairing",
    "PermissionDenied",
    "Point",
    "Points",
    "Program",
    "Proof",
    "ProvingKey",
    "ResidentArtifact",
    "ResourceExhausted",
    "Stark",
    "Status",
    "Step",
    "Swirl",
    "SwirlKey",
    "Tree",
    "Unauthenticated",
    "Unavailable",
    "UnsatisfiedWitness",
    "Vector",
    "VerifyingKey",
    "WorkerStatus",
    "local",
]

_pickles.register_old_modules()
