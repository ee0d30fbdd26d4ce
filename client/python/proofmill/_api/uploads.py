"""Uploads of artifacts that are files, each of which is hashed once and sent only if the service lacks it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from proofmill._api.artifacts import find_or_upload
from proofmill._api.file_ids import FileId
from proofmill._core.arguments import file_path
from proofmill._core.progress import reporter
from proofmill._errors import Error, with_file_name
from proofmill._transport.call import Call
from proofmill._transport.retries import Deadline
from proofmill._values.sources import Packed
from proofmill.formats.files import FileLike, OpenFile, open_file
from proofmill.v1.data_pb2 import (
    Artifact,
    ListArtifactsRequest,
    ListArtifactsResponse,
    StoreArtifactRequest,
    StoreArtifactResponse,
)
from proofmill.wire import chunks
from proofmill.wire.ids import ArtifactHash
from proofmill.wire.limits import chunk_bytes

_LARGE_BYTES = 64 << 20
_NO_BUFFER = "UNIMPLEMENTED", "OUT_OF_MEMORY"


class ArtifactFile(ABC):
    """A file, which is checked at once. One whose id is remembered is not even opened, unless it must be sent."""

    label: ClassVar[str]
    """What the service calls it in errors."""
    new_hash: ClassVar[Callable[[], ArtifactHash]]
    kind: ClassVar[str | None] = None
    """The service's name for it, if it is of a kind that may be large enough to be sent through a buffer."""

    def __init__(self, source: FileLike) -> None:
        self._source = source
        path = file_path(source, self.label) if isinstance(source, str | os.PathLike) else None
        self._entry = FileId(path, self.label) if path else None
        self._id = self._entry.recall() if self._entry else None
        self._opened: OpenFile | None = None
        if self._id is None:
            self.open()

    @abstractmethod
    def check(self, file: OpenFile) -> None:
        """Raises unless the file's outline is that of this kind."""

    def open(self) -> OpenFile:
        """Returns the content, once its outline has been checked."""
        if self._opened is None:
            self.check(file := open_file(self._source, self.label))
            self._opened = file
        return self._opened

    @property
    def is_hashed(self) -> bool:
        return self._id is not None

    @property
    def is_large(self) -> bool:
        return self.kind is not None and self.open().content.nbytes >= _LARGE_BYTES

    def id(self) -> str:
        """Returns the artifact's id, and hashes the content if that is not known."""
        if self._id is None:
            self._id = type(self).new_hash().update(self.open().content).id
            if self._entry:
                self._entry.remember(self._id)
        return self._id


def upload_file(call: Call, method: str, first: Any, response: Any, file: ArtifactFile) -> Artifact:
    """Stores a file, unless the service has it. `method` streams it in chunks, after the message `first`."""
    first.placement.CopyFrom(call.connection.placement)

    def upload() -> Any:
        with with_file_name(file.open().name, file.label):
            stored = _store_from_buffer(call, first, file) if file.is_large else None
            return stored or _stream(call, method, first, response, file.open().content)

    if file.is_hashed or not file.is_large or _may_be_stored(call, file.open().content.nbytes):
        return find_or_upload(call, file.id(), first, upload)[0]
    # The id is only wanted for the next time, so the file need not wait for it.
    hasher = ThreadPoolExecutor(1, thread_name_prefix="proofmill-hash")
    hashing = hasher.submit(file.id)
    hasher.shutdown(wait=False)
    artifact: Artifact = upload().artifact
    hashing.result()
    return artifact


def _may_be_stored(call: Call, nbytes: int) -> bool:
    """Returns False if one look at the store shows that nothing in it has this size."""
    page = call.connection.call("Data/ListArtifacts", ListArtifactsRequest(), ListArtifactsResponse, call.deadline)
    return bool(page.next_page_token) or any(artifact.size_bytes == nbytes for artifact in page.artifacts)


def _store_from_buffer(call: Call, first: Any, file: ArtifactFile) -> StoreArtifactResponse | None:
    """Sends a file by the fast path of bulk data. Returns None if the service has no room for that, or is too old."""
    request = StoreArtifactRequest(
        kind=file.kind, name=first.name, replace_name=first.replace_name, placement=first.placement
    )
    call.sends_artifact = True
    call.set_operand(request.content, Packed(file.open().content, "le"))
    try:
        return call.send("Data/StoreArtifact", request, StoreArtifactResponse)
    except Error as error:
        if error.reason in _NO_BUFFER:
            return None
        raise


def _stream(call: Call, method: str, first: Any, response: Any, content: memoryview) -> Any:
    connection = call.connection

    def messages(report: Callable[[int], None]) -> Iterator[bytes]:
        yield first.SerializeToString()
        for start in range(0, content.nbytes, step := chunk_bytes(content.nbytes)):
            yield chunks.with_data(b"", first.DATA_FIELD_NUMBER, content[start : start + step])
            report(min(start + step, content.nbytes))
        yield type(first)(last=True).SerializeToString()

    def attempt(deadline: Deadline) -> Any:
        pieces = messages(reporter("sending", content.nbytes))
        with connection.translating_errors():
            stream = connection.start_stream(connection.bulk_channels[0], method, pieces, deadline)
            try:
                return response.FromString(stream.result())
            finally:
                stream.cancel()

    return connection.retry_policy.run(attempt, call.deadline)
