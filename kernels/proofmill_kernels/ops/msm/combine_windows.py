"""Launches combine_windows.c, the serial last step of Pippenger's method, on the host."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding, encoded_size, layout_of
from proofmill_kernels.ops.multiples import ADDITION, DOUBLING
from proofmill_kernels.ops.vectors import product_cost
from proofmill_kernels.params import GROUPS, Group
from proofmill_kernels.runtime import Task

COMBINE_WINDOWS = Source.beside(__name__, "combine_windows.c", subjects=GROUPS.values(), self_test="msm", on_host=True)

# Less work than this is done before another thread has woken.
_PRODUCTS_A_THREAD = 10_000


class WindowCombiner:
    """Combines the windows' sums of each MSM by Horner's rule, and encodes the result as an affine point."""

    def __init__(self, group: Group, encoding: Encoding) -> None:
        self.unit = COMBINE_WINDOWS.unit(group)
        self._group = group
        self._layout = layout_of(group, encoding)
        self._size = encoded_size(group, encoding)

    def run(self, task: Task, sums: HostArray, *, sets: int, window_bits: int) -> list[bytes]:
        """Returns a point for each MSM. combine_windows.c describes the order of `sums`."""
        return self.bind(task, sums, sets=sets, window_bits=window_bits).run()

    def bind(self, task: Task, sums: HostArray, *, sets: int, window_bits: int) -> "BoundCombiner":
        """Prepares `run` for whatever `sums` will hold."""
        count = sums.nbytes // (sets * window_bits * 2 * self._group.nbytes)
        out = np.empty((count, self._size), np.uint8)
        cost = count * sets * window_bits * (DOUBLING + ADDITION) * product_cost(self._group)
        launch = task.bind_on_host(
            self.unit,
            "combine_windows",
            min(count, math.ceil(cost / _PRODUCTS_A_THREAD)),
            sums=sums,
            out=out,
            count=count,
            sets=sets,
            window_bits=window_bits,
            layout=self._layout,
        )
        return BoundCombiner(launch, sums, out)


class BoundCombiner(NamedTuple):
    """A launch of the kernel, with the arrays that it reads and writes."""

    launch: Callable[[], None]
    sums: HostArray
    out: HostArray

    def run(self) -> list[bytes]:
        self.launch()
        return [row.tobytes() for row in self.out]


window_combiner = cache(WindowCombiner)
