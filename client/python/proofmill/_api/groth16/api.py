"""The Groth16 methods of the client."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from proofmill._api.artifacts import get_artifact
from proofmill._api.circom import Circuit, InputsLike, open_inputs, require_circuit
from proofmill._api.groth16.compaction import compact
from proofmill._api.groth16.keys import KeyFile, ProvingKey, upload_key
from proofmill._api.groth16.messages import pack_key, pack_proof, unpack_key, unpack_proofs, unpack_verdicts
from proofmill._api.groth16.proofs import Proof, VerifyingKey
from proofmill._api.groth16.setup import SetupFiles
from proofmill._core.arguments import file_path, listed, optional_text, require_type
from proofmill._core.catalog import FIELDS
from proofmill._errors import InvalidInput
from proofmill._transport.call import Call, Transport
from proofmill._values import packing
from proofmill._values.sources import Packed, Source
from proofmill._vectors.operands import Values
from proofmill._vectors.sequences import source_of
from proofmill.formats.files import FileLike, OpenFile, open_file
from proofmill.formats.identify import Kind, identify
from proofmill.formats.outputs import ending_pipes, require_distinct, require_writable, write_files
from proofmill.formats.snarkjs import JsonLike
from proofmill.formats.wtns import VALUE_BYTES, read_json_witness, read_witness
from proofmill.v1 import circom_pb2
from proofmill.v1 import groth16_pb2 as pb
from proofmill.v1.common_pb2 import VerdictOutcome

WitnessLike = FileLike | Values
"""A witness: the path or bytes of a .wtns or JSON file, or every signal's value as a list, an array or a vector."""


