"""Delivers the engine's results where a request asks: inline, in a buffer, in shared memory, or kept."""

from collections.abc import Callable

import numpy as np

from proofmill import InvalidInput
from proofmill.v1.common_pb2 import Output, Range, Result, Ticket
from proofmill.wire.limits import MAX_INLINE_BYTES
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.transfer import Download
from proofmill_kernels.ops.vectors import Expression, Keep, Vector, range_length
from proofmill_kernels.runtime import HostBytes
from proofmill_server.operations.common.operands import encoding_of, length_of
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.device import Device
from proofmill_server.resources.handles import Held, lease_seconds
from proofmill_server.resources.tickets import Direction
from proofmill_server.rpc.call import Call


class Outputs:
    """The results of one call. The handles that it gives out are taken back if the call fails."""

    def __init__(self, device: Device, call: Call) -> None:
        self._device = device
        self._call = call
        self._inline_room = MAX_INLINE_BYTES

    def deliver(self, values: Expression, output: Output) -> Result:
        """Computes `values`, and puts them where `output` says."""
        if output.WhichOneof("destination") in ("keep", "discard"):
            lease_seconds(output.keep.lease)
            if output.HasField("keep"):
                self.require_room_to_keep(values.nbytes)
            vector = self.compute(values)
            with vector.allocation:
                return self.keep(vector, output)
        return self.download(values, output)

    def require_room_to_keep(self, nbytes: int) -> None:
        """Refuses a result that the tenant's share has no room for, before it is computed."""
        self._device.handles.device_quota.require_room(self._call.caller, nbytes)

    def compute(self, values: Expression) -> Vector:
        """Evaluates an expression into a vector, whose allocation the caller releases."""
        return self._device.engine.run(Keep(values), self._call.budget)

    def keep(self, vector: Vector, output: Output) -> Result:
        if output.HasField("discard"):
            return Result(count=vector.count)
        return Result(count=vector.count, vector=self.handle(vector, lease_seconds(output.keep.lease)))

    def download(self, values: Expression, output: Output, run: Callable[[Download], None] | None = None) -> Result:
        """Computes `values` into host memory. `run` fills the target of a plan, by default by running it."""
        plan, run = Download(values, encoding_of(output.encoding)), run or self._run
        if output.HasField("shared"):
            run(plan.into(self._shared(output.shared, plan.nbytes)))
            return Result(count=values.count)
        result = self.file(plan.nbytes, lambda array: run(plan.into(array)))
        result.count = values.count
        return result

    def file(self, nbytes: int, fill: Callable[[HostArray], None]) -> Result:
        """Returns the bytes that `fill` writes: inline while the response has room, and otherwise in a buffer."""
        if nbytes <= self._inline_room:
            fill(array := np.empty(nbytes, np.uint8))
            self._inline_room -= nbytes
            return Result(count=nbytes, data=array.tobytes())
        handle = self.buffer(nbytes, fill)
        return Result(count=nbytes, buffer=handle, ticket=self.ticket(handle))

    def reserve_host(self, nbytes: int) -> None:
        """Counts ordinary memory that the call will allocate toward the host's limit, until the call ends."""
        engine = self._device.engine
        self._device.handles.host_quota.require_room(self._call.caller, nbytes)
        self._call.holds.callback(engine.host_memory.unreserve, engine.reserve_host(nbytes))

    def buffer(self, nbytes: int, fill: Callable[[HostArray], None]) -> str:
        """Returns the handle of a new buffer, every byte of which `fill` writes."""
        with self._device.allocate_host(self._call, nbytes) as allocation:
            buffer = HostBuffer(allocation, nbytes)
            fill(buffer.array)
            return self.handle(buffer.mark_full(), None)

    def ticket(self, handle: str) -> Ticket | None:
        """Returns the ticket for downloading what `buffer` made, if the worker has a transfer port."""
        return self._device.tickets.issue(handle, Direction.DOWNLOAD, self._call)

    def to_host(self, values: Expression, encoding: Encoding) -> HostBytes:
        """Evaluates an expression into host memory that lasts until the call ends."""
        plan = Download(values, encoding)
        allocation = self._call.holds.enter_context(self._device.allocate_host(self._call, plan.nbytes))
        self._device.engine.run(plan.into(allocation.memory[: plan.nbytes]), self._call.budget)
        return HostBytes(plan.target)

    def _run(self, plan: Download) -> None:
        self._device.engine.run(plan, self._call.budget)

    def _shared(self, part: Range, nbytes: int) -> HostArray:
        buffer = self._call.holds.enter_context(self._device.handles.use(self._call.tenant, part.handle, HostBuffer))
        if not buffer.is_shared:
            raise InvalidInput("a result can be written only to a buffer from Data.Share", "TYPE_MISMATCH")
        room = range_length(buffer.array.nbytes, part.offset, length_of(part), "the output", "bytes")
        if room < nbytes:
            raise InvalidInput(f"the result has {nbytes:,} bytes and the output has room for {room:,}", "WRONG_LENGTH")
        return buffer.array[part.offset : part.offset + nbytes]

    def handle(self, value: Held, lease: float | None) -> str:
        handles, tenant = self._device.handles, self._call.tenant
        handle = handles.add(self._call.caller, value, lease, request_id=self._call.request_id)
        self._call.on_failure(lambda: handles.release(tenant, [handle]))
        return handle
