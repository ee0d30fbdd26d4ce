"""EIP-4844's blob functions, on the specification's bytes."""

from collections.abc import Callable, Iterable
from typing import Any

from proofmill._api.blobs import Blobs, Bytes, cut, end_to_end, joined, send
from proofmill._api.kzg import KzgSetup, require_setup
from proofmill._transport.call import Transport
from proofmill.v1 import eip4844_pb2 as pb
from proofmill.wire.blobs import ELEMENT_BYTES, POINT_BYTES
from proofmill.wire.limits import BLOB_BYTES


def _commitments(response: Any) -> list[bytes]:
    return cut(response.commitments, POINT_BYTES)


def _proofs(response: Any) -> list[bytes]:
    return cut(response.proofs, POINT_BYTES)


def _openings(response: Any) -> list[tuple[bytes, bytes]]:
    return list(zip(_proofs(response), cut(response.values, ELEMENT_BYTES), strict=True))


def _verdict(response: Any) -> bool:
    return all(response.verdicts)


RESULTS: dict[str, Callable[[Any], Any]] = {
    "Eip4844/BlobToCommitment": _commitments,
    "Eip4844/ComputeProof": _openings,
    "Eip4844/ComputeBlobProof": _proofs,
    "Eip4844/VerifyProof": _verdict,
    "Eip4844/VerifyBlobProof": _verdict,
}
"""What each RPC's response means, for a job's result."""


class Eip4844:
    """The KZG functions of EIP-4844. Bad input fails a whole batch, and the error's `index` is the blob's."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def blob_to_commitment(self, setup: KzgSetup, blob: Bytes, *, timeout: float | None = None) -> bytes:
        """Returns a blob's commitment, as the specification's `blob_to_kzg_commitment` does."""
        return self.blob_to_commitment_batch(setup, [blob], timeout=timeout)[0]

    def blob_to_commitment_batch(self, setup: KzgSetup, blobs: Blobs, *, timeout: float | None = None) -> list[bytes]:
        """Returns the commitment of each blob."""
        return _commitments(self._call("BlobToCommitment", setup, blobs, timeout))

    def compute_proof(
        self, setup: KzgSetup, blob: Bytes, point: Bytes, *, timeout: float | None = None
    ) -> tuple[bytes, bytes]:
        """Returns the proof and the value at `point`, as the specification's `compute_kzg_proof` does."""
        return self.compute_proof_batch(setup, [blob], [point], timeout=timeout)[0]

    def compute_proof_batch(
        self, setup: KzgSetup, blobs: Blobs, points: Iterable[Bytes], *, timeout: float | None = None
    ) -> list[tuple[bytes, bytes]]:
        """Returns a proof and a value for each blob, at the point of the same index."""
        response = self._call("ComputeProof", setup, blobs, timeout, points=joined(points, ELEMENT_BYTES, "points"))
        return _openings(response)

    def compute_blob_proof(
        self, setup: KzgSetup, blob: Bytes, commitment: Bytes, *, timeout: float | None = None
    ) -> bytes:
        """Proves that a blob matches its commitment, as the specification's `compute_blob_kzg_proof` does."""
        return self.compute_blob_proof_batch(setup, [blob], [commitment], timeout=timeout)[0]

    def compute_blob_proof_batch(
        self, setup: KzgSetup, blobs: Blobs, commitments: Iterable[Bytes], *, timeout: float | None = None
    ) -> list[bytes]:
        """Returns a proof for each blob and its commitment."""
        given = joined(commitments, POINT_BYTES, "commitments")
        return _proofs(self._call("ComputeBlobProof", setup, blobs, timeout, commitments=given))

    def verify_proof(
        self, setup: KzgSetup, commitment: Bytes, z: Bytes, y: Bytes, proof: Bytes, *, timeout: float | None = None
    ) -> bool:
        """Returns whether a proof shows the value `y` at `z`, as the specification's `verify_kzg_proof` does."""
        return self.verify_proof_batch(setup, [commitment], [z], [y], [proof], timeout=timeout)

    def verify_proof_batch(
        self,
        setup: KzgSetup,
        commitments: Iterable[Bytes],
        points: Iterable[Bytes],
        values: Iterable[Bytes],
        proofs: Iterable[Bytes],
        *,
        timeout: float | None = None,
    ) -> bool:
        """Returns whether all the proofs are valid. An error's `index` is that of the opening."""
        request = pb.VerifyProofRequest(
            commitments=joined(commitments, POINT_BYTES, "commitments"),
            points=joined(points, ELEMENT_BYTES, "points"),
            values=joined(values, ELEMENT_BYTES, "values"),
            proofs=joined(proofs, POINT_BYTES, "proofs"),
        )
        response = send(self._transport, "Eip4844/VerifyProof", request, pb.VerifyProofResponse, setup, timeout)
        return _verdict(response)

    def verify_blob_proof(
        self, setup: KzgSetup, blob: Bytes, commitment: Bytes, proof: Bytes, *, timeout: float | None = None
    ) -> bool:
        """Returns whether a blob's proof is valid, as the specification's `verify_blob_kzg_proof` does."""
        return self.verify_blob_proof_batch(setup, [blob], [commitment], [proof], timeout=timeout)

    def verify_blob_proof_batch(
        self,
        setup: KzgSetup,
        blobs: Blobs,
        commitments: Iterable[Bytes],
        proofs: Iterable[Bytes],
        *,
        timeout: float | None = None,
    ) -> bool:
        """Returns whether all the proofs are valid, as the specification's `verify_blob_kzg_proof_batch` does."""
        given = {
            "commitments": joined(commitments, POINT_BYTES, "commitments"),
            "proofs": joined(proofs, POINT_BYTES, "proofs"),
        }
        return _verdict(self._call("VerifyBlobProof", setup, blobs, timeout, **given))

    def _call(self, method: str, setup: KzgSetup, blobs: Blobs, timeout: float | None, **fields: bytes) -> Any:
        require_setup(setup)
        request, response = getattr(pb, f"{method}Request")(**fields), getattr(pb, f"{method}Response")
        data = end_to_end(blobs, BLOB_BYTES, "blobs")
        return send(self._transport, f"Eip4844/{method}", request, response, setup, timeout, blobs=data)
