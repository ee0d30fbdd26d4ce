"""Makes a request independent of the call that brought it."""

import copy
import hmac
import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from proofmill.v1.common_pb2 import Range
from proofmill_kernels.devices import HostArray
from proofmill_server.operations.common import Operation
from proofmill_server.operations.common.operands import Operands
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.device import Device
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.walking import operands_in


class Submission:
    """A request whose operands have all arrived."""

    def __init__(self, device: Device, operation: Operation, request: Any, call: Call) -> None:
        self._device, self._operation, self._call = device, operation, call
        reader = Operands(device, call)
        self._contents: Sequence[HostArray] = [reader.whole(each, "an operand") for each in operands_in(request)]
        self._bare = copy.deepcopy(request)
        self._bare.ClearField("placement")
        for operand in operands_in(self._bare):
            operand.data = b""

    def fingerprint(self, idempotency_key: str) -> bytes:
        """Hashes the call under its key, which is not stored, so that the store gives no way to test guessed inputs."""
        digest = hmac.new(idempotency_key.encode(), self._operation.rpc.encode(), "sha256")
        for part in memoryview(self._bare.SerializeToString(deterministic=True)), *(c.data for c in self._contents):
            digest.update(part.nbytes.to_bytes(8, "little"))
            digest.update(part)
        return digest.digest()

    def detached(self, holds: ExitStack) -> Any:
        """Returns the request with ids for its artifacts, and its operands in a buffer that lasts as `holds` does."""
        device, call = self._device, self._call
        request = type(self._bare).FromString(self._bare.SerializeToString())  # a copy would keep the operands' memory
        for field in self._operation.artifacts:
            if reference := getattr(request, field):
                setattr(request, field, device.artifacts.manifest(call, reference).id)
        holds.callback(device.engine.host_memory.unreserve, device.engine.reserve_host(request.ByteSize()))
        if nbytes := sum(content.nbytes for content in self._contents):
            with device.allocate_host(call, nbytes) as allocation:
                np.concatenate(self._contents, out=(buffer := HostBuffer(allocation, nbytes)).array)
                handle, offset = device.handles.add(call.caller, buffer.mark_full(), math.inf), 0
            holds.callback(device.handles.release, call.tenant, [handle])
            for operand, content in zip(operands_in(request), self._contents, strict=True):
                operand.buffer.CopyFrom(Range(handle=handle, offset=offset, length=content.nbytes))
                offset += content.nbytes
        return request
