"""The description of an artifact kind: how its bytes are received, identified, checked and put on a device."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from proofmill import InvalidInput
from proofmill.wire.ids import ArtifactHash
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.ops.vectors import Vector
from proofmill_kernels.runtime import CallBudget, Engine
from proofmill_server.store.manifest import Manifest, Params
from proofmill_server.witness.pool import WitnessPool


class Loaded(Protocol):
    """An artifact as a device holds it. It stays valid until its allocation is released."""

    @property
    def allocation(self) -> Allocation[Any]: ...


@dataclass(frozen=True)
class OnHost:
    """The base of loaded artifacts that lie in host memory, and take none on the device."""

    allocation: Allocation[Any]
    facts: Mapping[str, object]
    """The manifest's members that only loading finds out."""


L = TypeVar("L", bound=Loaded)


class Summary(Protocol):
    """An artifact's sizes, which a worker has in its manifest and a scheduler in its `Artifact` message."""

    @property
    def group(self) -> str: ...

    @property
    def count(self) -> int: ...

    @property
    def size_bytes(self) -> int: ...

    @property
    def signal_count(self) -> int | None: ...


@dataclass(frozen=True)
class Upload:
    """The bytes of a new artifact, as they arrive."""

    params: Params
    pieces: Iterable[memoryview]
    size_bytes: int | None
    """Their total size, where it is known before they have arrived."""
    engine: Engine
    budget: CallBudget


@dataclass(frozen=True)
class Loading:
    """An artifact's bytes on their way to the device."""

    manifest: Manifest
    params: Params
    content: memoryview
    is_new: bool
    """Whether this is the upload, which must check everything. Later, the id shows that these bytes have passed."""
    engine: Engine
    host_engine: Engine
    witnesses: WitnessPool
    budget: CallBudget
    offset: int = 0
    length: int | None = None
    """With `offset`, the elements of a shard. None means all."""

    @property
    def check(self) -> Check:
        """The check that the artifact's points must pass now."""
        return Check[self.manifest.check.upper()] if self.is_new else Check.NONE


@dataclass(frozen=True, kw_only=True)
class ArtifactKind(Generic[L]):
    """All that the service knows of one kind of artifact. No member has a default, so none can be forgotten."""

    name: str
    """Its name on the wire and in the store, such as "groth16_key"."""
    noun: str
    """What errors call one, such as "a Groth16 key"."""
    params: Mapping[str, Callable[[str], object]]
    """The parameters of an upload, each with a test of whether a value is valid."""
    groups: Container[str]
    """The values that a manifest's `group` may have."""
    id_hash: Callable[[Params], ArtifactHash]
    """Starts the hash that gives the id. Clients compute the same, to skip an upload."""
    receive: Callable[[Upload], Iterable[memoryview]]
    """Yields the bytes to store. It refuses bad ones as early as it can, and may respell them in a standard way."""
    inspect: Callable[[memoryview, Params], Mapping[str, object]]
    """Returns the manifest's members that depend on the bytes: `count`, and perhaps `group` and others."""
    load: Callable[[Loading], L]
    """Puts the artifact on the device. The caller releases the result's allocation."""
    is_checked_in_place: bool
    """Whether an upload may be loaded from the buffer that it came in, before its id is known. That takes a `receive`
    which changes no byte, and a `load` whose result holds no view of them."""
    is_shardable: bool
    """Whether `load` can take a range of the elements, for an artifact that is too large for the device."""
    bases: Callable[[L], Sequence[Vector]]
    """Returns the vectors of points that get MSM tables."""
    device_bytes: Callable[[Summary], int]
    """Estimates the device memory that the artifact takes, without tables."""
    estimate_upload: Callable[[Params, int], float]
    """Estimates the work of checking so many bytes, in 256-bit field products. Zero bytes means an unknown size."""
    estimate_tables: Callable[[Summary], float]
    """Estimates the work of building the artifact's tables."""

    def require_valid(self, params: Params) -> None:
        """Raises unless these are the parameters that an upload of this kind takes."""
        if params.keys() != self.params.keys():
            wanted = ", ".join(self.params) or "none"
            raise InvalidInput(
                f"of {self.noun} are not those that it takes: {wanted}", "MALFORMED_REQUEST", label="params"
            )
        for name, accepts in self.params.items():
            if not accepts(params[name]):
                raise InvalidInput(f"cannot be {params[name][:60]!r}", "MALFORMED_REQUEST", label=f"params.{name}")


Kinds = Mapping[str, ArtifactKind[Any]]
"""The registered kinds, by name."""


def kind_named(kinds: Kinds, name: str) -> ArtifactKind[Any]:
    if name not in kinds:
        message = f"there is no artifact kind {name[:60]!r}; use one of {', '.join(kinds)}"
        raise InvalidInput(message, "UNKNOWN_ARTIFACT_KIND")
    return kinds[name]
