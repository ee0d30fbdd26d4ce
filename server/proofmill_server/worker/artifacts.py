"""Artifacts between the store and the device."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from proofmill.wire.names import ArtifactHash
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.msm import Table, Tables
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Keep, Vector
from proofmill_kernels.params import Group, group_named
from proofmill_kernels.runtime import Engine, HostBytes, Job
from proofmill_kernels.runtime.cache import Tier
from proofmill_kernels.runtime.job import POLL_SECONDS
from proofmill_server.store import DirectoryStore, Draft, Manifest
from proofmill_server.store.names import require_name
from proofmill_server.worker.call import Call

logger = logging.getLogger(__name__)

_DRAFT_STEP = 8 << 20


@dataclass(frozen=True)
class Bases:
    vector: Vector
    table: Table | None


class Artifacts:
    """The store is the truth. The device caches what is used, and tables for it."""

    def __init__(self, engine: Engine, root: Path, table_share: float) -> None:
        self._engine = engine
        self._root = root
        self._tables = Tables(engine, table_share)
        self._stores: dict[str, DirectoryStore] = {}
        self._busy: set[tuple[str, str]] = set()
        self._changed = threading.Condition()

    def store(self, tenant: str) -> DirectoryStore:
        if tenant not in self._stores:
            self._stores[tenant] = DirectoryStore(self._root, tenant)
        return self._stores[tenant]

    def create(
        self, call: Call, group: Group, data: HostBytes, encoding: Encoding, check: Check, name: str, *, replace: bool
    ) -> Manifest:
        store, check_name = self.store(call.tenant), check.name.lower()
        count = upload(group, data, encoding, "points", check).count
        if name:
            require_name(name)
        with store.draft() as draft:
            artifact_id = _copy(data, draft, ArtifactHash("bases", group.name, encoding, check_name), call.job)
            if name and not replace:
                store.require_free(name, artifact_id)
            manifest = Manifest(
                id=artifact_id,
                kind="bases",
                group=group.name,
                encoding=encoding.value,
                check=check_name,
                count=count,
                size_bytes=data.array.nbytes,
                create_time=datetime.now(UTC),
            )
            # From the draft, which is what was hashed: a client could still change its shared memory.
            vector = self._decode(manifest, draft.content(), check, call.job)
            with vector.allocation, self._alone(key := (call.tenant, artifact_id), call.job):
                store.commit(draft, manifest)
                self._engine.cache.put(Tier.ARTIFACT, key, vector)
        self._tables.request(key, vector)
        if name:
            store.name(artifact_id, name, replace=replace)
        return manifest

    @contextmanager
    def use(self, call: Call, reference: str) -> Iterator[Bases]:
        key = call.tenant, self.store(call.tenant).resolve(reference)
        vector = self._resident(key, call.job)
        with vector.allocation, self._tables.use(key) as table:
            yield Bases(vector, table)
            if table is None:
                self._tables.request(key, vector)

    def load(self, call: Call, reference: str) -> Manifest:
        store = self.store(call.tenant)
        artifact_id = store.resolve(reference)
        with self.use(call, artifact_id):
            pass
        while self._tables.is_building((call.tenant, artifact_id)):
            call.job.check()
            time.sleep(POLL_SECONDS / 5)
        return store.manifest(artifact_id)

    def delete(self, call: Call, reference: str) -> None:
        store = self.store(call.tenant)
        artifact_id = store.resolve(reference)
        with self._alone(key := (call.tenant, artifact_id), call.job):
            store.delete(artifact_id)
            self._engine.cache.discard(Tier.ARTIFACT, key)
            self._tables.discard(key)

    def device_bytes(self, tenant: str, artifact_id: str) -> tuple[int, int]:
        """Of the artifact, and of its table."""
        key = tenant, artifact_id
        return self._engine.cache.nbytes(Tier.ARTIFACT, key), self._tables.nbytes(key)

    def close(self) -> None:
        self._tables.close()

    def _resident(self, key: tuple[str, str], job: Job) -> Vector:
        """The caller gets a hold on the vector."""
        if vector := self._cached(key):
            return vector
        with self._alone(key, job):
            if vector := self._cached(key):
                return vector
            store = self.store(key[0])
            manifest = store.manifest(key[1])
            # The hash shows that these are the points that passed the check.
            vector = self._decode(manifest, store.content(manifest), Check.NONE, job)
            self._engine.cache.put(Tier.ARTIFACT, key, vector)
            logger.info("loaded %s from the store", manifest.id)
            return vector

    def _cached(self, key: tuple[str, str]) -> Vector | None:
        with self._engine.cache.use(Tier.ARTIFACT, key) as cached:
            vector: Vector | None = cached
            if vector is not None:
                vector.allocation.retain()
            return vector

    def _decode(self, manifest: Manifest, content: memoryview, check: Check, job: Job) -> Vector:
        data = HostBytes(np.frombuffer(content, np.uint8))
        points = upload(group_named(manifest.group), data, Encoding(manifest.encoding), "points", check)
        return self._engine.run(Keep(points), job)

    @contextmanager
    def _alone(self, key: tuple[str, str], job: Job) -> Iterator[None]:
        """One call at a time loads, stores or deletes an artifact."""
        with self._changed:
            while key in self._busy:
                self._changed.wait(POLL_SECONDS)
                job.check()
            self._busy.add(key)
        try:
            yield
        finally:
            with self._changed:
                self._busy.remove(key)
                self._changed.notify_all()


def _copy(data: HostBytes, draft: Draft, digest: ArtifactHash, job: Job) -> str:
    """Writes and hashes the bytes as they arrive, and returns their id."""
    for start in range(0, data.array.nbytes, _DRAFT_STEP):
        stop = min(start + _DRAFT_STEP, data.array.nbytes)
        data.require(stop, job)
        piece = data.array[start:stop].copy().data
        digest.update(piece)
        draft.append(piece)
    return digest.id
