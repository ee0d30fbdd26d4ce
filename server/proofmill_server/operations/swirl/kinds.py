"""SWIRL's artifact kinds: "swirl_key", a proving key, and "swirl_trace", a cached trace with its commitment."""

from collections.abc import Mapping

from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.ops import swirl
from proofmill_kernels.ops.stark import Tree
from proofmill_server.operations.common import ArtifactKind, Loading
from proofmill_server.operations.common.key_files import receive_key
from proofmill_server.operations.swirl.estimate import PRODUCTS_A_STACKED_ROW
from proofmill_server.operations.swirl.packed import read_key, read_trace

_TYPICAL_STACKED_ROWS = 1 << 22
# One stacked column's codeword and its tree, at the app preset.
_BYTES_A_STACKED_ROW = 16


def _facts(stacking: swirl.Stacking) -> Mapping[str, object]:
    return {"group": swirl.FIELD.name, "count": 1 << stacking.height_bits}


def _load_trace(loading: Loading) -> Tree:
    return swirl.commit_alone(loading.engine, *read_trace(loading.content), loading.budget)


KEY: ArtifactKind[swirl.Key] = ArtifactKind(
    name="swirl_key",
    noun="a SWIRL key",
    params={},
    groups=[swirl.FIELD.name],
    id_hash=lambda params: ArtifactHash.of_swirl("key"),
    receive=receive_key,
    inspect=lambda content, params: _facts(read_key(content).parameters.stacking),
    load=lambda loading: swirl.load_key(loading.engine, read_key(loading.content), loading.budget),
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda key: (),
    device_bytes=lambda key: key.size_bytes,
    estimate_upload=lambda params, nbytes: PRODUCTS_A_STACKED_ROW * max(nbytes // 4, _TYPICAL_STACKED_ROWS),
    estimate_tables=lambda key: PRODUCTS_A_STACKED_ROW * key.count,
)

TRACE = ArtifactKind(
    name="swirl_trace",
    noun="a cached trace",
    params={},
    groups=[swirl.FIELD.name],
    id_hash=lambda params: ArtifactHash.of_swirl("trace"),
    receive=receive_key,
    inspect=lambda content, params: _facts(read_trace(content)[0]),
    load=_load_trace,
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda tree: (),
    device_bytes=lambda trace: trace.size_bytes + _BYTES_A_STACKED_ROW * trace.count,
    estimate_upload=KEY.estimate_upload,
    estimate_tables=KEY.estimate_tables,
)
