"""The artifact kind "circom_circuit": the program that computes a circuit's witness, as a .wasm file or a graph."""

from collections.abc import Iterator
from dataclasses import dataclass

from proofmill import InvalidInput
from proofmill.formats.circuit import MAX_CIRCUIT_BYTES, circuit_format
from proofmill.formats.container import CURVES
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels import errors
from proofmill_kernels.params import FIELDS
from proofmill_server.operations.common import ArtifactKind, Loading, OnHost, Upload
from proofmill_server.witness.pool import Compiled

_LABEL = "the circuit"
_CURVE_BY_MODULUS = {FIELDS[f"{curve}.fr"].modulus: curve for curve in CURVES}
_COMPILING_PRODUCTS_A_BYTE = 10


@dataclass(frozen=True)
class Circuit(OnHost):
    """A compiled circuit, and the curve whose scalars its signals are."""

    compiled: Compiled
    curve: str

    @property
    def signal_count(self) -> int:
        return self.compiled.facts.signal_count


def _receive(given: Upload) -> Iterator[memoryview]:
    received = 0
    for piece in given.pieces:
        if (received := received + piece.nbytes) > MAX_CIRCUIT_BYTES:
            raise InvalidInput(f"{_LABEL}: it has more than the {MAX_CIRCUIT_BYTES:,} bytes allowed", "LIMIT_EXCEEDED")
        yield piece


def _load(loading: Loading) -> Circuit:
    try:
        compiled = loading.witnesses.compile(circuit_format(loading.content, _LABEL), loading.content, loading.budget)
    except errors.InvalidInput as error:
        raise InvalidInput(f"{_LABEL}: {error}", error.reason) from None
    if (curve := _CURVE_BY_MODULUS.get(compiled.facts.modulus)) is None:
        compiled.file.release()
        raise InvalidInput(f"{_LABEL}: it was compiled for a prime other than bn128 and bls12381", "UNKNOWN_CURVE")
    facts = {"group": curve, "count": compiled.facts.input_count, "signal_count": compiled.facts.signal_count}
    return Circuit(compiled.file, facts, compiled, curve)


CIRCUIT = ArtifactKind(
    name="circom_circuit",
    noun="a circom circuit",
    params={},
    groups=CURVES,
    id_hash=lambda params: ArtifactHash.of_circuit(),
    receive=_receive,
    inspect=lambda content, params: {"count": 0},
    load=_load,
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda circuit: (),
    device_bytes=lambda circuit: 0,
    estimate_upload=lambda params, nbytes: _COMPILING_PRODUCTS_A_BYTE * max(nbytes, 1 << 20),
    estimate_tables=lambda circuit: 0,
)
