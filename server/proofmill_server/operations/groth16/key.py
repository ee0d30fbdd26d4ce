"""The artifact kinds of Groth16's keys: "groth16_key", a .zkey file of snarkjs, and "groth16_packed_key"."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from proofmill import InvalidInput
from proofmill.formats.zkey import Zkey
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.ops.groth16 import KeyData, LoadKey, ProvingKey, Reduction
from proofmill_kernels.params import CURVES, Curve, Group
from proofmill_server.operations.common import ArtifactKind, Context, Loading, Params, Summary
from proofmill_server.operations.common.costs import TYPICAL_CURVE, check_cost, table_cost
from proofmill_server.operations.common.key_files import receive_key
from proofmill_server.operations.groth16.packed import PackedKey
from proofmill_server.operations.groth16.zkey import read_key
from proofmill_server.resources.resident import InUse

_LABEL = "the key"
_TYPICAL_SIGNALS = 1 << 18
_FILE_BYTES_A_SIGNAL = 512


def over_points(curve: Curve, signals: int, rows: int, each: Callable[[Group], float]) -> float:
    """Adds up `each` over the points of a key."""
    return (3 * signals + rows) * each(curve.g1) + signals * each(curve.g2)


def held_key(context: Context, reference: str) -> InUse[ProvingKey]:
    """Holds a key of either kind."""
    if not isinstance((stored := context.operands.artifact(reference)).value, ProvingKey):
        raise InvalidInput(f"{stored.key.id} is not {KEY.noun}", "TYPE_MISMATCH")
    return stored


def _facts(key: Zkey | PackedKey) -> Mapping[str, object]:
    sizes = {"count": key.domain_size, "signal_count": key.signals, "public_signal_count": key.public}
    return {"group": key.curve, "encoding": "montgomery", "check": "subgroup", **sizes}


def _load(loading: Loading, data: KeyData) -> ProvingKey:
    key = loading.engine.run(LoadKey(data, loading.check), loading.budget)
    with key.allocation:
        if loading.is_new:
            key.header.verifying_key.require_finite(_LABEL)
        key.allocation.retain()
    return key


def _estimate_upload(params: Params, nbytes: int) -> float:
    signals = nbytes // _FILE_BYTES_A_SIGNAL or _TYPICAL_SIGNALS
    return over_points(CURVES[params.get("curve", TYPICAL_CURVE.name)], signals, signals, check_cost)


def _estimate_tables(key: Summary) -> float:
    return over_points(CURVES[key.group], key.signal_count or 0, key.count, table_cost)


KEY = ArtifactKind(
    name="groth16_key",
    noun="a Groth16 key",
    params={},
    groups=CURVES,
    id_hash=lambda params: ArtifactHash.of_key(),
    receive=receive_key,
    inspect=lambda content, params: _facts(Zkey.parse(content, _LABEL)),
    load=lambda loading: _load(loading, read_key(loading.content, _LABEL)),
    is_checked_in_place=True,
    is_shardable=False,
    bases=lambda key: key.bases,
    device_bytes=lambda key: key.size_bytes,
    estimate_upload=_estimate_upload,
    estimate_tables=_estimate_tables,
)

PACKED_KEY = replace(
    KEY,
    name="groth16_packed_key",
    noun="a packed Groth16 key",
    params={"curve": CURVES.__contains__, "reduction": [*Reduction].__contains__},
    id_hash=lambda params: ArtifactHash(f"groth16_packed_key {params['curve']} {params['reduction']}"),
    inspect=lambda content, params: _facts(PackedKey(content, params, _LABEL)),
    load=lambda loading: _load(loading, PackedKey(loading.content, loading.params, _LABEL).data()),
    # A term takes 12 bytes in the file and 36 on the device, and a row has about five.
    device_bytes=lambda key: key.size_bytes + 5 * 24 * key.count,
)
