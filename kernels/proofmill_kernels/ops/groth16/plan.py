"""Plans a batch of Groth16 proofs, from the witnesses' bytes to the blinded points."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.errors import InvalidInput, Miscomputed
from proofmill_kernels.ops.combination import block_combination_cost
from proofmill_kernels.ops.encodings import describer
from proofmill_kernels.ops.groth16.blinding import Blinding, DeviceBlinding, HostBlinding, blinding_units
from proofmill_kernels.ops.groth16.key import ProvingKey
from proofmill_kernels.ops.groth16.quotient import Quotient
from proofmill_kernels.ops.groth16.verifier import Proof
from proofmill_kernels.ops.groth16.witness import FACTOR_BYTES, Batch
from proofmill_kernels.ops.msm import Bases, Table
from proofmill_kernels.ops.msm.resident import ResidentMsms
from proofmill_kernels.ops.vectors import Resident
from proofmill_kernels.runtime import Engine, Replayable, Shape, Task
from proofmill_kernels.runtime.task import ErrorFlag

_ALIGNMENT = 256


class _Steps(NamedTuple):
    """The steps of a batch after its decoding."""

    witness_msms: ResidentMsms
    quotient: Quotient
    quotient_msms: ResidentMsms


class _Queued(NamedTuple):
    """What the device leaves for the host."""

    reports: HostArray
    error_flag: ErrorFlag
    blinding: Blinding


class Proofs(Replayable[_Queued, list[Proof | InvalidInput]]):
    """A plan that returns a proof for each witness, which is not yet verified, or what is wrong with its values.

    Its steps take turns in one block of memory, so it needs only as much as the largest. With no `twiddles`, the
    quotient makes its own.
    """

    def __init__(
        self,
        engine: Engine,
        key: ProvingKey,
        tables: Sequence[Table] | None,
        twiddles: Buffer | None,
        batch: Batch,
        *,
        blinds_on_device: bool,
    ) -> None:
        self._engine, self._key, self._tables, self._twiddles = engine, key, tables, twiddles
        self._batch = batch
        self._blinds_on_device = blinds_on_device

    def shape(self) -> Shape | None:
        if self._twiddles is None:
            return None
        key, tables = self._key.allocation, self._tables or ()
        resident = [Buffer(key.memory, 0, key.nbytes), self._twiddles, *(table.buffer for table in tables)]
        parameters = self._batch.rows, self._blinds_on_device, *(table.row_bits for table in tables)
        return Shape(parameters, self._batch.parts, resident)

    def peak_bytes(self) -> int:
        return footprint(self._arena_bytes)

    def cost(self) -> float:
        blinding = self._batch.rows * block_combination_cost(self._key.header.curve.g1, 2) * self._blinds_on_device
        return blinding + sum(step.cost for step in self._steps)

    def run(self, task: Task) -> list[Proof | InvalidInput]:
        """Looks at the witnesses first, since a plan that is not replayed may be long."""
        arena, reports = self._decode(task)
        outcomes = self._batch.public_signals(self._key.header, reports)
        if len(errors := [error for error in outcomes if isinstance(error, InvalidInput)]) == len(outcomes):
            return [*errors]
        queued = self._prove(task, arena, reports)
        task.read_error_flags()
        return self.finish(task, queued)

    def queue(self, task: Task) -> _Queued:
        return self._prove(task, *self._decode(task))

    def finish(self, task: Task, queued: _Queued) -> list[Proof | InvalidInput]:
        outcomes = self._batch.public_signals(self._key.header, queued.reports)
        if queued.error_flag.error:
            raise Miscomputed("the device left a value that is no field element; check its health")
        return [
            Proof(*points, public) if isinstance(public, bytes) else public
            for points, public in zip(queued.blinding.points(task, self._batch.factors), outcomes, strict=True)
        ]

    def _decode(self, task: Task) -> tuple[Buffer, HostArray]:
        steps, header = self._steps, self._key.header
        host_units, units = blinding_units(header.curve, on_device=self._blinds_on_device)
        task.prepare(host_units, units + [unit for step in steps for unit in step.units])
        arena = task.allocate(self._arena_bytes)
        factors, _, signals, reports, raw = _carve(arena, self._layouts[0])
        self._batch.decode(task, header, raw, signals, reports)
        task.stream.copy(factors, raw.view(0, factors.nbytes))
        return arena, task.fetch(reports)

    def _prove(self, task: Task, arena: Buffer, reports: HostArray) -> _Queued:
        steps, curve = self._steps, self._key.header.curve
        error_flag = task.error_flag(describer("scalars", curve.g1.scalar))

        factors, points, signals, *scratch = _carve(arena, self._layouts[1])
        blinding = DeviceBlinding(curve, self._batch.rows, points) if self._blinds_on_device else HostBlinding(curve)
        for sums in steps.witness_msms.run(task, signals, error_flag, scratch):
            for bases, own in enumerate(sums):
                blinding.take(task, bases, own)

        # The quotient takes the place of the signals, which its first step is the last to read.
        _, _, values, *scratch = _carve(arena, self._layouts[2])
        steps.quotient.run(task, signals, values, self._twiddles, scratch)

        _, _, values, *scratch = _carve(arena, self._layouts[3])
        for (own,) in steps.quotient_msms.run(task, values, error_flag, scratch):
            blinding.take(task, len(self._key.bases) - 1, own)
        blinding.queue(task, factors)
        return _Queued(reports, error_flag, blinding)

    @cached_property
    def _steps(self) -> _Steps:
        engine, key, rows = self._engine, self._key, self._batch.rows
        tables = [None] * len(key.bases) if self._tables is None else self._tables
        bases = [*map(Bases, map(Resident, key.bases), tables, key.is_sparse)]
        return _Steps(
            ResidentMsms(engine, bases[:-1], rows),
            Quotient(key, rows, engine.traits, makes_twiddles=self._twiddles is None),
            ResidentMsms(engine, bases[-1:], rows),
        )

    @cached_property
    def _layouts(self) -> list[list[int]]:
        """The sizes of each step's buffers: the factors, the points, the step's scalars, and then its scratch."""
        key, batch, steps = self._key, self._batch, self._steps
        lasting = batch.rows * FACTOR_BYTES, DeviceBlinding.nbytes(key.header.curve, batch.rows)
        signals, values = (batch.rows * key.bases[i].count * key.domain.field.nbytes for i in (0, -1))
        return [
            [*lasting, signals, batch.report_bytes(key.header), batch.device_bytes()],
            [*lasting, signals, *steps.witness_msms.scratch_sizes],
            [*lasting, max(signals, values), *steps.quotient.scratch_sizes],
            [*lasting, values, *steps.quotient_msms.scratch_sizes],
        ]

    @property
    def _arena_bytes(self) -> int:
        return max(_offsets(sizes)[-1] for sizes in self._layouts)


def _offsets(sizes: Sequence[int]) -> list[int]:
    return [0, *accumulate(-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes)]


def _carve(arena: Buffer, sizes: Sequence[int]) -> list[Buffer]:
    return [*map(arena.view, _offsets(sizes), sizes)]
