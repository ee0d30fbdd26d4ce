"""The ids of artifacts, which both sides compute as a hash of the content."""

import hashlib

from proofmill._core.progress import reporter

_STEP = 16 << 20

SETUP_FILE = "file"
"""The layout of a KZG setup that is a file."""


def setup_layout(curve: str, encoding: str, lagrange: bool, root: int | None) -> str:
    """Returns the words that describe a setup's points in its id. See UploadSetupRequest in kzg.proto."""
    return f"{curve} {encoding} " + (f"lagrange {root or 0}" if lagrange else "monomial")


class ArtifactHash:
    """The SHA-256 of a line that describes an artifact, followed by its content. See Artifact.id in data.proto."""

    def __init__(self, line: str) -> None:
        self._hash = hashlib.sha256(f"proofmill {line}\n".encode())

    @classmethod
    def of_bases(cls, group: str, encoding: str, check: str) -> "ArtifactHash":
        """Starts the hash of MSM bases."""
        return cls(f"bases {group} {encoding} {check}")

    @classmethod
    def of_key(cls) -> "ArtifactHash":
        """Starts the hash of a Groth16 key."""
        return cls("groth16_key zkey")

    @classmethod
    def of_circuit(cls) -> "ArtifactHash":
        """Starts the hash of a circuit's witness program."""
        return cls("circom_circuit")

    @classmethod
    def of_setup(cls, layout: str) -> "ArtifactHash":
        """Starts the hash of a KZG setup."""
        return cls(f"kzg_setup {layout}")

    @classmethod
    def of_swirl(cls, part: str) -> "ArtifactHash":
        """Starts the hash of a SWIRL "key" or cached "trace"."""
        return cls(f"swirl_{part}")

    def update(self, content: memoryview) -> "ArtifactHash":
        """Hashes more content, and reports the progress."""
        report = reporter("hashing", content.nbytes)
        for start in range(0, content.nbytes, _STEP):
            self._hash.update(content[start : start + _STEP])
            report(min(start + _STEP, content.nbytes))
        return self

    @property
    def id(self) -> str:
        """The id of the content that has been hashed so far."""
        return f"sha256:{self._hash.hexdigest()}"
