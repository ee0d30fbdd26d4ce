"""Computes tables of an element's powers on the device, for twiddles and coset shifts."""

from collections.abc import Sequence

import numpy as np

from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.ops.ntt.passes import NTT
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task


def constants(field: Field, values: Sequence[int]) -> HostArray:
    """Packs integers as field elements in the device's Montgomery form."""
    return np.frombuffer(field.pack(map(field.to_internal, values)), np.uint8)


class Powers(Expression):
    """An expression for scale * base^i, for i below 2^bits. With `reverse`, the exponent is i's bit reversal."""

    def __init__(self, field: Field, bits: int, base: int, scale: int = 1, *, reverse: bool = False) -> None:
        super().__init__(field, 1 << bits)
        squares = [base]
        while len(squares) < bits:
            squares.append(squares[-1] ** 2 % field.modulus)
        self._factors = constants(field, [scale, *(squares[::-1] if reverse else squares)])

    def scratch_sizes(self) -> Sequence[int]:
        return [self._factors.nbytes]

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        task.upload_constant(buffers[0], self._factors)
        task.launch(
            task.kernels(NTT.unit(self.subject))["bit_products"],
            self.count,
            out=out,
            count=self.count,
            factors=buffers[0],
        )


class Scaling:
    """The factors scale * base^i, for i below 2^bits, by which an NTT pass shifts to a coset or divides by the size.

    They are held as two tables of about 2^(bits / 2) entries, one for each half of i.
    """

    MOST_BYTES = 4 * (2 << 14) + 1024
    """An upper bound of `nbytes` for a field of one word."""

    def __init__(self, field: Field, bits: int, base: int, scale: int) -> None:
        self.split = 0 if base == 1 else max(1, bits // 2)
        self._tables = [Powers(field, self.split, base, scale)]
        if self.split:
            self._tables.append(Powers(field, max(0, bits - self.split), pow(base, 1 << self.split, field.modulus)))
        self.nbytes = sum(table.nbytes + sum(table.scratch_sizes()) for table in self._tables)

    def fill(self, task: Task, space: Buffer) -> Buffer:
        offset, spare = 0, sum(table.nbytes for table in self._tables)
        for table in self._tables:
            table.compute(task, space.view(offset, table.nbytes), space.view(spare))
            offset, spare = offset + table.nbytes, spare + sum(table.scratch_sizes())
        return space
