"""Launches combine_windows.c, the serial last step of Pippenger's method, on the host."""

from functools import cache

import numpy as np

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding, encoded_size, layout_of
from proofmill_kernels.params import GROUPS, Group
from proofmill_kernels.runtime import Task

COMBINE_WINDOWS = Source.beside(__name__, "combine_windows.c", subjects=GROUPS.values(), self_test="msm", on_host=True)


class WindowCombiner:
    """Combines the windows' sums of each MSM by Horner's rule, and encodes the result as an affine point."""

    def __init__(self, group: Group, encoding: Encoding) -> None:
        self.unit = COMBINE_WINDOWS.unit(group)
        self._group = group
        self._layout = layout_of(group, encoding)
        self._size = encoded_size(group, encoding)

    def run(self, task: Task, sums: HostArray, *, sets: int, window_bits: int) -> list[bytes]:
        """Returns a point for each MSM. combine_windows.c describes the order of `sums`."""
        count = sums.nbytes // (sets * window_bits * 2 * self._group.nbytes)
        out = np.empty((count, self._size), np.uint8)
        task.run_on_host(
            self.unit,
            "combine_windows",
            count,
            sums=sums,
            out=out,
            count=count,
            sets=sets,
            window_bits=window_bits,
            layout=self._layout,
        )
        return [row.tobytes() for row in out]


window_combiner = cache(WindowCombiner)
