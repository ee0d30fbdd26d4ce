"""Launches point_multiples.c: fixed-base multiplication, and the conversion to affine form that MSM tables share."""

from collections.abc import Sequence

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.field import inversion_lanes
from proofmill_kernels.ops.scalars import SCALARS, Scalars
from proofmill_kernels.ops.vectors import Expression, product_cost
from proofmill_kernels.params import GROUPS, Group
from proofmill_kernels.runtime import Task

POINT_MULTIPLES = Source.beside(__name__, "point_multiples.c", subjects=GROUPS.values(), self_test="fixed_base")

MIXED_ADDITION = 10
"""The products in adding an affine point to an XYZZ one. The next two are for XYZZ points alone."""
ADDITION = 14
DOUBLING = 9


def batch_length(group: Group, count: int, traits: Traits, scratch_bytes: int) -> int:
    """Returns how many XYZZ points to hold at once: enough that each thread shares an inversion among many."""
    return max(1, min(count, max(4096, 16 * traits.threads), scratch_bytes // (4 * group.nbytes)))


def normalize(task: Task, group: Group, projective: Buffer, out: Buffer) -> None:
    """Converts XYZZ points to affine ones, by Montgomery's trick."""
    count = out.nbytes // group.nbytes
    lanes = inversion_lanes(task, count)
    task.launch(
        task.kernels(POINT_MULTIPLES.unit(group))["points_normalize"],
        lanes,
        points=projective,
        out=out,
        count=count,
        lanes=lanes,
    )


class FixedBase(Expression):
    """An expression for scalars[i] * base, by the fixed-window method.

    A table holds digit * 2^(window * bits) * base, so a scalar takes one mixed addition a window and no doubling.
    """

    subject: Group

    def __init__(self, base: Expression, scalars: Scalars, traits: Traits, scratch_bytes: int) -> None:
        if base.count != 1:
            raise InvalidInput(f"fixed-base multiplication takes one base, not {base.count:,}", "WRONG_LENGTH")
        super().__init__(base.subject, scalars.count, [base])
        self._scalars = scalars
        self._powers = 8 * scalars.width
        self._window_bits = min(
            (bits for bits in (1, 2, 4, 8, 16) if bits == 1 or self._table_bytes(bits) <= scratch_bytes // 4),
            # An entry of the table takes bits / 2 additions, and about three more to make affine.
            key=lambda bits: -(-self._powers // bits) * (self.count + (bits / 2 + 3) * 2**bits),
        )
        self._window_bits = min(self._window_bits, self._powers)
        self._windows = self._powers // self._window_bits
        self._batch = batch_length(self.subject, self.count, traits, scratch_bytes)

    def passed(self) -> Check:
        return self.inputs[0].passed()

    def _table_bytes(self, window_bits: int) -> int:
        return (-(-self._powers // window_bits) << window_bits) * self.subject.nbytes

    def scratch_sizes(self) -> Sequence[int]:
        table, point = self._table_bytes(self._window_bits), self.subject.nbytes
        scalar_bytes = self._batch * self.subject.scalar.nbytes
        return [self._powers * point, table, 2 * max(table, self._batch * point), scalar_bytes, scalar_bytes]

    def cost_each(self) -> float:
        return (self._windows + 3) * MIXED_ADDITION * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        base, powers, table, projective, staging, plain = buffers
        group, scalars = self.subject, self._scalars
        kernels = task.kernels(POINT_MULTIPLES.unit(group))
        to_plain = task.kernels(SCALARS.unit(group.scalar))["scalars_to_plain"]
        error_flag = task.error_flag(scalars.describe)

        task.launch(kernels["fixed_base_powers"], self._powers, base=base, out=projective, count=self._powers)
        normalize(task, group, projective, powers)
        entries = table.nbytes // group.nbytes
        task.launch(
            kernels["fixed_base_table"],
            entries,
            powers=powers,
            table=projective,
            count=entries,
            window_bits=self._window_bits,
        )
        normalize(task, group, projective, table)

        for start, count in task.steps(self.count, self.cost_each(), self._batch):
            first = start * scalars.width
            if isinstance(scalars.source, Buffer):
                raw = scalars.source.view(first)
            else:
                task.receive(raw := staging.view(0, count * scalars.width), scalars.source, first)
            task.launch(
                to_plain,
                count,
                scalars=raw,
                count=count,
                width=scalars.width,
                layout=scalars.layout,
                error_flag=error_flag.buffer,
                first=start,
                out=plain,
            )
            task.launch(
                kernels["fixed_base_multiply"],
                count,
                table=table,
                scalars=plain,
                out=projective,
                count=count,
                words=group.scalar.words,
                windows=self._windows,
                window_bits=self._window_bits,
            )
            normalize(task, group, projective, self.part(out, start, count))
