"""The Data service's methods for artifacts."""

import logging

from proofmill import Internal, InvalidInput, NotFound
from proofmill.v1 import data_pb2 as pb
from proofmill_server.rpc.call import Call
from proofmill_server.store.names import is_id
from proofmill_server.worker.state import Worker

logger = logging.getLogger(__name__)

_PAGE_SIZE = 1000


class ArtifactMethods:
    """The control RPCs of the Data service that describe, name and delete artifacts."""

    def __init__(self, worker: Worker) -> None:
        self._artifacts = worker.device.artifacts

    def get_artifact(self, request: pb.GetArtifactRequest, call: Call) -> pb.GetArtifactResponse:
        manifest = self._artifacts.manifest(call, request.artifact)
        return pb.GetArtifactResponse(artifact=self._artifacts.describe(manifest, call.tenant))

    def list_artifacts(self, request: pb.ListArtifactsRequest, call: Call) -> pb.ListArtifactsResponse:
        if request.page_size < 0 or (request.page_token and not is_id(request.page_token)):
            raise InvalidInput("page_size is negative, or page_token is not from an earlier page", "MALFORMED_REQUEST")
        store = self._artifacts.stores[call.tenant]
        size = min(request.page_size or _PAGE_SIZE, _PAGE_SIZE)
        ids = store.ids(after=request.page_token, limit=size + 1)
        names = store.names(page := ids[:size])
        response = pb.ListArtifactsResponse(next_page_token=page[-1] if len(page) < len(ids) else "")
        for artifact_id in page:
            try:
                response.artifacts.append(
                    self._artifacts.describe(store.manifest(artifact_id), call.tenant, names.get(artifact_id, ()))
                )
            except NotFound:
                continue
            except Internal as error:
                logger.warning("left out of a listing: %s", error)
        return response

    def name_artifact(self, request: pb.NameArtifactRequest, call: Call) -> pb.NameArtifactResponse:
        store = self._artifacts.stores[call.tenant]
        artifact_id = store.resolve(request.artifact)
        store.name(artifact_id, request.name, replace=request.replace_name)
        return pb.NameArtifactResponse(artifact=self._artifacts.describe(store.manifest(artifact_id), call.tenant))

    def delete_artifact(self, request: pb.DeleteArtifactRequest, call: Call) -> pb.DeleteArtifactResponse:
        self._artifacts.delete(call, request.artifact)
        return pb.DeleteArtifactResponse()
