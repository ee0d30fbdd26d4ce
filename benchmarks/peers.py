"""Bindings to sppark and ICICLE, as the Makefiles in their folders build them."""

import ctypes
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import proofmill
from benchmarks.timing import median_ms
from proofmill_server.cli.known_msm import KnownMsm

# ICICLE's own default for tables stops at 22 bits. At 21 the top window has two bits, and an MSM can take seconds.
_ICICLE_WINDOWS = *range(1, 21), 22
_ICICLE_CHUNKS = 1, 2, 4


@dataclass(frozen=True)
class _PeerMsm:
    """Another library's MSM, with the bases resident and the scalars in pinned memory."""

    library: ctypes.CDLL
    handle: ctypes.c_void_p
    expected: bytes

    def time(self, runs: int) -> float:
        return median_ms(lambda: int(self.library.peer_multiply(self.handle)), self._is_right, runs)

    def _is_right(self, status: int) -> bool:
        result = ctypes.create_string_buffer(len(self.expected))
        self.library.peer_result(self.handle, result)
        return status == 0 and result.raw == self.expected


def sppark_msm_ms(msm: KnownMsm, points: proofmill.Points, runs: int) -> float:
    """Returns the time of sppark's MSM, which has no tables and chooses its own window."""
    with _opened("sppark", msm, points, "montgomery") as peer:
        return peer.time(runs)


def icicle_msm_ms(msm: KnownMsm, points: proofmill.Points, runs: int) -> float:
    """Returns the time of ICICLE's MSM with full tables, at the best of several windows and numbers of chunks."""
    log_size = len(points).bit_length() - 1
    times = []
    with _opened("icicle", msm, points, "le") as peer:
        for window in (bits for bits in _ICICLE_WINDOWS if log_size - 4 <= bits <= log_size + 1):
            peer.library.peer_set_window(peer.handle, window)
            for chunks in _ICICLE_CHUNKS:
                peer.library.peer_set_chunks(peer.handle, chunks)
                times.append(peer.time(runs))
    return min(times)


def sppark_ntt(field: str, values: np.ndarray, runs: int) -> tuple[float, np.ndarray]:
    """Returns the milliseconds that sppark's transform takes on the device, and its result."""
    library = _library("sppark", f"ntt-{field}")
    bits = len(values).bit_length() - 1
    result = np.empty_like(values)
    library.peer_open.restype = ctypes.c_void_p
    source, work = (ctypes.c_void_p(library.peer_open(bits)) for _ in range(2))
    times = []
    try:
        library.peer_copy(source, _pointer(values), bits)
        for _ in range(1 + runs):
            library.peer_copy(work, source, bits)
            started = time.perf_counter()
            library.peer_transform(work, bits)
            times.append(1e3 * (time.perf_counter() - started))
        library.peer_copy(_pointer(result), work, bits)
    finally:
        library.peer_close(source)
        library.peer_close(work)
    return statistics.median(times[1:]), result


@contextmanager
def _opened(peer: str, msm: KnownMsm, points: proofmill.Points, encoding: proofmill.Encoding) -> Iterator[_PeerMsm]:
    library = _library(peer, points.group)
    library.peer_open.restype = library.peer_scalars.restype = ctypes.c_void_p
    packed = points.to_numpy(encoding)
    handle = ctypes.c_void_p(library.peer_open(_pointer(packed), ctypes.c_size_t(len(points))))
    try:
        ctypes.memmove(library.peer_scalars(handle), _pointer(msm.scalars), msm.scalars.nbytes)
        yield _PeerMsm(library, handle, msm.expected.to_bytes(encoding))
    finally:
        library.peer_close(handle)


def _library(peer: str, name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).parent / peer / "build" / f"{name}.so"))


def _pointer(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)
