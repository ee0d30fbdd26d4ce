"""The context of one operation on a worker: all that its `run` may use."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

from proofmill import InvalidInput
from proofmill.v1.common_pb2 import ItemError
from proofmill.v1.data_pb2 import Artifact
from proofmill_kernels.runtime import Plan
from proofmill_kernels.runtime.host_bytes import await_whole
from proofmill_server.core.failures import to_item
from proofmill_server.operations.common.batching import SMALL_FILL, Demand, coalescer_of
from proofmill_server.operations.common.coalescing import Work
from proofmill_server.operations.common.operands import Operands
from proofmill_server.operations.common.outputs import Outputs
from proofmill_server.resources.device import Device
from proofmill_server.resources.handles import H
from proofmill_server.resources.kinds import ArtifactKind, L, kind_named
from proofmill_server.resources.resident import InUse
from proofmill_server.resources.uploads import Content, Naming, store_artifact
from proofmill_server.rpc.call import Call
from proofmill_server.store.manifest import Manifest, Params
from proofmill_server.telemetry.totals import Tally, Totals

if TYPE_CHECKING:
    from proofmill_server.operations.common.operation import Operation

T = TypeVar("T")
R = TypeVar("R")


class Context:
    """A call's access to the device, its operands, its artifacts and its outputs. It holds what it uses to its end."""

    def __init__(
        self,
        device: Device,
        totals: Totals,
        call: Call,
        request: Any,
        operation: "Operation",
        tally: Tally,
        stream: Iterable[memoryview] = (),
    ) -> None:
        self.engine, self.host_engine = device.engine, device.host_engine
        self.witnesses = device.witnesses
        self.progress = call.progress
        self.budget = call.budget
        """The call's deadline and cancellation token."""
        self.tally = tally
        """What the metrics record. A batch sets its `count`, and `item_error` counts its errors."""
        self.stream = stream
        """The bytes of a request that is a stream."""
        self.operands, self.outputs = Operands(device, call), Outputs(device, call)
        self._device, self._totals, self._call = device, totals, call
        self._request, self._operation = request, operation

    def batched(
        self,
        key: Hashable,
        items: Sequence[T],
        work: Work[T, R],
        demand: Demand,
        is_sound: Callable[[], bool] | None = None,
    ) -> Sequence[R]:
        """Returns what `work` gives for the items, which may share launches with those of calls with an equal `key`.

        Such calls are of this tenant and this RPC. The `work` of any one serves them all, so `key` must determine all
        that it depends on but the items and the budget, and the context must hold all that they use. Where a bad item
        makes `work` raise, and not return its error, `is_sound` tells beforehand that this call has none.
        """
        call, operation = self._call, self._operation
        assert operation.max_batch_size, f"the descriptor of {operation.rpc} says that it has no batch form"
        if not items or (fill := demand.fill(self.engine, operation.max_batch_size)) > SMALL_FILL:
            return work(items, self.budget)
        await_whole(demand.inputs, self.budget)
        key = self.engine, call.tenant, operation.rpc, key
        return coalescer_of(operation.metric).run(key, items, fill, work, self.budget, call.holds, is_sound)

    def run(self, plan: Plan[T]) -> T:
        """Runs a plan on the worker's device."""
        return self.engine.run(plan, self.budget)

    def artifact(self, kind: ArtifactKind[L]) -> InUse[L]:
        """Holds the artifact of this kind that the request names, in the field that its descriptor gives."""
        stored = self.operands.artifact(self._reference(kind))
        _require_kind(stored.key.id, stored.kind.name, kind)
        return stored

    def manifest(self, kind: ArtifactKind[Any]) -> Manifest:
        """Describes the artifact that `artifact` would hold, without loading it. It may have been deleted since."""
        store = self._device.artifacts.stores.last_known(self._call.tenant)
        manifest = store.remembered_manifest(store.resolve(self._reference(kind)))
        _require_kind(manifest.id, manifest.kind, kind)
        return manifest

    def held(self, name: str, kind: type[H]) -> H:
        """Holds the value of the handle in the request's field of this name."""
        assert name in self._operation.handles, f"the descriptor's `handles` lacks {name}"
        return self.operands.hold(getattr(self._request, name), kind)

    def release(self, name: str) -> None:
        """Releases the handle in the request's field of this name. A value that is held stays until the call ends."""
        self._device.handles.release(self._call.tenant, [getattr(self._request, name)])

    def item_error(self, error: Exception) -> ItemError:
        """Counts an item of a batch as failed, and returns its error's message."""
        self.tally.errors += 1
        return to_item(error)

    def measured_step(self, name: str) -> AbstractContextManager[Tally]:
        """Measures a step as "METRIC.NAME", for items of several kinds. A `tally.count` of 0 leaves the whole out."""
        return self._totals.measure(f"{self._operation.metric}.{name}", self.budget)

    def upload(self, kind: ArtifactKind[Any] | str, params: Params, content: Content) -> Artifact:
        """Checks and stores an artifact, under the request's `name` and `replace_name`."""
        artifacts, naming = self._device.artifacts, Naming(self._request.name, self._request.replace_name)
        kind = kind_named(artifacts.kinds, kind) if isinstance(kind, str) else kind
        return artifacts.describe(
            store_artifact(artifacts, kind, params, content, naming, self._call), self._call.tenant
        )

    def load(self, reference: str) -> Artifact:
        """Brings an artifact of any kind onto the device, and waits for its tables."""
        return self._device.artifacts.describe(self._device.artifacts.load(self._call, reference), self._call.tenant)

    def distrust(self, stored: InUse[Any]) -> None:
        """Drops the device's copy of an artifact, after a wrong result that a damaged copy could explain."""
        self._device.artifacts.distrust(stored.key)

    def _reference(self, kind: ArtifactKind[Any]) -> str:
        (name,) = (name for name, declared in self._operation.artifacts.items() if declared is kind)
        return str(getattr(self._request, name))


def _require_kind(artifact_id: str, actual: str, kind: ArtifactKind[Any]) -> None:
    if actual != kind.name:
        raise InvalidInput(f"{artifact_id} is not {kind.noun}", "TYPE_MISMATCH")