class Groth16:
    """Stores circom proving keys, and makes and verifies Groth16 proofs."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._connection = transport.connection

    def upload(
        self, zkey: FileLike, *, name: str | None = None, replace_name: bool = False, timeout: float | None = None
    ) -> ProvingKey:
        """Checks and stores a .zkey. If the service has it, no bytes are sent; and a file is hashed only once."""
        name = optional_text(name, "the name")
        return upload_key(Call(self._transport, timeout), KeyFile(zkey), name, replace_name)

    def key(self, reference: str, *, timeout: float | None = None) -> ProvingKey:
        """Looks up a stored proving key by name or id."""
        return ProvingKey._of(get_artifact(self._connection, reference, self._connection.deadline(timeout)), reference)

    def verifying_key(self, key: ProvingKey, *, timeout: float | None = None) -> VerifyingKey:
        """Returns the verifying key that belongs to a stored proving key."""
        _require_key(key)
        request = pb.GetVerifyingKeyRequest(key=key.id, placement=self._connection.placement)
        response = Call(self._transport, timeout).send("Groth16/GetVerifyingKey", request, pb.GetVerifyingKeyResponse)
        return unpack_key(response.verifying_key)

    def prove(self, key: ProvingKey, witness: WitnessLike, *, timeout: float | None = None) -> Proof:
        """Returns a proof, which the service has verified.

        A witness that gives no valid proof raises UnsatisfiedWitness.
        """
        return self.prove_batch(key, [witness], timeout=timeout)[0]

    def prove_batch(
        self, key: ProvingKey, witnesses: Iterable[WitnessLike], *, timeout: float | None = None
    ) -> list[Proof]:
        """Returns a proof for each witness. This is the fastest way to prove a small circuit many times."""
        _require_key(key)
        call, labels = Call(self._transport, timeout), []
        request = pb.ProveRequest(key=key.id, placement=self._connection.placement)
        call.handles.append(key.id)
        for witness in listed(witnesses, "witnesses"):
            source, label = _witness_source(key, witness)
            message = request.witnesses.add()
            if parts := self._compacted(source):
                call.set_operand(message.small_values, Packed(parts[0], "le"))
                source = Packed(parts[1], "le")
            call.set_operand(message.values, source)
            labels.append(label)
        return unpack_proofs(call.send("Groth16/Prove", request, pb.ProveResponse), labels)

    def full_prove(
        self, key: ProvingKey, circuit: Circuit, inputs: InputsLike, *, timeout: float | None = None
    ) -> Proof:
        """Computes the witness and proves it, as `snarkjs groth16 fullprove` does. The witness stays in the service."""
        return self.full_prove_batch(key, circuit, [inputs], timeout=timeout)[0]

    def full_prove_batch(
        self, key: ProvingKey, circuit: Circuit, inputs: Iterable[InputsLike], *, timeout: float | None = None
    ) -> list[Proof]:
        """Returns a proof for each of the inputs. All the worker's cores make witnesses while its device proves."""
        _require_key(key)
        require_circuit(circuit)
        call, files = Call(self._transport, timeout), [*map(open_inputs, listed(inputs, "inputs"))]
        request = circom_pb2.FullProveRequest(key=key.id, circuit=circuit.id, placement=self._connection.placement)
        call.handles += key.id, circuit.id
        for file in files:
            call.set_operand(request.inputs.add(), Packed(file.content, "le"))
        response = call.send("Circom/FullProve", request, circom_pb2.FullProveResponse)
        return unpack_proofs(response, [file.name for file in files])

    def verify(self, key: ProvingKey | VerifyingKey | JsonLike, proof: Proof, *, timeout: float | None = None) -> bool:
        """Returns whether a proof is valid.

        `key` may also be verification_key.json: its path, its bytes, or what they parse to. It is never a name.
        """
        return self.verify_batch(key, [proof], timeout=timeout)[0]

    def verify_batch(
        self, key: ProvingKey | VerifyingKey | JsonLike, proofs: Iterable[Proof], *, timeout: float | None = None
    ) -> list[bool]:
        """Returns a verdict for each proof. `key` is as for `verify`."""
        return unpack_verdicts(self._verdicts(key, proofs, timeout))

    def setup(
        self,
        r1cs: FileLike,
        zkey: str | os.PathLike[str],
        *,
        ptau: FileLike | None = None,
        timeout: float | None = None,
    ) -> None:
        """Writes a proving key for a circuit.

        With `ptau`, a powers-of-tau file that is prepared for phase 2, it is the key that `snarkjs groth16 setup`
        writes. Anyone can forge proofs for it until it has a contribution, from `snarkjs zkey contribute`.

        Without `ptau` it is for development only: the service drew its secrets alone, and so could forge proofs.
        """
        files, path = SetupFiles(r1cs, ptau), file_path(zkey, "the key")
        require_distinct([Path(given) for given in (r1cs, ptau) if isinstance(given, str | os.PathLike)], [path])
        require_writable(path)
        with ending_pipes(path):
            write_files([(path, self._new_key(files, timeout))])

    def _stored(self, zkey: KeyFile) -> ProvingKey:
        """Does what `upload` does, for a key that has been checked."""
        return upload_key(Call(self._transport, None), zkey, "", replace=False)

    def _verdicts(
        self, key: ProvingKey | VerifyingKey | JsonLike, proofs: Iterable[Proof], timeout: float | None = None
    ) -> Sequence[VerdictOutcome]:
        """Returns the service's answer for each proof, which also says why one is invalid."""
        request = pb.VerifyRequest(placement=self._connection.placement)
        verifier = key if isinstance(key, ProvingKey | VerifyingKey) else VerifyingKey.from_json(key)
        if isinstance(verifier, ProvingKey):
            request.key = verifier.id
        else:
            request.verifying_key.CopyFrom(pack_key(verifier))
        request.proofs.extend(pack_proof(proof, verifier.curve) for proof in listed(proofs, "proofs"))
        return Call(self._transport, timeout).send("Groth16/Verify", request, pb.VerifyResponse).outcomes

    def _new_key(self, files: SetupFiles, timeout: float | None = None) -> memoryview:
        """Returns the bytes of the .zkey that `setup` writes."""
        return files.new_key(Call(self._transport, timeout))

    def _compacted(self, source: Source) -> tuple[memoryview, memoryview] | None:
        """Compacts a witness if that pays.

        Shared memory is left alone, since the device reads it faster than this process could.
        """
        if isinstance(source, Packed) and source.encoding == "le" and not self._transport.shared.locate(source.data):
            return compact(source.data)
        return None


def _require_key(key: ProvingKey) -> None:
    require_type(key, ProvingKey, "the key", "what groth16.upload(FILE) or groth16.key(NAME) gives")


def _witness_source(key: ProvingKey, witness: Any) -> tuple[Source, str | None]:
    """Returns a witness's values, and the name of its file if it has one."""
    field = FIELDS[f"{key.curve}.fr"]
    if not isinstance(witness, str | os.PathLike | bytes | bytearray | memoryview | OpenFile):
        source = source_of(witness, field, "the witness") or packing.elements(field, witness, "le", "witness")
        return source, None
    file = open_file(witness, "the witness")
    if identify(file.content) is Kind.JSON:
        curve, (count, values) = None, read_json_witness(file, key.signal_count)
    else:
        curve, values = read_witness(*file)
        count = values.nbytes // VALUE_BYTES
    if count != key.signal_count or curve not in (None, key.curve):
        raise InvalidInput(
            f"{file.name} has {count:,} signals{f' on {curve}' if curve else ''}, and the key's circuit has"
            f" {key.signal_count:,} on {key.curve}; they are not of the same circuit",
            "WITNESS_MISMATCH",
        )
    return Packed(values, "le"), file.name if isinstance(witness, str | os.PathLike | OpenFile) else None
