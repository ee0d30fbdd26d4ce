"""Groth16 proving keys, and their upload."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from proofmill._api.artifacts import find_or_upload
from proofmill._api.groth16.file_ids import FileId
from proofmill._core.arguments import file_path
from proofmill._core.progress import reporter
from proofmill._errors import InvalidInput, with_file_name
from proofmill._transport.call import Call
from proofmill._transport.connection import Connection
from proofmill._transport.retries import Deadline
from proofmill.formats.files import FileLike, OpenFile, open_file
from proofmill.formats.zkey import Zkey
from proofmill.v1 import data_pb2
from proofmill.v1 import groth16_pb2 as pb
from proofmill.wire import chunks
from proofmill.wire.ids import ArtifactHash
from proofmill.wire.limits import chunk_bytes


@dataclass(frozen=True)
class ProvingKey:
    """A Groth16 proving key that the service has stored."""

    id: str
    curve: str
    signal_count: int
    """The number of signals in a witness, counting the constant 1."""
    public_signal_count: int
    domain_size: int

    @classmethod
    def _of(cls, artifact: data_pb2.Artifact, reference: str) -> "ProvingKey":
        if artifact.kind != data_pb2.ARTIFACT_KIND_GROTH16_KEY:
            raise InvalidInput(f"{reference} is not a Groth16 key", "TYPE_MISMATCH")
        return cls(artifact.id, artifact.group, artifact.signal_count, artifact.public_signal_count, artifact.count)


class KeyFile:
    """A .zkey, which is checked at once. One whose id is remembered is not even opened, unless it must be sent."""

    def __init__(self, source: FileLike) -> None:
        self._source = source
        self._entry = FileId(file_path(source, "the key")) if isinstance(source, str | os.PathLike) else None
        self._id = self._entry.recall() if self._entry else None
        self._opened: OpenFile | None = None
        if self._id is None:
            self.open()

    def open(self) -> OpenFile:
        """Returns the content, once its outline has been checked."""
        if self._opened is None:
            Zkey.parse(*(file := open_file(self._source, "the key")))
            self._opened = file
        return self._opened

    def id(self) -> str:
        """Returns the key's artifact id, and hashes the content if that is not known."""
        if self._id is None:
            self._id = ArtifactHash.of_key().update(self.open().content).id
            if self._entry:
                self._entry.remember(self._id)
        return self._id


def upload_key(call: Call, zkey: KeyFile, name: str, replace: bool) -> ProvingKey:
    """Stores a .zkey, unless the service has it."""
    first = pb.UploadKeyRequest(name=name, replace_name=replace, placement=call.connection.placement)
    artifact, _ = find_or_upload(
        call, zkey.id(), first, lambda: _stream_key(call.connection, first, zkey.open(), call.deadline)
    )
    return ProvingKey._of(artifact, zkey.id())


def _stream_key(
    connection: Connection, first: pb.UploadKeyRequest, file: OpenFile, deadline: Deadline
) -> pb.UploadKeyResponse:
    """Sends a key as a stream of chunks after the message `first`, and starts again if a retry is needed."""
    content, label = file
    report = reporter("sending", content.nbytes)

    def messages() -> Iterator[bytes]:
        yield first.SerializeToString()
        for start in range(0, content.nbytes, step := chunk_bytes(content.nbytes)):
            yield chunks.with_data(b"", pb.UploadKeyRequest.DATA_FIELD_NUMBER, content[start : start + step])
            report(min(start + step, content.nbytes))
        yield pb.UploadKeyRequest(last=True).SerializeToString()

    def attempt(deadline: Deadline) -> pb.UploadKeyResponse:
        with connection.translating_errors():
            call = connection.start_stream(connection.bulk_channels[0], "Groth16/UploadKey", messages(), deadline)
            try:
                return pb.UploadKeyResponse.FromString(call.result())
            finally:
                call.cancel()

    with with_file_name(label, "the key"):
        return connection.retry_policy.run(attempt, deadline)
