"""Uploads and loads an artifact. Its kind's descriptor does all that depends on the kind."""

from proofmill.v1 import data_pb2 as pb
from proofmill_server.operations.common import Context


def upload(request: pb.UploadArtifactRequest, context: Context) -> pb.UploadArtifactResponse:
    return pb.UploadArtifactResponse(artifact=context.upload(request.kind, dict(request.params), context.stream))


def store(request: pb.StoreArtifactRequest, context: Context) -> pb.StoreArtifactResponse:
    content = context.operands.on_host(request.content, "content")
    return pb.StoreArtifactResponse(artifact=context.upload(request.kind, dict(request.params), content))


def load(request: pb.LoadArtifactRequest, context: Context) -> pb.LoadArtifactResponse:
    return pb.LoadArtifactResponse(artifact=context.load(request.artifact))
