"""Artifacts between the store and the device."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from proofmill.formats.zkey import Zkey
from proofmill.wire.names import ArtifactHash
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.groth16 import LoadKey, ProvingKey
from proofmill_kernels.ops.msm import Table, Tables
from proofmill_kernels.ops.transfer import upload
from proofmill_kernels.ops.vectors import Keep, Vector
from proofmill_kernels.params import Group, group_named
from proofmill_kernels.runtime import Engine, HostBytes, Job
from proofmill_kernels.runtime.cache import Tier
from proofmill_kernels.runtime.job import POLL_SECONDS
from proofmill_server.formats.zkey import read_key
from proofmill_server.store import DirectoryStore, Manifest
from proofmill_server.store.names import require_name
from proofmill_server.worker.call import Call

logger = logging.getLogger(__name__)

_DRAFT_STEP = 8 << 20
_KEY_LABEL = "the key"


Loaded = Vector | ProvingKey


@dataclass(frozen=True)
class InUse:
    id: str
    value: Loaded
    tables: Sequence[Table] | None
    """One for each vector of bases that the value has."""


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

    def create_bases(
        self, call: Call, group: Group, data: HostBytes, encoding: Encoding, check: Check, name: str, *, replace: bool
    ) -> Manifest:
        details = {"group": group.name, "encoding": encoding.value, "check": check.name.lower()}
        count = upload(group, data, encoding, "points", check).count
        digest, pieces = ArtifactHash("bases", *details.values()), _snapshots(data, call.job)
        return self._create(call, pieces, digest, lambda _: {"kind": "bases", "count": count, **details}, name, replace)

    def create_key(self, call: Call, pieces: Iterable[memoryview], name: str, *, replace: bool) -> Manifest:
        def describe(content: memoryview) -> dict[str, object]:
            key = Zkey.parse(content, _KEY_LABEL)
            sizes = {"count": key.domain_size, "signals": key.signals, "public_signals": key.public}
            return {"kind": "groth16_key", "group": key.curve, "encoding": "montgomery", "check": "subgroup", **sizes}

        return self._create(call, pieces, ArtifactHash.of_zkey(), describe, name, replace)

    @contextmanager
    def use(self, call: Call, reference: str) -> Iterator[InUse]:
        key = call.tenant, self.store(call.tenant).resolve(reference)
        value = self._resident(key, call.job)
        with value.allocation, self._tables.use(key) as built:
            yield InUse(key[1], value, built.tables if built else None)
            if built is None:
                self._request_tables(key, value)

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
        with self._alone((call.tenant, artifact_id), call.job):
            store.delete(artifact_id)
            self.evict(call, artifact_id)

    def evict(self, call: Call, artifact_id: str) -> None:
        self._engine.cache.discard(Tier.ARTIFACT, (call.tenant, artifact_id))
        self._tables.discard((call.tenant, artifact_id))

    def device_bytes(self, tenant: str, artifact_id: str) -> tuple[int, int]:
        """Of the artifact, and of its table."""
        key = tenant, artifact_id
        return self._engine.cache.nbytes(Tier.ARTIFACT, key), self._tables.nbytes(key)

    def close(self) -> None:
        self._tables.close()

    def _create(
        self,
        call: Call,
        pieces: Iterable[memoryview],
        digest: ArtifactHash,
        describe: Callable[[memoryview], dict[str, object]],
        name: str,
        replace: bool,
    ) -> Manifest:
        store = self.store(call.tenant)
        if name:
            require_name(name)
        with store.draft() as draft:
            for piece in pieces:
                digest.update(piece)
                draft.append(piece)
            if name and not replace:
                store.require_free(name, digest.id)
            content = draft.content()
            facts = {"id": digest.id, "size_bytes": content.nbytes, "create_time": datetime.now(UTC)}
            manifest = Manifest.model_validate(facts | describe(content))
            value = self._decode(manifest, content, Check[manifest.check.upper()], call.job)
            with value.allocation, self._alone(key := (call.tenant, manifest.id), call.job):
                store.commit(draft, manifest)
                self._engine.cache.put(Tier.ARTIFACT, key, value)
        self._request_tables(key, value)
        if name:
            store.name(manifest.id, name, replace=replace)
        return manifest

    def _request_tables(self, key: tuple[str, str], value: Loaded) -> None:
        self._tables.request(key, value.bases if isinstance(value, ProvingKey) else [value])

    def _resident(self, key: tuple[str, str], job: Job) -> Loaded:
        """The caller gets a hold on it."""
        if value := self._cached(key):
            return value
        with self._alone(key, job):
            if value := self._cached(key):
                return value
            store = self.store(key[0])
            manifest = store.manifest(key[1])
            # The hash shows that these are the points that passed the check.
            value = self._decode(manifest, store.content(manifest), Check.NONE, job)
            self._engine.cache.put(Tier.ARTIFACT, key, value)
            logger.info("loaded %s from the store", manifest.id)
            return value

    def _cached(self, key: tuple[str, str]) -> Loaded | None:
        with self._engine.cache.use(Tier.ARTIFACT, key) as cached:
            value: Loaded | None = cached
            if value is not None:
                value.allocation.retain()
            return value

    def _decode(self, manifest: Manifest, content: memoryview, check: Check, job: Job) -> Loaded:
        if manifest.kind == "groth16_key":
            return self._engine.run(LoadKey(read_key(content, _KEY_LABEL), check), job)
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


def _snapshots(data: HostBytes, job: Job) -> Iterator[memoryview]:
    """Copies of the bytes as they arrive: a client could change its shared memory between hashing and writing."""
    for start in range(0, data.array.nbytes, _DRAFT_STEP):
        stop = min(start + _DRAFT_STEP, data.array.nbytes)
        data.require(stop, job)
        yield data.array[start:stop].copy().data
