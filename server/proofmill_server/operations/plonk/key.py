"""The artifact kind "plonk_key", which the Go client packs from a key of gnark and its circuit."""

from collections.abc import Mapping

from proofmill.formats.identify import malformed
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.ops import plonk
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.params import CURVES
from proofmill_server.operations.common import ArtifactKind, Loading, Params
from proofmill_server.operations.common.costs import check_cost, msm_cost, table_cost
from proofmill_server.operations.common.key_files import PackedReader, receive_key

_LABEL = "the key"
_TYPICAL_ROWS = 1 << 18
_FILE_BYTES_A_ROW = 400
# Four check the setup, and three the permutation. The selectors are mostly short numbers.
_MSMS_AN_UPLOAD = 8


def _read(content: memoryview, params: Params) -> plonk.KeyData:
    curve, file = CURVES[params["curve"]], PackedReader(content, _LABEL)
    size, columns = file.integer(), len(plonk.COLUMNS) + file.commitment_count()
    if size < 2 or size & (size - 1):
        raise malformed(_LABEL, f"its number of rows, {size:,}, is no power of two from 2 up")
    require_at_most(size, plonk.MAX_ROWS, _LABEL, "rows")
    require_at_most(size * columns, plonk.MAX_CELLS, _LABEL, "values in its columns")
    g2, g1 = file.array(curve.g2, 2), file.array(curve.g1, 2 * size + plonk.SPARE)
    commitments = [bytes(file.take(curve.g1.nbytes)) for _ in range(columns)]
    values = [file.array(curve.g1.scalar, size) for _ in range(columns)]
    return plonk.KeyData(curve, size, g2, g1, commitments, values, file.client_data())


def _inspect(content: memoryview, params: Params) -> Mapping[str, object]:
    key = _read(content, params)
    return {"group": key.curve.name, "encoding": "montgomery", "check": "subgroup", "count": key.size}


def _load(loading: Loading) -> plonk.Key:
    data = _read(loading.content, loading.params)
    return plonk.load_key(loading.engine, loading.host_engine, data, loading.check, loading.budget)


def _estimate_upload(params: Params, nbytes: int) -> float:
    group, rows = CURVES[params["curve"]].g1, min(nbytes // _FILE_BYTES_A_ROW, plonk.MAX_ROWS) or _TYPICAL_ROWS
    return 2 * rows * check_cost(group) + _MSMS_AN_UPLOAD * msm_cost(group, rows)


KEY = ArtifactKind(
    name="plonk_key",
    noun="a PLONK key",
    params={"curve": CURVES.__contains__},
    groups=CURVES,
    id_hash=lambda params: ArtifactHash(f"plonk_key {params['curve']}"),
    receive=receive_key,
    inspect=_inspect,
    load=_load,
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda key: key.setup.bases,
    device_bytes=lambda key: plonk.key_bytes(CURVES[key.group], key.count, committed_columns=1),
    estimate_upload=_estimate_upload,
    estimate_tables=lambda key: 2 * key.count * table_cost(CURVES[key.group].g1),
)
