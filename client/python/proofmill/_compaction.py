"""Sending a witness's bits and bytes as one byte each. See Witness in groth16.proto."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

_WIDE = 255
# Values that one pass takes, so that its temporaries stay in a core's cache.
_STEP = 1 << 15
_MOST_THREADS = 8
# With more than this share of wide values, sifting costs more than it saves.
_MOST_WIDE = 0.6


def compact(packed: memoryview) -> tuple[memoryview, memoryview] | None:
    """The small values and the wide ones of 32-byte little-endian values, or None where that would not pay."""
    values = np.frombuffer(packed, "<u8").reshape(-1, 4)
    if not len(values) or np.mean(_small(values[:: len(values) // 1000 | 1]) == _WIDE) > _MOST_WIDE:
        return None
    small, starts = np.empty(len(values), np.uint8), range(0, len(values), _STEP)

    def sift(start: int) -> NDArray[np.uint64]:
        part = values[start : start + _STEP].copy()  # which aligns it
        small[start : start + _STEP] = marks = _small(part)
        wide: NDArray[np.uint64] = part[marks == _WIDE]
        return wide

    if len(starts) == 1:
        parts = [sift(0)]
    else:
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
            parts = list(threads.map(sift, starts))
    return small.data, np.concatenate(parts).reshape(-1).view(np.uint8).data


def _small(values: NDArray[np.uint64]) -> NDArray[np.uint8]:
    high = values[:, 1] | values[:, 2] | values[:, 3]
    return np.where(high, _WIDE, np.minimum(values[:, 0], _WIDE)).astype(np.uint8)
