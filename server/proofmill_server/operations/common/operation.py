"""The description of an operation, from which workers and schedulers derive all that they do with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from proofmill.v1.common_pb2 import PointCheck
from proofmill_server.operations.common.context import Context
from proofmill_server.operations.common.sizes import Sizes
from proofmill_server.operations.common.splitting import Split
from proofmill_server.resources.kinds import ArtifactKind
from proofmill_server.rpc.api import Access, Method, method_named


class Shards(NamedTuple):
    """The points that a request needs on the device, of which each shard can be loaded and used alone."""

    points: int
    point_bytes: int
    offset: int
    """Where the first lies in its artifact. Every call cuts that at the same places, and finds the shards resident."""
    split: Callable[[Any, Sizes], Split]
    """Cuts the request by those points."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One RPC that computes. What could go wrong silently if it were left out has no default.

    A request has a `placement`, and a response usually an `execution`, which the worker fills in. A request that is a
    stream also has `data` and `last`: `run` and `estimate` get its first message, and `Context.stream` the bytes.
    """

    rpc: str
    """The service and the method, such as "Groth16/Prove"."""
    metric: str
    """The `operation` label of its metrics, such as "groth16.prove"."""
    access: Access
    run: Callable[[Any, Context], Any]
    """Computes the response to a request, on a worker."""
    estimate: Callable[[Any, Sizes], float]
    """Estimates a request's work in 256-bit field products. Each worker's measured speed corrects the scale."""
    split: Callable[[Any, Sizes], Split] | None
    """Says how to share a request among several workers. With None, it always runs on one."""
    max_batch_size: int
    """The most items that concurrent calls may put into one batch, through `Context.batched`; 0 with no batch form."""
    artifacts: Mapping[str, ArtifactKind[Any] | None]
    """The request's fields that name an artifact, with its kind, or None for any. Operands are found without this."""

    handles: Sequence[str] = ()
    """The request's fields that name a handle, and so tie it to that worker. `Context.held` takes no others."""
    shards: Callable[[Any, Sizes], Shards] | None = None
    """For a request whose points may be too large for any device. Without it, such a one gets OUT_OF_MEMORY."""
    point_check: Callable[[Any], PointCheck] | None = None
    """Returns the check that `run` asks of resident points, which a scheduler has done before it copies them."""

    def __post_init__(self) -> None:
        fields = self.method.descriptor.input_type.fields_by_name
        if missing := [name for name in ("placement", *self.artifacts, *self.handles) if name not in fields]:
            raise TypeError(f"the request of {self.rpc} has no field {missing[0]}")

    @cached_property
    def method(self) -> Method:
        return method_named(self.rpc)


Entry = Operation | ArtifactKind[Any]
"""What a folder of `operations/` lists in its ENTRIES."""
