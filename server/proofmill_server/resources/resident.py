"""The artifacts that are resident on a device, with their MSM tables and their pins."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any, Generic, Self

from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.ops.msm import Table, Tables
from proofmill_kernels.ops.msm.tables import TableSet
from proofmill_kernels.runtime import CallBudget, Engine
from proofmill_kernels.runtime.cache import Cache, Tier
from proofmill_kernels.runtime.keyed_lock import KeyedLock
from proofmill_server.core.residency import ArtifactKey
from proofmill_server.resources.kinds import ArtifactKind, L, OnHost

# The part of the host memory limit that idle artifacts may take besides.
_HOST_SHARE = 1 / 4


@dataclass(frozen=True)
class DeviceCopy(Generic[L]):
    """An entry of the device's cache: a loaded artifact, and its kind."""

    kind: ArtifactKind[L]
    value: L

    @property
    def allocation(self) -> Allocation[Any]:
        return self.value.allocation


_RequestTables = Callable[[ArtifactKey, DeviceCopy[Any]], None]


class InUse(Generic[L]):
    """A resident artifact that is held with its tables, and so cannot be evicted, until the end of a `with`."""

    def __init__(
        self, key: ArtifactKey, copy: DeviceCopy[L], built: TableSet | None, request_tables: _RequestTables
    ) -> None:
        """Takes over a reference to the allocation of `copy`, and one to that of `built`."""
        self.key, self.kind, self.value = key, copy.kind, copy.value
        self.tables: Sequence[Table] | None = built.tables if built else None
        """A table for each of the kind's vectors of bases, or None until they are built."""
        self._copy, self._built, self._request_tables = copy, built, request_tables

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if self._built:
                self._built.allocation.release()
            elif not failure:
                self._request_tables(self.key, self._copy)
        finally:
            self.value.allocation.release()


class Residents:
    """The device's cache of artifacts. It loads each one once, however many calls ask for it.

    Those that lie `OnHost` have a cache of their own, since evicting one would free nothing on the device.
    """

    def __init__(self, engine: Engine, table_share: float) -> None:
        self._cache = engine.cache
        self._on_host, self._host_bytes = Cache(), _HOST_SHARE * engine.host_memory.limit
        self._admission = engine.admission
        self._tables = Tables(engine, table_share)
        self._pins: dict[ArtifactKey, ExitStack] = {}
        self._locks = KeyedLock()

    def __contains__(self, artifact_key: ArtifactKey) -> bool:
        return self._cache.nbytes(Tier.ARTIFACT, artifact_key) > 0

    def all(self) -> list[ArtifactKey]:
        return self._cache.keys(Tier.ARTIFACT)

    def everywhere(self) -> list[ArtifactKey]:
        """Returns the artifacts on the device, and those on the host."""
        return self.all() + self._on_host.keys(Tier.ARTIFACT)

    def add(self, artifact_key: ArtifactKey, value: DeviceCopy[Any]) -> None:
        self._put(artifact_key, value)
        self._request_tables(artifact_key, value)

    def use(self, artifact_key: ArtifactKey, load: Callable[[], DeviceCopy[Any]], budget: CallBudget) -> InUse[Any]:
        """Holds an artifact, after loading it if need be. The result must be entered at once."""
        if (value := self._on_host.retain(Tier.ARTIFACT, artifact_key)) is None:
            self._admission.admit(budget)
            value = self._cache.retain(Tier.ARTIFACT, artifact_key) or self._loaded(artifact_key, load, budget)
        built = None if isinstance(value.value, OnHost) else self._cache.retain(Tier.TABLE, artifact_key)
        return InUse(artifact_key, value, built, self._request_tables)

    def await_tables(self, artifact_key: ArtifactKey, budget: CallBudget) -> None:
        self._tables.wait_until_built(artifact_key, budget)

    def pin(self, artifact_key: ArtifactKey) -> None:
        """Keeps an artifact and its tables resident, by holding them as a call would, but for good."""
        holds = self._pins.setdefault(artifact_key, ExitStack())
        for cache in self._cache, self._on_host:
            holds.enter_context(cache.use(Tier.ARTIFACT, artifact_key))
        holds.enter_context(self._tables.pin(artifact_key))

    def is_pinned(self, artifact_key: ArtifactKey) -> bool:
        return artifact_key in self._pins

    def evict(self, artifact_key: ArtifactKey) -> None:
        """Removes the artifact and its tables from the device, and unpins it."""
        self._pins.pop(artifact_key, ExitStack()).close()
        self.drop(artifact_key)

    def drop(self, artifact_key: ArtifactKey) -> None:
        """Removes the artifact and its tables from the device. If it is pinned, `pin` must hold its next copy."""
        self._pins.get(artifact_key, ExitStack()).close()
        for cache in self._cache, self._on_host:
            cache.discard(Tier.ARTIFACT, artifact_key)
        self._tables.discard(artifact_key)

    def device_bytes(self, artifact_key: ArtifactKey) -> tuple[int, int]:
        """Returns the device memory that the artifact takes, and that which its tables take."""
        return self._cache.nbytes(Tier.ARTIFACT, artifact_key), self._tables.nbytes(artifact_key)

    def locked(self, artifact_key: ArtifactKey, budget: CallBudget) -> AbstractContextManager[None]:
        """Locks an artifact, so that one call at a time loads, stores or deletes it."""
        return self._locks.holding((artifact_key.tenant, artifact_key.id), budget)

    def close(self) -> None:
        while self._pins:
            self._pins.popitem()[1].close()
        while self._on_host.evict_one():
            pass
        self._tables.close()

    def _loaded(self, artifact_key: ArtifactKey, load: Callable[[], DeviceCopy[Any]], budget: CallBudget) -> Any:
        """Returns a reference to the artifact, which it loads unless another call has meanwhile."""
        with self.locked(artifact_key, budget):
            budget.is_cold = True
            cache = self._cache if artifact_key in self else self._on_host
            if (value := cache.retain(Tier.ARTIFACT, artifact_key)) is None:
                self._put(artifact_key, value := load())
        return value

    def _put(self, artifact_key: ArtifactKey, value: DeviceCopy[Any]) -> None:
        (self._on_host if isinstance(value.value, OnHost) else self._cache).put(Tier.ARTIFACT, artifact_key, value)
        while self._on_host.total_bytes() > self._host_bytes and self._on_host.evict_one():
            pass

    def _request_tables(self, artifact_key: ArtifactKey, value: DeviceCopy[Any]) -> None:
        if bases := value.kind.bases(value.value):
            self._tables.request(artifact_key, bases, artifact_key.tenant)
