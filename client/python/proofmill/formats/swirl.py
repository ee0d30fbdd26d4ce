"""Reads a SWIRL job in JSON, and packs its key and its cached traces as docs/packed-keys.md lays them out."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from proofmill._errors import InvalidInput
from proofmill.formats.files import FileLike, open_file
from proofmill.formats.identify import Kind, identify, malformed, wrong_file

MAX_JOB_BYTES = 256 << 20
STACKING = "l_skip", "n_stack", "log_blowup", "k_whir"

JobLike = Union[Mapping[str, Any], FileLike, "Job"]
"""A job or only its key: the path or the bytes of its JSON, or what that parses to."""

_PARAMETERS = *STACKING, "max_degree", "logup_pow_bits", "mu_pow_bits", "folding_pow_bits", "query_pow_bits"
_OPERANDS = {"const": 1, "public": 1, "first": 0, "last": 0, "transition": 0, "add": 2, "sub": 2, "mul": 2, "neg": 1}
"""How many numbers each kind of node has. Its place here is its code, and the next code is that of a column."""
_CODES = {kind: code for code, kind in enumerate(_OPERANDS)}
_DIGEST_WORDS = 8


class Job:
    """A parsed job. Its parts are checked as they are read, and an error says where the fault is."""

    def __init__(self, source: JobLike) -> None:
        self.name: str = "the job"
        self._members: Any = source
        if isinstance(source, Job):
            self.name, self._members = source.name, source._members
        elif not isinstance(source, Mapping):
            file = open_file(source, self.name, MAX_JOB_BYTES)
            if identify(file.content) not in (Kind.JSON, None):
                raise wrong_file(file.name, file.content, "a SWIRL job")
            if file.content.nbytes > MAX_JOB_BYTES:
                raise InvalidInput(f"{file.name} has more than the {MAX_JOB_BYTES:,} bytes allowed", "LIMIT_EXCEEDED")
            try:
                self.name, self._members = file.name, json.loads(bytes(file.content))
            except (ValueError, RecursionError) as error:
                raise malformed(file.name, f"this is not JSON: {error}") from None

    def packed_key(self) -> bytes:
        job = self._members
        with self._reading("its params"):
            head = _words([job["params"][name] for name in _PARAMETERS]) + _counted(job["params"]["queries"])
        with self._reading("its vk_pre_hash"):
            head += _words(job["vk_pre_hash"], _DIGEST_WORDS)
        with self._reading("its traces"):
            traces = {trace["air"]: trace for trace in job.get("traces", ())}
        with self._reading("its airs"):
            airs, parts = list(job["airs"]), [head + _words([len(job["airs"])])]
        for index, air in enumerate(airs):
            with self._reading(f"airs[{index}]"):
                parts.append(_packed_air(air, traces.get(index)))
        return b"".join(parts)

    def traces(self) -> Iterator[tuple[int, NDArray[np.uint32], list[NDArray[np.uint32]], list[int]]]:
        """Yields each trace's AIR, its common matrix, its cached ones and its public values."""
        with self._reading("its traces"):
            traces = list(self._members["traces"])
        for position, trace in enumerate(traces):
            with self._reading(f"traces[{position}]"):
                common, cached = _matrix(trace["common"]), [*map(_matrix, trace.get("cached", ()))]
                air, *public_values = word_array([trace["air"], *trace.get("public_values", ())], 1).tolist()
            yield air, common, cached, public_values

    @contextmanager
    def _reading(self, where: str) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise malformed(self.name, f"reading {where}: {str(error)[:60]} is missing or unknown") from None
        except (TypeError, ValueError, IndexError, AttributeError) as error:
            raise malformed(self.name, f"reading {where}: {str(error)[:120]}") from None


def packed_trace(stacking: Sequence[int], matrix: NDArray[np.uint32]) -> bytes:
    return _words([*stacking, *matrix.shape]) + matrix.astype("<u4", copy=False).tobytes(order="F")


def _packed_air(air: Mapping[str, Any], trace: Mapping[str, Any] | None) -> bytes:
    preprocessed = None if air.get("preprocessed") is None else _matrix(air["preprocessed"])
    (*cached, common), publics = _sizes(air, trace)
    fixed = 0 if preprocessed is None else preprocessed.shape[1]
    places = {("prep",): (common, fixed), ("main", len(cached)): (0, common)}
    places |= {
        ("main", part): place
        for part, place in enumerate(zip(accumulate(cached, initial=common + fixed), cached, strict=False))
    }
    nodes = [_packed_node(node, places) for node in air["nodes"]]
    name = (air.get("name") or "").encode(errors="replace")
    parts = [
        _words([len(name)]) + name,
        _words([int(air["required"]), int(air["need_rot"]), publics, common, fixed]) + _counted(cached),
        _words([len(nodes), *(word for node in nodes for word in node)]) + _counted(air["constraints"]),
        _words([len(air["interactions"])]),
        *(_words([each["bus"], each["count"]]) + _counted(each["message"]) for each in air["interactions"]),
    ]
    if preprocessed is not None:
        parts.append(_words([len(preprocessed)]) + preprocessed.tobytes(order="F"))
    return b"".join(parts)


def _sizes(air: Mapping[str, Any], trace: Mapping[str, Any] | None) -> tuple[list[int], int]:
    """Returns the widths of an AIR's main parts, the common one last, and the number of its public values.

    An AIR that does not state them has those of its trace or, without one, the least that its nodes need.
    """
    if trace is not None:
        widths = [*map(len, trace.get("cached", ())), len(trace["common"])]
        publics = len(trace.get("public_values", ()))
    else:
        cells = [node[1:3] for node in air["nodes"] if node[0] == "main"]
        parts = range(min(max((part for part, _ in cells), default=0), len(cells)) + 1)
        widths = [1 + max((column for own, column in cells if own == part), default=0) for part in parts]
        publics = 1 + max((node[1] for node in air["nodes"] if node[0] == "public"), default=-1)
    return air.get("widths", widths), air.get("public_value_count", publics)


def _packed_node(node: Sequence[Any], places: Mapping[tuple[Any, ...], tuple[int, int]]) -> list[int]:
    if node[0] in ("main", "prep"):
        *part, column, rotation = node
        first, width = places.get(tuple(part), (0, 0))
        if not 0 <= column < width:
            raise ValueError(f"the node {node} names a column that the AIR lacks")
        return [len(_CODES), first + column, rotation]
    if len(node) != 1 + _OPERANDS[node[0]]:
        raise ValueError(f"the node {node} needs {_OPERANDS[node[0]]} numbers")
    return [_CODES[node[0]], *node[1:], 0, 0][:3]


def word_array(numbers: Any, dimensions: int) -> NDArray[np.uint32]:
    array = np.asarray(numbers)
    if array.ndim != dimensions or (
        array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >> 32)
    ):
        raise ValueError(f"a {'list' if dimensions == 1 else 'matrix'} of whole numbers from 0 to 2^32 - 1 is needed")
    return array.astype("<u4")


def _matrix(columns: Any) -> NDArray[np.uint32]:
    return word_array(columns, 2).T


def _words(numbers: Any, count: int | None = None) -> bytes:
    if len(array := word_array(numbers, 1)) != count and count is not None:
        raise ValueError(f"{count} numbers are needed")
    return array.tobytes()


def _counted(numbers: Any) -> bytes:
    return _words([len(numbers)]) + _words(numbers)
