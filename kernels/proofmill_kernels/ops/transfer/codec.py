"""Uploads and downloads vectors, converting between a client's encoding and the device's Montgomery form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Check, Layout
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.devices.memory import footprint
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding, Subject, describer, encoded_size, layout_of
from proofmill_kernels.ops.field import FIELD_VECTORS
from proofmill_kernels.ops.limits import require_length, whole_count
from proofmill_kernels.ops.vectors import Expression, power_cost, product_cost
from proofmill_kernels.params import GROUPS, Field, Group
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Replayable, Shape, Task
from proofmill_kernels.runtime.recorder import STAGED_BYTES
from proofmill_kernels.runtime.task import ErrorFlag, raise_first_error

POINT_CODEC = Source.beside(__name__, "point_codec.c", subjects=GROUPS.values(), self_test="codec")

# Elements pass through a buffer of about this size, which is long enough for a copy to reach full speed.
_STAGING_BYTES = 32 << 20


def upload(
    subject: Subject, data: HostBytes, encoding: Encoding, label: str, check: Check = Check.SUBGROUP
) -> Expression:
    """Returns an expression that uploads, decodes and checks a vector. `label` names the input in errors."""
    if isinstance(subject, Field):
        return _UploadElements(subject, data, encoding, label)
    return UploadPoints(subject, data, encoding, label, check)


def download(engine: Engine, source: Expression, encoding: Encoding, budget: CallBudget | None = None) -> HostArray:
    """Evaluates an expression into a new array."""
    plan = Download(source, encoding)
    engine.run(plan.into(np.empty(plan.nbytes, np.uint8)), budget)
    return plan.target


def check_cost(group: Group, check: Check) -> float:
    """Returns the work of decoding and checking one uncompressed point."""
    doublings = group.endomorphism.eigenvalue.bit_length() if check == Check.SUBGROUP and group.endomorphism else 0
    return (5 + 11 * doublings) * product_cost(group)


class _Upload(Expression):
    """An expression that copies encoded elements to the device in steps, as they arrive."""

    def __init__(self, subject: Subject, data: HostBytes, encoding: Encoding, label: str) -> None:
        self._size = encoded_size(subject, encoding)
        count = whole_count(data.array.nbytes, self._size, label, f"{encoding} elements of {subject.name}")
        require_length(count, subject, label)
        super().__init__(subject, count)
        self._data = data
        self._layout = layout_of(subject, encoding)
        self._label = label
        self.describe = describer(label, subject)
        self._step = _STAGING_BYTES // self._size

    def _send(self, task: Task, target: Buffer, start: int, count: int) -> None:
        task.receive(target.view(0, count * self._size), self._data, start * self._size)


class _UploadElements(_Upload):
    """An upload of field elements, which are decoded in place."""

    def own_shape(self) -> Shape:
        return Shape((self._layout, self._label), [self._data])

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        decode = task.kernels(FIELD_VECTORS.unit(self.subject))["field_decode"]
        error_flag = task.error_flag(self.describe)
        for start, count in task.steps(self.count, self.cost_each(), self._step):
            part = self.part(out, start, count)
            self._send(task, part, start, count)
            task.launch(
                decode, count, values=part, count=count, layout=self._layout, error_flag=error_flag.buffer, first=start
            )


class UploadPoints(_Upload):
    """An upload of points, which are decoded and put through a curve or subgroup check."""

    def __init__(
        self, group: Group, data: HostBytes, encoding: Encoding, label: str, check: Check, first_index: int = 0
    ) -> None:
        """Errors number the points from `first_index` on."""
        super().__init__(group, data, encoding, label)
        self.describe = lambda index, flaw: describer(label, group)(first_index + index, flaw)
        if Layout.PADDED in self._layout and not self.count:
            raise InvalidInput("is empty, which EIP-2537 forbids; use another encoding", "WRONG_LENGTH", label=label)
        self._group = group
        self._check = self._passed = check
        self._is_tolerant = False
        self._flaws: Buffer | None = None

    def passed(self) -> Check:
        return self._passed

    def vouch(self, check: Check) -> None:
        """Notes that the points have passed a check on the device that they come from."""
        self._passed = max(self._check, check)

    def tolerate_flaws(self) -> None:
        """Makes bad points become infinity instead of failing the plan. `read_flaws` tells which they were."""
        self._is_tolerant = True

    def read_flaws(self, task: Task) -> HostArray:
        return np.zeros(0, np.uint8) if self._flaws is None else task.read(self._flaws)

    def scratch_sizes(self) -> Sequence[int]:
        return [min(self.count, self._step) * self._size, *[self.count] * self._is_tolerant]

    def cost_each(self) -> float:
        group = self._group
        roots = 2 * group.degree - 1 if Layout.COMPRESSED in self._layout else 0
        return check_cost(group, self._check) + roots * power_cost(group.base)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        staging, self._flaws = buffers[0], buffers[1] if self._is_tolerant else None
        decode = task.kernels(POINT_CODEC.unit(self.subject))["points_decode"]
        error_flag = task.error_flag(self.describe)
        for start, count in task.steps(self.count, self.cost_each(), self._step):
            if start:
                task.require_valid_input()  # checking the rest of a bad input could take minutes
            self._send(task, staging, start, count)
            part = self.part(out, start, count)
            task.launch(
                decode,
                count,
                cells=staging,
                points=part,
                count=count,
                layout=self._layout,
                check=self._check,
                error_flag=error_flag.buffer,
                flaws=self._flaws,
                first=start,
            )


class _QueuedDownload(NamedTuple):
    """An evaluated expression, whose first step is encoded."""

    error_flags: list[ErrorFlag]
    values: Buffer
    staging: Buffer
    fetched: HostArray | None
    """The whole result, if it is so short that a second wait would cost more than a copy on the host."""


class Download(Replayable[_QueuedDownload, None]):
    """The plan that evaluates an expression and encodes it into `target`, an array of `nbytes` bytes."""

    target: HostArray

    def __init__(self, source: Expression, encoding: Encoding) -> None:
        self._source = source
        self._layout = layout_of(source.subject, encoding)
        self._size = encoded_size(source.subject, encoding)
        self._step = max(1, min(source.count, _STAGING_BYTES // self._size))
        self.nbytes = source.count * self._size

    def into(self, target: HostArray) -> "Download":
        self.target = target
        return self

    def shape(self) -> Shape | None:
        shape = self._source.whole_shape() if self._source.count <= self._step else None
        return shape and Shape((shape.key, self._layout), shape.inputs, shape.resident)

    def peak_bytes(self) -> int:
        return self._source.peak_bytes() + footprint(self._step * self._size)

    def cost(self) -> float:
        return self._source.cost() + self._source.count * product_cost(self._source.subject)

    def queue(self, task: Task) -> _QueuedDownload:
        values, staging = self._source.run(task), task.allocate(self._step * self._size)
        encoded = self._encode(task, values, staging, 0)
        fetched = task.fetch(encoded) if self.nbytes <= STAGED_BYTES else None
        return _QueuedDownload(task.error_flags, values, staging, fetched)

    def finish(self, task: Task, queued: _QueuedDownload) -> None:
        error_flags, values, staging, fetched = queued
        raise_first_error(error_flags)  # before the target is touched
        if fetched is not None:
            self.target.data[: self.nbytes] = fetched.data
            return
        for start in range(0, self._source.count, self._step):
            task.check()
            encoded = self._encode(task, values, staging, start) if start else staging
            task.download(self.target[start * self._size :][: encoded.nbytes], encoded)
        task.stream.synchronize()

    def _encode(self, task: Task, values: Buffer, staging: Buffer, start: int) -> Buffer:
        """Queues the encoding of one step's elements, and returns where they will be."""
        subject, count = self._source.subject, min(self._step, self._source.count - start)
        part, layout = self._source.part(values, start, count), self._layout
        if isinstance(subject, Field):
            encode = task.kernels(FIELD_VECTORS.unit(subject))["field_encode"]
            task.launch(encode, count, values=part, out=staging, count=count, layout=layout)
        else:
            encode = task.kernels(POINT_CODEC.unit(subject))["points_encode"]
            task.launch(encode, count, points=part, cells=staging, count=count, layout=layout)
        return staging.view(0, count * self._size)
