"""The artifacts that are resident on a device, with their MSM tables and their pins."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any, Generic, Self

from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.ops.msm import Table, Tables
from proofmill_kernels.ops.msm.tables import TableSet
from proofmill_kernels.runtime import CallBudget, Engine
from proofmill_kernels.runtime.cache import Tier
from proofmill_kernels.runtime.keyed_lock import KeyedLock
from proofmill_server.core.residency import ArtifactKey
from proofmill_server.resources.kinds import ArtifactKind, L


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
    """The device's cache of artifacts. It loads each one once, however many calls ask for it."""

    def __init__(self, engine: Engine, table_share: float) -> None:
        self._cache = engine.cache
        self._admission = engine.admission
        self._tables = Tables(engine, table_share)
        self._pins: dict[ArtifactKey, ExitStack] = {}
        self._locks = KeyedLock()

    def __contains__(self, artifact_key: ArtifactKey) -> bool:
        return self._cache.nbytes(Tier.ARTIFACT, artifact_key) > 0

    def all(self) -> list[ArtifactKey]:
        return self._cache.keys(Tier.ARTIFACT)

    def add(self, artifact_key: ArtifactKey, value: DeviceCopy[Any]) -> None:
        self._cache.put(Tier.ARTIFACT, artifact_key, value)
        self._request_tables(artifact_key, value)

    def use(self, artifact_key: ArtifactKey, load: Callable[[], DeviceCopy[Any]], budget: CallBudget) -> InUse[Any]:
        """Holds an artifact, after loading it if need be. The result must be entered at once."""
        self._admission.admit(budget)
        cache = self._cache
        if (value := cache.retain(Tier.ARTIFACT, artifact_key)) is None:
            with self.locked(artifact_key, budget):
                budget.is_cold = True
                if artifact_key not in self or (value := cache.retain(Tier.ARTIFACT, artifact_key)) is None:
                    cache.put(Tier.ARTIFACT, artifact_key, value := load())
        return InUse(artifact_key, value, cache.retain(Tier.TABLE, artifact_key), self._request_tables)

    def await_tables(self, artifact_key: ArtifactKey, budget: CallBudget) -> None:
        self._tables.wait_until_built(artifact_key, budget)

    def pin(self, artifact_key: ArtifactKey) -> None:
        """Keeps an artifact and its tables resident, by holding them as a call would, but for good."""
        holds = self._pins.setdefault(artifact_key, ExitStack())
        holds.enter_context(self._cache.use(Tier.ARTIFACT, artifact_key))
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
        self._cache.discard(Tier.ARTIFACT, artifact_key)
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
        self._tables.close()

    def _request_tables(self, artifact_key: ArtifactKey, value: DeviceCopy[Any]) -> None:
        if bases := value.kind.bases(value.value):
            self._tables.request(artifact_key, bases, artifact_key.tenant)
