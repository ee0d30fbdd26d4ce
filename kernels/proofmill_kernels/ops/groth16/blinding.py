"""Turns the window sums of a batch's MSMs into zero-knowledge proofs, on the host or on the device.

The MSMs have added alpha + r delta to A, beta to B1 and beta + s delta to B already (see `ProvingKey.bases`). What is
left is to make C: r B1 + s A + the sums over the C and H bases.
"""

from collections.abc import Sequence
from typing import Protocol

from proofmill_kernels.codegen import Unit
from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.ops.combination import BLOCK_COMBINATION, Combinations, combine_by_block
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.msm.combine_windows import COMBINE_WINDOWS, window_combiner
from proofmill_kernels.ops.msm.resident import COMBINE_RESIDENT, WindowSums
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.ops.transfer import POINT_CODEC
from proofmill_kernels.params import Curve
from proofmill_kernels.runtime import Task

Points = tuple[bytes, bytes, bytes]
"""A proof's A, B and C, little-endian."""

# The sets of bases, in the key's order, and then those of G1 in the order of the factors r, s, 1 and 1.
_A, _B1, _B2, _C, _H = range(5)
_TERMS = _B1, _A, _C, _H


class Blinding(Protocol):
    """The last steps of a batch of proofs. It is what their plan has queued, and so serves every replay."""

    def take(self, task: Task, bases: int, sums: WindowSums) -> None:
        """Takes the next window sums over a set of bases, before they are overwritten."""

    def queue(self, task: Task, factors: Buffer) -> None:
        """Queues what remains for the device, once all the sums are taken."""

    def points(self, task: Task, factors: Sequence[bytes]) -> list[Points]:
        """Returns the points of as many proofs as there are factors, once the device is done."""


def blinding_units(curve: Curve, *, on_device: bool) -> tuple[list[Unit], list[Unit]]:
    """Returns the programs that blinding needs on the host, and those that it needs on the device."""
    groups = curve.g1, curve.g2
    if on_device:
        return [], [*map(COMBINE_RESIDENT.unit, groups), BLOCK_COMBINATION.unit(curve.g1)]
    return [*map(COMBINE_WINDOWS.unit, groups)], []


class HostBlinding:
    """Blinding by the host's cores, which is the quicker for a few proofs."""

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        self._fetched: list[tuple[int, Windows, HostArray]] = []

    def take(self, task: Task, bases: int, sums: WindowSums) -> None:
        self._fetched.append((bases, sums.windows, task.fetch(sums.buffer)))

    def queue(self, task: Task, factors: Buffer) -> None:
        pass

    def points(self, task: Task, factors: Sequence[bytes]) -> list[Points]:
        g1, g2 = self._curve.g1, self._curve.g2
        results: list[list[bytes]] = [[] for _ in range(_H + 1)]
        for bases, windows, sums in self._fetched:
            combiner = window_combiner(g2, Encoding.LE) if bases == _B2 else window_combiner(g1, Encoding.MONTGOMERY)
            results[bases] += combiner.run(task, sums, sets=windows.sets, window_bits=windows.window_bits)
        rows = [(b"".join(results[term][i] for term in _TERMS), g1.scalar.unpack(own)) for i, own in enumerate(factors)]
        cs = Combinations(g1, rows).run(task)
        return [(g1.base.from_montgomery(a), b, c) for a, b, c in zip(results[_A], results[_B2], cs, strict=False)]


class DeviceBlinding:
    """Blinding on the device, which leaves the host nothing to do but cut the bytes into proofs."""

    def __init__(self, curve: Curve, count: int, space: Buffer) -> None:
        """`space` has `nbytes`."""
        self._curve, self._count = curve, count
        column = count * curve.g1.nbytes
        self._terms, self._out = space.view(0, 4 * column), space.view(4 * column, 4 * column)
        self._columns = {bases: space.view(i * column, column) for i, bases in enumerate(_TERMS)}
        self._a, self._c, self._b = (
            self._out.view(0, column),
            self._out.view(column, column),
            self._out.view(2 * column),
        )

    @staticmethod
    def nbytes(curve: Curve, count: int) -> int:
        return 8 * count * curve.g1.nbytes

    def take(self, task: Task, bases: int, sums: WindowSums) -> None:
        if bases == _B2:
            sums.combine(task, self._b, Layout(0))
        else:
            sums.combine(task, self._columns[bases], Layout.MONTGOMERY)

    def queue(self, task: Task, factors: Buffer) -> None:
        g1, count = self._curve.g1, self._count
        encode = task.kernels(POINT_CODEC.unit(g1))["points_encode"]
        task.launch(encode, count, points=self._columns[_A], cells=self._a, count=count, layout=0)
        combine_by_block(task, g1, self._terms, factors, self._c, is_shared=False)
        self._fetched = task.fetch(self._out)

    def points(self, task: Task, factors: Sequence[bytes]) -> list[Points]:
        data, size, column = self._fetched.tobytes(), self._curve.g1.nbytes, self._a.nbytes
        a, c, b = data[:column], data[column : 2 * column], data[2 * column :]
        return [
            (a[at : at + size], b[2 * at : 2 * (at + size)], c[at : at + size])
            for at in range(0, len(factors) * size, size)
        ]
