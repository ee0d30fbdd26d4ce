"""The control RPCs of the Data service, on a worker."""

from collections.abc import Iterator

from proofmill import InvalidInput, PermissionDenied
from proofmill.v1 import data_pb2 as pb
from proofmill.wire import chunks
from proofmill.wire.limits import chunk_bytes
from proofmill_server.core.handles import requests_among
from proofmill_server.operations.common.operands import Operands
from proofmill_server.resources.buffers import HostBuffer
from proofmill_server.resources.handles import lease_seconds
from proofmill_server.resources.shared_memory import SharedMemory
from proofmill_server.resources.tickets import Direction
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.telemetry import metrics
from proofmill_server.worker.services.artifacts import ArtifactMethods
from proofmill_server.worker.state import Worker

_UPLOADED, _DOWNLOADED = (metrics.TRANSFER_BYTES.labels(direction, "grpc") for direction in ("upload", "download"))


class DataServicer(ArtifactMethods):
    """Makes, fills, reads and releases buffers, and shares memory with clients on this host."""

    def __init__(self, worker: Worker, shared_memory: SharedMemory, local_address: str) -> None:
        super().__init__(worker)
        self._worker = worker
        self._handles = worker.device.handles
        self._shared_memory = shared_memory
        self._local_address = local_address

    def allocate(self, request: pb.AllocateRequest, call: Call) -> pb.AllocateResponse:
        self._worker.device.require_placement(request.placement, call)
        lease = lease_seconds(request.lease)
        with (
            self._worker.workload.awaiting_memory(lambda: self._handles.count(only_single_use=True) > 0),
            self._worker.device.allocate_host(call, request.size_bytes, is_pinned=not request.unpinned) as allocation,
        ):
            buffer = HostBuffer(allocation, request.size_bytes)
            handle = self._handles.add(
                call.caller, buffer, lease, single_use=request.single_use, request_id=call.request_id
            )
        call.on_failure(lambda: self._handles.release(call.tenant, [handle]))
        return pb.AllocateResponse(
            handle=handle, ticket=self._worker.device.tickets.issue(handle, Direction.UPLOAD, call)
        )

    def write(self, messages: Iterator[Bytes], call: Call) -> pb.WriteResponse:
        buffer, handle, written = None, "", 0
        try:
            for chunk in map(chunks.unpack_write, messages):
                if buffer is None:
                    handle = chunk.handle
                    buffer = call.holds.enter_context(self._handles.use(call.tenant, handle, HostBuffer))
                    call.holds.enter_context(buffer.being_written())
                elif chunk.handle not in ("", handle):
                    raise InvalidInput("a stream writes to one buffer; open another for the next", "MALFORMED_REQUEST")
                buffer.write(chunk.offset, chunk.data)
                written += chunk.data.nbytes
                _UPLOADED.inc(chunk.data.nbytes)
                if chunk.last:
                    return pb.WriteResponse(written_bytes=written)
            message = f"the stream ended after {written:,} bytes, with no message marked `last`; send the rest"
            raise InvalidInput(message, "INCOMPLETE_DATA")
        except Exception:
            if buffer is not None:
                buffer.break_off("a stream that wrote to it ended early")
            raise

    def read(self, request: pb.ReadRequest, call: Call) -> Iterator[bytes]:
        data = Operands(self._worker.device, call).arriving(request.buffer, "the buffer")
        step = chunk_bytes(data.array.nbytes)
        for start in range(0, data.array.nbytes, step):
            stop = min(start + step, data.array.nbytes)
            data.require(stop, call.budget)
            yield chunks.pack_read(data.array[start:stop].data)
            _DOWNLOADED.inc(stop - start)

    def renew(self, request: pb.RenewRequest, call: Call) -> pb.RenewResponse:
        self._handles.renew(call.tenant, request.handles, lease_seconds(request.lease))
        return pb.RenewResponse()

    def release(self, request: pb.ReleaseRequest, call: Call) -> pb.ReleaseResponse:
        self._handles.release(call.tenant, request.handles)
        if given_up := requests_among(request.handles):
            self._handles.release_made_by(call.tenant, set(given_up.values()))
        return pb.ReleaseResponse()

    def get_local_address(self, request: pb.GetLocalAddressRequest, call: Call) -> pb.GetLocalAddressResponse:
        address = self._local_address if call.on_this_host else ""
        return pb.GetLocalAddressResponse(address=address, instance=self._worker.device.worker_id)

    def share(self, request: pb.ShareRequest, call: Call) -> pb.ShareResponse:
        if not call.on_unix_socket:
            raise PermissionDenied("memory is shared only over the Unix socket; see GetLocalAddress", "NOT_LOCAL")
        self._worker.device.require_placement(request.placement, call)
        handle, ticket = self._shared_memory.offer(call.caller, request.size_bytes)
        return pb.ShareResponse(handle=handle, socket_path=str(self._shared_memory.socket_path), ticket=ticket)
