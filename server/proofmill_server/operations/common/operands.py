"""Turns a request's operands, wherever they lie, into inputs for the engine."""

from functools import cache
from typing import Any

import numpy as np

from proofmill import InvalidInput
from proofmill.v1 import common_pb2, msm_pb2
from proofmill.wire.limits import MAX_INLINE_BYTES
from proofmill.wire.names import CHECKS, ENCODINGS
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding, Subject
from proofmill_kernels.ops.inspection import require_passing
from proofmill_kernels.ops.msm import Table
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.transfer import UploadPoints, upload
from proofmill_kernels.ops.vectors import Expression, Resident, Vector, range_length, require_subject
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import HostBytes
from proofmill_server.resources.buffers import Arriving, HostBuffer
from proofmill_server.resources.device import Device
from proofmill_server.resources.handles import H
from proofmill_server.resources.resident import InUse
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.outline import OWN_MESSAGE

Packed = dict[HostBytes, common_pb2.Encoding]
"""Some operands in host memory, in order, each with the encoding that the request gives it."""


@cache
def encoding_of(number: common_pb2.Encoding) -> Encoding:
    return Encoding(ENCODINGS.name(number))


@cache
def check_of(number: common_pb2.PointCheck) -> Check:
    return Check[CHECKS.name(number).upper()]


def length_of(part: common_pb2.Range) -> int | None:
    return part.length if part.HasField("length") else None


class Operands:
    """The inputs of one call. What they name is held until the call ends. A `label` names an operand in errors."""

    def __init__(self, device: Device, call: Call) -> None:
        self.earlier: dict[int, Vector | None] = {}
        """The results that later operations of the call may name; None for one that failed."""
        self.table: Table | None = None
        """The MSM table of the last operand that was an artifact, if it has one."""
        self.on_the_host: Packed = {}
        """The operands that are inline or in a buffer, and that were read since the last `take_packed`."""
        self._device = device
        self._call = call
        self._inline_bytes = 0

    def sequence(
        self, subject: Subject, operand: common_pb2.Operand, label: str, check: Check = Check.NONE
    ) -> Expression:
        """Returns an operand's field elements, or its points, which must pass `check` wherever they lie."""
        values = self.uninspected(subject, operand, label, check)
        if check != Check.NONE:
            require_passing(self._device.engine, values, check, self._call.budget)
        return values

    def uninspected(self, subject: Subject, operand: common_pb2.Operand, label: str, check: Check) -> Expression:
        """Like `sequence`, but points that are on the device are left for the caller to inspect."""
        if (data := self.packed(operand, label)) is not None:
            values, forwarding = (
                upload(subject, data, encoding_of(operand.encoding), label, check),
                self._call.forwarding,
            )
            if forwarding and forwarding.passed and isinstance(values, UploadPoints):
                values.vouch(check_of(forwarding.passed))
            return values
        return self.resident(subject, operand, label)

    def scalars(self, field: Field, scalars: msm_pb2.Scalars, label: str) -> Scalars:
        operand = scalars.values
        if (data := self.packed(operand, label)) is not None:
            return Scalars.packed(field, data, encoding_of(operand.encoding), scalars.width_bytes or 32, label)
        return Scalars.resident(field, self.resident(field, operand, label), label)

    def packed(self, operand: common_pb2.Operand, label: str) -> HostBytes | None:
        """Returns an operand's bytes, or None if it is on the device."""
        match operand.WhichOneof("source"):
            case "data":
                data = self._inline(operand.data, label)
            case "buffer" if (part := operand.buffer).handle == OWN_MESSAGE:
                data = self._inline(memoryview(self._call.message)[part.offset : part.offset + part.length], label)
            case "buffer":
                self._consume_afterwards(operand.buffer.handle)
                data = self.arriving(operand.buffer, label)
            case _:
                return None
        self.on_the_host[data] = operand.encoding
        return data

    def take_packed(self) -> Packed:
        """Returns `on_the_host`, and starts it afresh for the call's next item."""
        taken, self.on_the_host = self.on_the_host, {}
        return taken

    def arriving(self, part: common_pb2.Range, label: str) -> Arriving:
        buffer = self.hold(part.handle, HostBuffer)
        nbytes = range_length(buffer.array.nbytes, part.offset, length_of(part), label, "bytes")
        data = Arriving(buffer, part.offset, nbytes, self._device.settings.stall_seconds)
        self._call.budget.streamed_inputs.append(data.is_complete)
        return data

    def hold(self, handle: str, kind: type[H]) -> H:
        return self._call.holds.enter_context(self._device.handles.use(self._call.tenant, handle, kind))

    def artifact(self, reference: str, offset: int = 0, length: int | None = None) -> InUse[Any]:
        return self._call.holds.enter_context(self._device.artifacts.use(self._call, reference, offset, length))

    def on_host(self, operand: common_pb2.Operand, label: str) -> HostBytes:
        if (data := self.packed(operand, label)) is None:
            raise InvalidInput("must be inline or in a buffer", "MISSING_OPERAND", label=label)
        return data

    def whole(self, operand: common_pb2.Operand, label: str) -> HostArray:
        """Returns an operand's bytes, once all of them have arrived."""
        data = self.on_host(operand, label)
        data.require(data.array.nbytes, self._call.budget)
        return data.array

    def _inline(self, data: Bytes, label: str) -> HostBytes:
        self._inline_bytes += len(data)
        if self._inline_bytes > MAX_INLINE_BYTES:
            message = f"{label} brings the request past {MAX_INLINE_BYTES:,} inline bytes; use a buffer"
            raise InvalidInput(message, "LIMIT_EXCEEDED")
        return HostBytes(np.frombuffer(data, np.uint8))

    def _consume_afterwards(self, handle: str) -> None:
        """Releases a single-use buffer when the call ends, unless a scheduler may need it for a retry or a piece."""
        call = self._call

        def consume(failure: object, *details: object) -> None:
            if call.forwarding is None or not (failure or call.forwarding.keep_buffers):
                self._device.handles.release(call.tenant, [handle], only_single_use=True)

        call.holds.push(consume)

    def resident(self, subject: Subject, operand: common_pb2.Operand, label: str) -> Resident:
        match operand.WhichOneof("source"):
            case "vector":
                part, vector = operand.vector, self.hold(operand.vector.handle, Vector)
            case "artifact":
                part = operand.artifact
                stored = self.artifact(part.handle, part.offset, length_of(part))
                if not isinstance(stored.value, Vector):
                    raise InvalidInput(
                        f"names {stored.kind.noun}, where points are needed", "TYPE_MISMATCH", label=label
                    )
                vector, self.table = stored.value, stored.tables[0] if stored.tables else None
                if stored.key.is_part:
                    part = common_pb2.Range()
            case "result_of":
                part, vector = common_pb2.Range(), self._earlier(operand.result_of, label)
            case _:
                raise InvalidInput(
                    "is missing; give it data, or a range of something held", "MISSING_OPERAND", label=label
                )
        require_subject(vector.subject, subject, label)
        return Resident(vector, part.offset, length_of(part), label=label)

    def _earlier(self, position: int, label: str) -> Vector:
        if position not in self.earlier:
            raise InvalidInput(f"names operation {position}, which is no earlier one", "MISSING_OPERAND", label=label)
        if (vector := self.earlier[position]) is None:
            raise InvalidInput(f"is the result of operation {position}, which failed", "DEPENDENCY_FAILED", label=label)
        return vector
