"""circom's circuits, and their witnesses."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from proofmill._api.artifacts import get_artifact
from proofmill._api.uploads import ArtifactFile, upload_file
from proofmill._core.arguments import optional_text, require_type
from proofmill._errors import InvalidInput, with_file_name
from proofmill._transport import buffers
from proofmill._transport.call import Call, Transport
from proofmill._values.sources import Packed
from proofmill.formats.circuit import MAX_CIRCUIT_BYTES, MAX_INPUT_BYTES, circuit_format
from proofmill.formats.files import FileLike, OpenFile, open_file
from proofmill.formats.identify import Kind, identify, wrong_file
from proofmill.v1 import circom_pb2 as pb
from proofmill.v1 import data_pb2
from proofmill.wire.ids import ArtifactHash

InputsLike = Mapping[str, Any] | FileLike
"""A circuit's inputs: a mapping from its signals to their values, or the path or bytes of an input.json."""

_KIND = "circom_circuit"


@dataclass(frozen=True)
class Circuit:
    """A circuit's witness program that the service has stored."""

    id: str
    curve: str
    signal_count: int
    """The number of signals in a witness, counting the constant 1."""
    input_count: int
    """The number of values in its inputs."""

    @classmethod
    def _of(cls, artifact: data_pb2.Artifact, reference: str) -> "Circuit":
        if artifact.kind_name != _KIND:
            raise InvalidInput(f"{reference} is not a circom circuit", "TYPE_MISMATCH")
        return cls(artifact.id, artifact.group, artifact.signal_count, artifact.count)


class CircuitFile(ArtifactFile):
    """A circuit's .wasm or graph."""

    label = "the circuit"
    new_hash = ArtifactHash.of_circuit

    def check(self, file: OpenFile) -> None:
        circuit_format(*file)
        _require_within(file, MAX_CIRCUIT_BYTES)


class Circom:
    """Stores circom circuits, and computes their witnesses. `Groth16.full_prove` goes on to the proof."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._connection = transport.connection

    def upload(
        self, circuit: FileLike, *, name: str | None = None, replace_name: bool = False, timeout: float | None = None
    ) -> Circuit:
        """Checks and stores circom's .wasm, or a graph of circom-witnesscalc. One that the service has is not sent."""
        return self._stored(CircuitFile(circuit), optional_text(name, "the name"), replace_name, timeout)

    def circuit(self, reference: str, *, timeout: float | None = None) -> Circuit:
        """Looks up a stored circuit by name or id."""
        return Circuit._of(get_artifact(self._connection, reference, self._connection.deadline(timeout)), reference)

    def witness(self, circuit: Circuit, inputs: InputsLike, *, timeout: float | None = None) -> bytes:
        """Returns the bytes of the .wtns file that `snarkjs wtns calculate` would write."""
        require_circuit(circuit)
        call, file = Call(self._transport, timeout), open_inputs(inputs)
        request = pb.CalculateWitnessRequest(circuit=circuit.id, placement=self._connection.placement)
        call.handles.append(circuit.id)
        call.set_operand(request.inputs, Packed(file.content, "le"))

        def fetch(response: pb.CalculateWitnessResponse) -> bytes:
            return buffers.file_of(self._connection, response.witness, call.deadline)

        with with_file_name(file.name, "the inputs"):
            return call.run("Circom/CalculateWitness", request, pb.CalculateWitnessResponse, fetch)

    def _stored(
        self, file: CircuitFile, name: str = "", replace_name: bool = False, timeout: float | None = None
    ) -> Circuit:
        """Does what `upload` does, for a file that has been checked."""
        first = data_pb2.UploadArtifactRequest(kind=_KIND, name=name, replace_name=replace_name)
        call, response = Call(self._transport, timeout), data_pb2.UploadArtifactResponse
        return Circuit._of(upload_file(call, "Data/UploadArtifact", first, response, file), file.id())


def require_circuit(circuit: Circuit) -> None:
    require_type(circuit, Circuit, "the circuit", "what circom.upload(FILE) or circom.circuit(NAME) gives")


def open_inputs(inputs: InputsLike) -> OpenFile:
    """Returns the text of an input.json, which the service reads. It has a name only if it came from a path."""
    if isinstance(inputs, Mapping):
        try:
            file = OpenFile(memoryview(json.dumps(_spelled(inputs, ""), separators=(",", ":")).encode()), "")
        except RecursionError:
            raise InvalidInput("the inputs are nested too deeply, or contain themselves", "LIMIT_EXCEEDED") from None
    else:
        file = open_file(inputs, "the inputs", MAX_INPUT_BYTES)
        if identify(file.content) not in (Kind.JSON, None):
            raise wrong_file(file.name, file.content, "a circuit's input.json")
    _require_within(file, MAX_INPUT_BYTES)
    return file if isinstance(inputs, str | os.PathLike | OpenFile) else file._replace(name="")


def _spelled(value: Any, name: str) -> Any:
    """Puts each integer in quotes. Python's are exact at any size, and JSON's bare numbers are not."""
    if isinstance(value, int | Integral):
        return str(int(value)) if value < 0 else hex(value)
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, Mapping):
        return {str(field): _spelled(part, name or str(field)) for field, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [_spelled(part, name) for part in value]
    if hasattr(value, "tolist"):
        return _spelled(value.tolist(), name)
    raise InvalidInput(f"the signal {name[:80]!r} cannot be {type(value).__name__}; give integers", "TYPE_MISMATCH")


def _require_within(file: OpenFile, limit: int) -> None:
    if file.content.nbytes > limit:
        raise InvalidInput(f"{file.name or 'the inputs'}: more than the {limit:,} bytes allowed", "LIMIT_EXCEEDED")
