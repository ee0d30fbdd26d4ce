"""Uploads of artifacts that are files, each of which is hashed once and sent only if the service lacks it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from proofmill._api.artifacts import find_or_upload
from proofmill._api.file_ids import FileId
from proofmill._core.arguments import file_path
from proofmill._core.progress import reporter
from proofmill._errors import with_file_name
from proofmill._transport.call import Call
from proofmill._transport.retries import Deadline
from proofmill.formats.files import FileLike, OpenFile, open_file
from proofmill.v1.data_pb2 import Artifact
from proofmill.wire import chunks
from proofmill.wire.ids import ArtifactHash
from proofmill.wire.limits import chunk_bytes


class ArtifactFile(ABC):
    """A file, which is checked at once. One whose id is remembered is not even opened, unless it must be sent."""

    label: ClassVar[str]
    """What the service calls it in errors."""
    new_hash: ClassVar[Callable[[], ArtifactHash]]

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

    def id(self) -> str:
        """Returns the artifact's id, and hashes the content if that is not known."""
        if self._id is None:
            self._id = type(self).new_hash().update(self.open().content).id
            if self._entry:
                self._entry.remember(self._id)
        return self._id


def upload_file(call: Call, method: str, first: Any, response: Any, file: ArtifactFile) -> Artifact:
    """Stores a file, unless the service has it, as a stream of chunks after the message `first`."""
    connection = call.connection
    first.placement.CopyFrom(connection.placement)

    def messages(content: memoryview, report: Callable[[int], None]) -> Iterator[bytes]:
        yield first.SerializeToString()
        for start in range(0, content.nbytes, step := chunk_bytes(content.nbytes)):
            yield chunks.with_data(b"", first.DATA_FIELD_NUMBER, content[start : start + step])
            report(min(start + step, content.nbytes))
        yield type(first)(last=True).SerializeToString()

    def attempt(deadline: Deadline) -> Any:
        pieces = messages(content := file.open().content, reporter("sending", content.nbytes))
        with connection.translating_errors():
            stream = connection.start_stream(connection.bulk_channels[0], method, pieces, deadline)
            try:
                return response.FromString(stream.result())
            finally:
                stream.cancel()

    def upload() -> Any:
        with with_file_name(file.open().name, file.label):
            return connection.retry_policy.run(attempt, call.deadline)

    return find_or_upload(call, file.id(), first, upload)[0]
