"""Compacts a witness by sending each value below 255 as one byte. See Witness in groth16.proto."""

import os
from concurrent.futures import ThreadPoolExecutor

from proofmill._core.arrays import NDArray, np

_WIDE = 255
# Values that one pass takes: few enough to stay in cache, and enough that threads seldom meet at the GIL.
_STEP = 1 << 17
_MOST_THREADS = 8
# With more than this share of wide values, sifting costs more than it saves.
_MOST_WIDE = 0.6
_SAMPLES = 200
_LEAST_BYTES = 1 << 16


def compact(packed: memoryview) -> tuple[memoryview, memoryview] | None:
    """Splits 32-byte little-endian values into small ones and wide ones, or returns None if that would not pay."""
    if packed.nbytes < _LEAST_BYTES or _wide_share(packed) > _MOST_WIDE:
        return None
    values = np.frombuffer(packed, "<u4").reshape(-1, 8)
    small, starts = np.empty(len(values), np.uint8), range(0, len(values), _STEP)

    def sift(start: int) -> "NDArray[np.uint32]":
        part = values[start : start + _STEP]
        small[start : start + _STEP] = marks = _small(part)
        return part[np.flatnonzero(marks == _WIDE)]

    if len(starts) == 1:
        parts = [sift(0)]
    else:
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
            parts = list(threads.map(sift, starts))
    return small.data, np.concatenate(parts).reshape(-1).view(np.uint8).data


def _wide_share(packed: memoryview) -> float:
    """Estimates the share of wide values, from the lowest 64 bits of a sample."""
    words = packed.cast("Q")
    sample = words[:: 4 * (len(words) // (4 * _SAMPLES) | 1)].tolist()
    return len([word for word in sample if word >= _WIDE]) / len(sample)


def _small(values: "NDArray[np.uint32]") -> "NDArray[np.uint8]":
    marks: NDArray[np.uint8] = np.minimum(values[:, 0], _WIDE).astype(np.uint8)
    # A value's eight comparisons, read as one number, exceed 1 if any word above its lowest is set.
    marks[(values != 0).view("<u8")[:, 0] > 1] = _WIDE
    return marks
