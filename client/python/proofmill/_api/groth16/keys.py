"""Groth16 proving keys, and their upload."""

from dataclasses import dataclass

from proofmill._api.uploads import ArtifactFile, upload_file
from proofmill._errors import InvalidInput
from proofmill._transport.call import Call
from proofmill.formats.files import OpenFile
from proofmill.formats.zkey import Zkey
from proofmill.v1 import data_pb2
from proofmill.v1 import groth16_pb2 as pb
from proofmill.wire.ids import ArtifactHash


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


class KeyFile(ArtifactFile):
    """A .zkey."""

    label = "the key"
    new_hash = ArtifactHash.of_key
    kind = "groth16_key"

    def check(self, file: OpenFile) -> None:
        Zkey.parse(*file)


def upload_key(call: Call, zkey: KeyFile, name: str, replace: bool) -> ProvingKey:
    """Stores a .zkey, unless the service has it."""
    first = pb.UploadKeyRequest(name=name, replace_name=replace)
    return ProvingKey._of(upload_file(call, "Groth16/UploadKey", first, pb.UploadKeyResponse, zkey), zkey.id())
