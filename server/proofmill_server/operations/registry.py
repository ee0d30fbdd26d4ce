"""The registry of every RPC and artifact kind, from which workers and schedulers build their routes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from proofmill import Internal, InvalidInput
from proofmill.v1.jobs_pb2 import SubmitJobRequest
from proofmill_server.operations import (
    artifacts,
    circom,
    convert,
    eip4844,
    eip7594,
    field,
    groth16,
    kzg,
    msm,
    pairing,
    plonk,
    stark,
    swirl,
)
from proofmill_server.operations.common import ArtifactKind, Entry, Operation
from proofmill_server.rpc.api import METHODS, Access, Method, Traffic, method_named
from proofmill_server.rpc.dispatcher import Handler, Route

_FOLDERS = [artifacts, circom, convert, eip4844, eip7594, field, groth16, kzg, msm, pairing, plonk, stark, swirl]


class ControlRpc(NamedTuple):
    """An RPC that computes nothing. Workers and schedulers each have a servicer's method for it."""

    rpc: str
    access: Access
    traffic: Traffic


_CONTROL_RPCS = [
    ControlRpc("Data/Allocate", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/Write", Access.COMPUTE, Traffic.TRANSFER),
    ControlRpc("Data/Read", Access.COMPUTE, Traffic.TRANSFER),
    ControlRpc("Data/Renew", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/Release", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/GetLocalAddress", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/Share", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/GetArtifact", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/ListArtifacts", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Data/NameArtifact", Access.MANAGE, Traffic.BOOKKEEPING),
    ControlRpc("Data/DeleteArtifact", Access.MANAGE, Traffic.BOOKKEEPING),
    ControlRpc("Devices/ListDevices", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Devices/GetStatus", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Jobs/SubmitJob", Access.COMPUTE, Traffic.OPERATION),
    ControlRpc("Jobs/GetJob", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Jobs/WaitJob", Access.COMPUTE, Traffic.WAIT),
    ControlRpc("Jobs/ListJobs", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Jobs/CancelJob", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Jobs/DeleteJob", Access.COMPUTE, Traffic.BOOKKEEPING),
    ControlRpc("Cluster/Report", Access.SCHEDULER, Traffic.CLUSTER),
    ControlRpc("Cluster/Collect", Access.SCHEDULER, Traffic.CLUSTER),
    ControlRpc("Cluster/Describe", Access.SCHEDULER, Traffic.BOOKKEEPING),
    ControlRpc("Cluster/Consume", Access.SCHEDULER, Traffic.BOOKKEEPING),
    ControlRpc("Cluster/Forget", Access.SCHEDULER, Traffic.BOOKKEEPING),
]


class Registry:
    """The operations, control RPCs and artifact kinds that a process serves."""

    def __init__(self, entries: Iterable[Entry | ControlRpc]) -> None:
        self.operations: dict[str, Operation] = {}
        self.kinds: dict[str, ArtifactKind[Any]] = {}
        self._control: dict[str, ControlRpc] = {}
        self.register(*entries)

    def register(self, *entries: Entry | ControlRpc) -> None:
        """Adds entries. They count only for a worker or scheduler that starts afterwards."""
        for entry in entries:
            name = entry.name if isinstance(entry, ArtifactKind) else entry.rpc
            if name in self.operations.keys() | self.kinds.keys() | self._control.keys():
                raise Internal(f"{name} is registered twice")
            if isinstance(entry, ArtifactKind):
                self.kinds[name] = entry
            elif isinstance(entry, Operation):
                self.operations[name] = entry
            else:
                self._control[name] = entry

    def routes(
        self, servicers: Mapping[str, object], serve: Callable[[Operation], Handler], *, is_worker: bool
    ) -> dict[str, Route]:
        """Returns the route of each RPC, or raises if the contract has one that nobody registered.

        `servicers` has an object for each service, with a method `get_artifact(request, call)` for the control RPC
        GetArtifact. `serve` makes the handler of an operation, to which a scheduler passes the request unparsed.
        """
        self._require_complete()
        routes = {
            name: Route(operation.method, operation.access, Traffic.OPERATION, serve(operation), is_parsed=is_worker)
            for name, operation in self.operations.items()
        }
        for name, access, traffic in self._control.values():
            if is_worker or access is not Access.SCHEDULER:
                method, servicer = method_named(name), servicers[name.partition("/")[0]]
                routes[name] = Route(method, access, traffic, getattr(servicer, method.python_name))
        return routes

    def relayed_routes(self, relay: Callable[[Method], Handler]) -> dict[str, Route]:
        """Returns a route for each of a worker's RPCs, whose handler `relay` makes. It gets the request's bytes."""
        operations = [ControlRpc(name, each.access, Traffic.OPERATION) for name, each in self.operations.items()]
        return {
            name: Route(method_named(name), access, traffic, relay(method_named(name)), is_parsed=False)
            for name, access, traffic in (*operations, *self._control.values())
        }

    def submitted(self, request: SubmitJobRequest) -> tuple[Operation, Any]:
        """Returns the operation that a job is to run, and its request."""
        inner = getattr(request, name) if (name := request.WhichOneof("call")) else None
        for operation in self.operations.values():
            if isinstance(inner, operation.method.request):
                return operation, inner
        raise InvalidInput("the job has no call, or one that this service does not know", "UNKNOWN_OPERATION")

    def _require_complete(self) -> None:
        registered = self.operations.keys() | self._control.keys()
        services = {method_named(name).descriptor.containing_service for name in registered | METHODS.keys()}
        declared = {f"{service.name}/{method.name}" for service in services for method in service.methods}
        if missing := sorted(declared - registered):
            raise Internal(
                f"the RPC {missing[0]} has no entry in operations/registry.py, so nothing says who may call it"
            )
        for operation in self.operations.values():
            if kinds := [kind.name for kind in operation.artifacts.values() if kind and kind.name not in self.kinds]:
                raise Internal(f"{operation.rpc} takes the artifact kind {kinds[0]}, which is not registered")


REGISTRY = Registry([*_CONTROL_RPCS, *(entry for folder in _FOLDERS for entry in folder.ENTRIES)])
