"""Reads SWIRL's keys and cached traces, as docs/packed-keys.md lays them out."""

import struct
from collections import Counter
from itertools import starmap

from proofmill.formats.identify import malformed
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.stark import Cells, Shape
from proofmill_kernels.ops.swirl import FIELD, Air, Interaction, KeyData, Node, Parameters, Stacking
from proofmill_kernels.params.hashes import DIGEST_ELEMENTS
from proofmill_kernels.runtime import HostBytes
from proofmill_server.operations.common.key_files import PackedReader

_LIMITS = {
    "AIRs": 1024,
    "rounds": 32,
    "bytes of names": 1 << 20,
    "cached traces": 1024,
    "columns": 1 << 17,
    "public values": 1 << 16,
    "nodes": 1 << 19,
    "constraints": 1 << 17,
    "interactions": 1 << 15,
    "words of messages": 1 << 17,
}
"""The most of each that all of a key's AIRs may have together."""


class _Reader(PackedReader):
    """A cursor over words, which keeps count of the things that have a limit."""

    def __init__(self, content: memoryview, label: str) -> None:
        super().__init__(content, label)
        self._totals: Counter[str] = Counter()

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self.take(4 * count))

    def count(self, unit: str) -> int:
        self._totals[unit] += (count := self.integer())
        require_at_most(self._totals[unit], _LIMITS[unit], self._label, unit)
        return count

    def flag(self, name: str) -> bool:
        if (word := self.integer()) > 1:
            raise malformed(self._label, f"its flag {name} is {word:,}, and neither 0 nor 1")
        return bool(word)

    def cells(self, shape: Shape, label: str) -> Cells:
        return Cells(FIELD, shape, HostBytes(self.array(FIELD, shape.cells)), label, by_columns=True)

    def require_end(self) -> None:
        if self.rest.nbytes:
            raise malformed(self._label, f"it has {self.rest.nbytes:,} bytes after its end")


def read_key(content: memoryview) -> KeyData:
    """Returns a key whose outline and parameters are sound. Loading it checks the rest."""
    file, airs, preprocessed = _Reader(content, "the key"), [], {}
    stacking, (max_degree, logup, mu, folding, query) = Stacking(*file.words(4)), file.words(5)
    parameters = Parameters(stacking, max_degree, logup, mu, folding, query, file.words(file.count("rounds")))
    pre_hash = file.words(DIGEST_ELEMENTS)
    for index in range(file.count("AIRs")):
        airs.append(air := _read_air(file))
        if air.preprocessed_width:
            shape = Shape(file.integer(), air.preprocessed_width)
            preprocessed[index] = file.cells(shape, f"the preprocessed trace of AIR {index}")
    file.require_end()
    parameters.require_valid()
    return KeyData(parameters, pre_hash, airs, preprocessed)


def _read_air(file: _Reader) -> Air:
    return Air(
        name=str(file.take(file.count("bytes of names")), "utf-8", "replace"),
        is_required=file.flag("required"),
        rotations=1 + file.flag("need_rot"),
        public_count=file.count("public values"),
        common_width=file.count("columns"),
        preprocessed_width=file.count("columns"),
        cached_widths=[file.count("columns") for _ in range(file.count("cached traces"))],
        nodes=[*starmap(Node, struct.iter_unpack("<3I", file.take(12 * file.count("nodes"))))],
        constraints=file.words(file.count("constraints")),
        interactions=[
            Interaction(file.integer(), file.integer(), file.words(file.count("words of messages")))
            for _ in range(file.count("interactions"))
        ],
    )


def read_trace(content: memoryview) -> tuple[Stacking, Cells]:
    file = _Reader(content, label := "the trace")
    stacking, shape = Stacking(*file.words(4)), Shape(file.integer(), file.count("columns"))
    stacking.require_valid()
    stacking.require_fitting(shape, label)
    cells = file.cells(shape, label)
    file.require_end()
    return stacking, cells
