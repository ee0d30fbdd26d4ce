"""The artifact kind "groth16_key": a .zkey file of snarkjs."""

from collections.abc import Callable, Iterator, Mapping

from proofmill.formats.zkey import Zkey
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.errors import OutOfMemory
from proofmill_kernels.ops.groth16 import LoadKey, ProvingKey
from proofmill_kernels.params import CURVES, Curve, Group
from proofmill_server.operations.common import ArtifactKind, Loading, Params, Summary, Upload
from proofmill_server.operations.common.costs import TYPICAL_CURVE, check_cost, table_cost
from proofmill_server.operations.groth16.zkey import read_key

_LABEL = "the key"
# A key's points take no more on the device than in its file, and its coefficients over three quarters.
_LARGEST_SHARE = 4 / 3
_TYPICAL_SIGNALS = 1 << 18
_FILE_BYTES_A_SIGNAL = 512


def over_points(curve: Curve, signals: int, rows: int, each: Callable[[Group], float]) -> float:
    """Adds up `each` over the points of a key."""
    return (3 * signals + rows) * each(curve.g1) + signals * each(curve.g2)


def _receive(given: Upload) -> Iterator[memoryview]:
    received, most = 0, int(_LARGEST_SHARE * given.engine.memory.limit)
    for piece in given.pieces:
        if (received := received + piece.nbytes) > most:
            raise OutOfMemory(f"a key of more than {most:,} bytes cannot fit this device; raise the memory limit")
        yield piece


def _inspect(content: memoryview, params: Params) -> Mapping[str, object]:
    key = Zkey.parse(content, _LABEL)
    sizes = {"count": key.domain_size, "signal_count": key.signals, "public_signal_count": key.public}
    return {"group": key.curve, "encoding": "montgomery", "check": "subgroup", **sizes}


def _load(loading: Loading) -> ProvingKey:
    key = loading.engine.run(LoadKey(read_key(loading.content, _LABEL), loading.check), loading.budget)
    with key.allocation:
        if loading.is_new:
            key.header.verifying_key.require_finite(_LABEL)
        key.allocation.retain()
    return key


def _estimate_upload(params: Params, nbytes: int) -> float:
    signals = nbytes // _FILE_BYTES_A_SIGNAL or _TYPICAL_SIGNALS
    return over_points(TYPICAL_CURVE, signals, signals, check_cost)


def _estimate_tables(key: Summary) -> float:
    return over_points(CURVES[key.group], key.signal_count or 0, key.count, table_cost)


KEY = ArtifactKind(
    name="groth16_key",
    noun="a Groth16 key",
    params={},
    groups=CURVES,
    id_hash=lambda params: ArtifactHash.of_key(),
    receive=_receive,
    inspect=_inspect,
    load=_load,
    is_shardable=False,
    bases=lambda key: key.bases,
    device_bytes=lambda key: key.size_bytes,
    estimate_upload=_estimate_upload,
    estimate_tables=_estimate_tables,
)
