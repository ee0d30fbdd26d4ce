"""Launches gather.c, which copies many short arrays into one on the host."""

from collections.abc import Sequence

import numpy as np

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import HostArray
from proofmill_kernels.runtime import Task

GATHER = Source.beside(__name__, "gather.c", subjects=[None], self_test="gather", on_host=True)


class Gather:
    """A plan that copies each array to its offset in `target`.

    Python would either hold the GIL throughout, or wait to get it back after every array.
    """

    def __init__(self, target: HostArray, arrays: Sequence[tuple[int, HostArray]]) -> None:
        assert all(array.flags.c_contiguous and at + array.nbytes <= target.nbytes for at, array in arrays)
        self._target = target
        self._arrays = arrays

    def peak_bytes(self) -> int:
        return 0

    def cost(self) -> float:
        return 0

    def run(self, task: Task) -> None:
        start = self._target.ctypes.data
        copies = np.array([(start + at, array.ctypes.data, array.nbytes) for at, array in self._arrays], np.uint64)
        task.run_on_host(GATHER.unit(), "gather", 1, copies=copies.view(np.uint8), count=len(copies))
