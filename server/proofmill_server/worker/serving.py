"""Runs any operation on a worker: admits it, gives it a context, and fills in its metrics and its `Execution`."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from proofmill import InvalidInput
from proofmill.v1.common_pb2 import Execution
from proofmill_server.operations.common import Context, Operation
from proofmill_server.rpc.api import Method, duration
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.worker.state import Worker


def serve_operation(worker: Worker, operation: Operation, received: Any, call: Call) -> Any:
    """Returns the response to a request, which for a streaming RPC is `received` as its raw messages."""
    device, method = worker.device, operation.method
    with worker.workload.running_call(method.name, call), worker.totals.measure(operation.metric, call.budget) as tally:
        call.progress.tally = tally
        request, stream = _opened(method, received) if method.descriptor.client_streaming else (received, ())
        device.require_placement(request.placement, call)
        context = Context(device, worker.totals, call, request, operation, tally, stream)
        response = operation.run(request, context)
    if "execution" in response.DESCRIPTOR.fields_by_name:
        _describe_execution(response.execution, device.id, call)
    return response


def _opened(method: Method, messages: Iterator[Bytes]) -> tuple[Any, Iterable[memoryview]]:
    """Returns the first message of a stream, and the bytes of all its messages."""
    first = method.parse_piece(bytes(next(messages, b"")))
    return first[0], _pieces(chain([first], map(method.parse_piece, messages)))


def _pieces(messages: Iterable[tuple[Any, memoryview]]) -> Iterator[memoryview]:
    received = 0
    for message, data in messages:
        received += data.nbytes
        yield data
        if message.last:
            return
    raise InvalidInput(f"the stream ended after {received:,} bytes, with none marked `last`", "INCOMPLETE_DATA")


def _describe_execution(execution: Execution, device_id: str, call: Call) -> None:
    budget, forwarding = call.budget, call.forwarding
    execution.device = forwarding.device if forwarding else device_id
    execution.fallback = forwarding.fallback if forwarding else False
    execution.queue_time.CopyFrom(duration(budget.queue_seconds + (forwarding.queued_seconds if forwarding else 0)))
    execution.compute_time.CopyFrom(duration(budget.compute_seconds))
