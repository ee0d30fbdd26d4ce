"""The artifact kind "kzg_setup": a .ptau file, Ethereum's setup in text, or plain points."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from proofmill.formats.identify import Kind
from proofmill.formats.setups import setup_kind
from proofmill.wire.ids import SETUP_FILE, ArtifactHash
from proofmill.wire.names import ENCODINGS
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding, encoded_size
from proofmill_kernels.ops.limits import MAX_ELEMENTS
from proofmill_kernels.params import CURVES
from proofmill_server.operations.common import ArtifactKind, Loading, Params, Upload
from proofmill_server.operations.common.costs import TYPICAL_CURVE, check_cost, msm_cost, table_cost
from proofmill_server.operations.kzg.setup_files import points_of, read_setup
from proofmill_server.operations.kzg.setup_text import LABEL, read_text_setup, require_text_size

_LAYOUT = re.compile(
    rf"{SETUP_FILE}|({'|'.join(CURVES)}) ({'|'.join(ENCODINGS.all())}) (monomial|lagrange (0|[1-9][0-9]{{0,159}}))"
)
_HEAD_BYTES = 4096
_FILE_BYTES_A_POINT = 256
_TYPICAL_POINTS = 1 << 12


def _receive(given: Upload) -> Iterator[memoryview]:
    """Yields points and .ptau files as they come, and text with one item on each line, as every release can load it."""
    pieces, content = iter(given.pieces), bytearray()
    if given.params["layout"] != SETUP_FILE:
        yield from pieces
        return
    for piece in pieces:
        content += piece
        if len(content) >= _HEAD_BYTES:
            break
    if setup_kind(memoryview(content[:_HEAD_BYTES]), LABEL) is Kind.PTAU:
        yield from chain([memoryview(content)], pieces)
        return
    require_text_size(given.size_bytes or 0)
    for piece in pieces:
        require_text_size(len(content) + piece.nbytes)
        content += piece
    text = read_text_setup(memoryview(content))
    if text.is_line_by_line:
        yield memoryview(content)
        return
    del content
    # The points are checked now, so that an error names a bad one's place in the caller's own file.
    kzg.load_setup(given.engine, points_of(text), Check.SUBGROUP, given.budget).allocation.release()
    yield memoryview(text.line_by_line())


def _inspect(content: memoryview, params: Params) -> Mapping[str, object]:
    setup = read_setup(content, params["layout"])
    points = setup.g1.nbytes // encoded_size(setup.curve.g1, setup.encoding)
    count = 1 << setup.domain.bits if setup.domain else points
    return {"count": count, "group": setup.curve.name, "encoding": setup.encoding.value, "check": "subgroup"}


def _load(loading: Loading) -> kzg.Setup:
    engine, host, budget = loading.engine, loading.host_engine, loading.budget
    setup = kzg.load_setup(engine, read_setup(loading.content, loading.params["layout"]), loading.check, budget)
    with setup.allocation:
        if loading.is_new:
            kzg.require_consistent(engine, host, setup, budget)
            kzg.require_contribution(engine, host, setup, budget)
        setup.allocation.retain()
    return setup


def _estimate_upload(params: Params, nbytes: int) -> float:
    """Each point is checked, and two MSMs show that they are the powers of one secret."""
    group, size = TYPICAL_CURVE.g1, _FILE_BYTES_A_POINT
    if (layout := params["layout"]) != SETUP_FILE:
        curve, encoding, *_ = layout.split()
        size = encoded_size(group := CURVES[curve].g1, Encoding(encoding))
    count = min(nbytes // size, MAX_ELEMENTS) if nbytes else _TYPICAL_POINTS
    return count * check_cost(group) + 2 * msm_cost(group, count)


SETUP = ArtifactKind(
    name="kzg_setup",
    noun="a KZG setup",
    params={"layout": _LAYOUT.fullmatch},
    groups=CURVES,
    id_hash=lambda params: ArtifactHash.of_setup(params["layout"]),
    receive=_receive,
    inspect=_inspect,
    load=_load,
    is_checked_in_place=False,
    is_shardable=False,
    bases=lambda setup: setup.bases,
    device_bytes=lambda setup: setup.size_bytes,
    estimate_upload=_estimate_upload,
    estimate_tables=lambda setup: setup.count * table_cost(CURVES[setup.group].g1),
)
