"""The inventory of a request: the buffers, vectors, handles and artifacts that it names, and their sizes."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from google.protobuf.message import Message

from proofmill import InvalidInput, NotFound
from proofmill.v1.cluster_pb2 import DescribeRequest, DescribeResponse
from proofmill.v1.common_pb2 import Operand, Placement, Range
from proofmill.v1.data_pb2 import Artifact
from proofmill.wire.names import KINDS
from proofmill_server.core import handles
from proofmill_server.operations.common import Operation, Sizes
from proofmill_server.resources.kinds import Kinds
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.outline import outline
from proofmill_server.rpc.walking import operands_in, parts_of
from proofmill_server.scheduler.fleet.membership import Fleet

_REMEMBERED_ARTIFACTS = 4096
# No sound request names more, and each may cost a call to a worker.
_MOST_LOOK_UPS = 8


class Catalog:
    """A cache of artifacts' descriptions. An id is looked up once, and a name each time, since it may be moved."""

    def __init__(self, ask: Callable[[str, Call], Artifact], kinds: Kinds) -> None:
        self.kinds = kinds
        self._ask = ask
        self._known: OrderedDict[tuple[str, str], Artifact] = OrderedDict()

    def find(self, reference: str, call: Call) -> Artifact | None:
        if known := self._known.get((call.tenant, reference)):
            return known
        with suppress(NotFound):
            artifact = self._ask(reference, call)
            artifact.kind_name = artifact.kind_name or KINDS.reported(artifact.kind)  # a worker of 0.1.0 sends none
            self._known[call.tenant, artifact.id] = artifact
            if len(self._known) > _REMEMBERED_ARTIFACTS:
                self._known.popitem(last=False)
            return artifact
        return None

    def device_bytes(self, artifact: Artifact) -> int:
        """Estimates the device memory that an artifact takes. One of a newer worker's kinds is taken at its size."""
        kind = self.kinds.get(artifact.kind_name)
        return kind.device_bytes(artifact) if kind else artifact.size_bytes


class Inventory(Sizes):
    """What one request names. No payload is parsed, and a worker is asked for a length only if that is needed."""

    def __init__(self, operation: Operation, payload: Bytes, fleet: Fleet, catalog: Catalog, call: Call) -> None:
        self.operation = operation
        self.method = method = operation.method
        self.kinds = catalog.kinds
        self.payload = payload
        self.request = request = method.parse(outline(payload, method.descriptor.input_type))
        """The request, with each long inline operand left out."""
        self.tenant = call.tenant
        self.placement: Placement = request.placement
        self.handles: list[str] = [handle for name in operation.handles if (handle := getattr(request, name))]
        """The handles that tie the call to their worker."""
        self.buffers: list[Range] = []
        self.vectors: list[Range] = []
        self.outputs: list[Range] = []
        """The ranges of shared memory that its results go to."""
        self.stored: list[Range] = [Range(handle=r) for name in operation.artifacts if (r := getattr(request, name))]
        places = {"buffer": self.buffers, "vector": self.vectors, "artifact": self.stored, "shared": self.outputs}
        for part in parts_of(request):
            if (kind := part.WhichOneof("source" if isinstance(part, Operand) else "destination")) in places:
                places[kind].append(getattr(part, kind))
        references = list(dict.fromkeys(part.handle for part in self.stored))[:_MOST_LOOK_UPS]
        self.artifacts = {r: artifact for r in references if (artifact := catalog.find(r, call))}
        self._fleet = fleet
        self._call = call
        self._described: dict[str, DescribeResponse] = {}

    def describe(self, handle: str) -> DescribeResponse:
        if handle not in self._described:
            holder = self._fleet.holder(handle, self._call)
            self._described[handle] = holder.ask("Cluster/Describe", DescribeRequest(handle=handle), self._call)
        return self._described[handle]

    def available(self, handle: str) -> int:
        if artifact := self.artifacts.get(handle):
            return artifact.count
        with suppress(NotFound, InvalidInput):
            return self.describe(handle).length
        return 0

    def whole(self) -> Any:
        """Returns a new copy of the whole request, with the id in place of each artifact's name."""
        request = self.method.request.FromString(self.payload)
        for name in self.operation.artifacts:
            if artifact := self.artifacts.get(getattr(request, name)):
                setattr(request, name, artifact.id)
        for part in ranges_of(request, "artifact"):
            if artifact := self.artifacts.get(part.handle):
                part.handle = artifact.id
        return request

    def lengths_by_worker(self, parts: list[Range]) -> Counter[str]:
        totals: Counter[str] = Counter()
        for part in parts:
            if worker_id := handles.worker_of(part.handle):
                totals[worker_id] += self.length(part)
        return totals


def inline_bytes(request: Message) -> int:
    return sum(len(operand.data) for operand in operands_in(request))


def ranges_of(request: Message, kind: str) -> list[Range]:
    """Returns the ranges of the request's operands that are a "buffer", a "vector" or an "artifact"."""
    return [getattr(operand, kind) for operand in operands_in(request) if operand.WhichOneof("source") == kind]
