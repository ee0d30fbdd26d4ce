"""The artifact kind "bases": packed points of one group, which get MSM tables and can be loaded in shards."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from proofmill.wire.ids import ArtifactHash
from proofmill.wire.names import CHECKS, ENCODINGS
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.ops.check_record import CheckRecord
from proofmill_kernels.ops.encodings import Encoding, encoded_size
from proofmill_kernels.ops.transfer import UploadPoints, upload
from proofmill_kernels.ops.vectors import Keep, Vector, product_cost, range_length
from proofmill_kernels.params import GROUPS, group_named
from proofmill_kernels.runtime import HostBytes
from proofmill_server.operations.common import ArtifactKind, Loading, Params, Upload
from proofmill_server.operations.common.costs import check_cost, table_cost
from proofmill_server.store import Manifest

_REMEMBERED_BASES = 64
_TYPICAL_COUNT = 1 << 20


def _receive(given: Upload) -> Iterable[memoryview]:
    if given.size_bytes is not None:
        _count(given.params, given.size_bytes)
    return given.pieces


def _count(params: Params, nbytes: int) -> int:
    """Returns how many points so many bytes hold, or raises if they are no whole number of them, or too many."""
    unread = HostBytes(np.broadcast_to(np.uint8(0), nbytes))
    return upload(group_named(params["group"]), unread, Encoding(params["encoding"]), "points").count


def _inspect(content: memoryview, params: Params) -> Mapping[str, object]:
    return {"count": _count(params, content.nbytes)}


def _load(loading: Loading) -> Vector:
    manifest, offset = loading.manifest, loading.offset
    group, encoding = group_named(manifest.group), Encoding(manifest.encoding)
    size, count = encoded_size(group, encoding), range_length(manifest.count, offset, loading.length, "bases")
    data = HostBytes(np.frombuffer(loading.content, np.uint8)[offset * size : (offset + count) * size])
    decoding = UploadPoints(group, data, encoding, "points", loading.check, first_index=offset)
    points = loading.engine.run(Keep(decoding), loading.budget)
    return replace(points, checks=_check_record(manifest), first=offset)


@lru_cache(maxsize=_REMEMBERED_BASES)
def _check_record(bases: Manifest) -> CheckRecord:
    """Returns the record of the checks that stored bases have passed. It is shared by shards, and outlasts eviction."""
    return CheckRecord(group_named(bases.group), bases.count, Check[bases.check.upper()])


def _estimate_upload(params: Params, nbytes: int) -> float:
    group = group_named(params["group"])
    count = nbytes / encoded_size(group, Encoding(params["encoding"])) or _TYPICAL_COUNT
    return count * (product_cost(group) + check_cost(group, CHECKS.number(params["check"])))


BASES = ArtifactKind(
    name="bases",
    noun="a set of bases",
    params={"group": GROUPS.__contains__, "encoding": ENCODINGS.all().__contains__, "check": CHECKS.all().__contains__},
    groups=GROUPS,
    id_hash=lambda params: ArtifactHash.of_bases(**params),
    receive=_receive,
    inspect=_inspect,
    load=_load,
    is_checked_in_place=False,
    is_shardable=True,
    bases=lambda points: [points],
    device_bytes=lambda bases: bases.count * GROUPS[bases.group].nbytes,
    estimate_upload=_estimate_upload,
    estimate_tables=lambda bases: bases.count * table_cost(GROUPS[bases.group]),
)
