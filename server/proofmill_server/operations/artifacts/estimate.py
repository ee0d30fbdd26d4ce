"""Estimates the work of uploading and loading an artifact, by its kind."""

from proofmill.v1 import data_pb2 as pb
from proofmill_server.operations.common import Sizes
from proofmill_server.resources.kinds import kind_named

_LARGEST_BYTES = 1 << 40


def upload(request: pb.UploadArtifactRequest, sizes: Sizes) -> float:
    return _checking(request, request.size_bytes, sizes)


def store(request: pb.StoreArtifactRequest, sizes: Sizes) -> float:
    return _checking(request, sizes.count(request.content, 1), sizes)


def load(request: pb.LoadArtifactRequest, sizes: Sizes) -> float:
    """The call waits for the artifact's tables. Placement adds the time to read it, by its size."""
    artifact = sizes.artifacts.get(request.artifact)
    return kind_named(sizes.kinds, artifact.kind_name).estimate_tables(artifact) if artifact else 0


def _checking(request: pb.UploadArtifactRequest | pb.StoreArtifactRequest, nbytes: int, sizes: Sizes) -> float:
    (kind := kind_named(sizes.kinds, request.kind)).require_valid(request.params)
    return kind.estimate_upload(request.params, min(nbytes, _LARGEST_BYTES))
