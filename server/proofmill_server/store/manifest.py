"""What is stored beside an artifact's bytes."""

import json
from typing import Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, NonNegativeInt

from proofmill import Internal, InvalidInput
from proofmill.wire.names import CHECKS, ENCODINGS, KINDS, ArtifactHash

FORMAT_VERSION = 1


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    id: str
    kind: str
    group: str
    encoding: str
    check: str
    count: NonNegativeInt
    size_bytes: NonNegativeInt
    create_time: AwareDatetime
    signal_count: NonNegativeInt | None = None
    public_signal_count: NonNegativeInt | None = None
    layout: str | None = None
    """Of a KZG setup: the words that its id is hashed after."""

    @classmethod
    def parse(cls, text: bytes, artifact_id: str) -> Self:
        try:
            version = json.loads(text)["format_version"]
            if version > FORMAT_VERSION:
                raise Internal(
                    f"artifact {artifact_id} is stored in format {version} and this release reads up to"
                    f" {FORMAT_VERSION}; upgrade Proofmill",
                    "STORE_TOO_NEW",
                )
            manifest = cls.model_validate_json(text)
            for names, name in ((KINDS, manifest.kind), (ENCODINGS, manifest.encoding), (CHECKS, manifest.check)):
                names.number(name)
        except (ValueError, KeyError, TypeError, InvalidInput) as error:
            raise damaged(artifact_id, "its manifest does not parse") from error
        if manifest.id != artifact_id:
            raise damaged(artifact_id, "its manifest is that of another")
        return manifest

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"

    def verify(self, content: memoryview) -> None:
        details = {"groth16_key": ["zkey"], "kzg_setup": [self.layout or ""]}
        digest = ArtifactHash(self.kind, *details.get(self.kind, [self.group, self.encoding, self.check]))
        if digest.update(content).id != self.id or content.nbytes != self.size_bytes:
            raise damaged(self.id, "its bytes do not match its hash")


def damaged(artifact_id: str, how: str) -> Internal:
    return Internal(f"stored artifact {artifact_id} is damaged: {how}; delete it and upload it again", "STORE_DAMAGED")
