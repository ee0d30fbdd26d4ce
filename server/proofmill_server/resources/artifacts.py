"""Loading stored artifacts onto a worker's device, and describing them."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from proofmill import Error, NotFound
from proofmill.v1 import data_pb2
from proofmill.wire.names import CHECKS, ENCODINGS, KINDS
from proofmill_kernels.runtime import CallBudget, Engine
from proofmill_server.core.caller import DEFAULT_TENANT, Caller
from proofmill_server.core.residency import ArtifactKey, is_oversized
from proofmill_server.resources.kinds import Kinds, Loading
from proofmill_server.resources.resident import DeviceCopy, InUse, Residents
from proofmill_server.rpc.call import Call
from proofmill_server.store import Manifest, Stores
from proofmill_server.witness.pool import WitnessPool

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 60
_FIRST_RELOAD_PAUSE_SECONDS = 0.1


class Artifacts:
    """A worker's view of the artifacts. The store holds them, and the device caches those in use, with their tables."""

    def __init__(
        self,
        engine: Engine,
        host_engine: Engine,
        witnesses: WitnessPool,
        kinds: Kinds,
        stores: Stores,
        table_share: float,
    ) -> None:
        self.kinds = kinds
        self.stores = stores
        self.residents = Residents(engine, table_share)
        self.engine = engine
        self._host_engine = host_engine
        self._witnesses = witnesses
        self._closed = threading.Event()
        self._reloads: dict[threading.Thread, CallBudget] = {}

    def start(self, pins: Sequence[str]) -> None:
        """Loads and pins artifacts. Each is an id or a name, after "TENANT/" unless it is the default tenant's."""
        if not self.stores.is_nowhere:  # then only calls that need a store fail
            store = self.stores[DEFAULT_TENANT]
            with suppress(Error):  # the first call that needs the index tries again, and reports the cause
                store.index.rebuild()
        for pin in pins:
            tenant, _, reference = pin.rpartition("/")
            call = Call(caller=Caller(tenant or DEFAULT_TENANT))
            try:
                self.residents.pin(ArtifactKey(call.tenant, self.load(call, reference).id))
            except NotFound as error:
                message = f"cannot pin {pin[:140]!r} (PROOFMILL_PIN, where another tenant's is TENANT/NAME): {error}"
                raise NotFound(message, error.reason) from None
        threading.Thread(target=self._sweep, name="sweep", daemon=True).start()

    def use(self, call: Call, reference: str, offset: int = 0, length: int | None = None) -> InUse[Any]:
        """Holds a whole artifact on the device, or only the given range of one that is too large for it."""
        store = self.stores.last_known(tenant := call.tenant)
        artifact_key = ArtifactKey(tenant, store.resolve(reference))
        call.artifact_ids.add(artifact_key.id)
        if (offset or length is not None) and artifact_key not in self.residents:
            part = artifact_key._replace(offset=offset, length=length)
            if part in self.residents or self.needs_shards(store.manifest(part.id)):
                artifact_key = part
        return self.residents.use(artifact_key, lambda: self._load(artifact_key, call.budget), call.budget)

    def manifest(self, call: Call, reference: str) -> Manifest:
        store = self.stores.last_known(call.tenant)
        return store.manifest(store.resolve(reference))

    def load(self, call: Call, reference: str) -> Manifest:
        with self.use(call, reference) as loaded:
            pass
        self.residents.await_tables(loaded.key, call.budget)
        return self.stores.last_known(call.tenant).manifest(loaded.key.id)

    def needs_shards(self, manifest: Manifest) -> bool:
        kind = self.kinds[manifest.kind]
        return kind.is_shardable and is_oversized(kind.device_bytes(manifest), self.engine.memory.limit)

    def decode(
        self, manifest: Manifest, content: memoryview, key: ArtifactKey, budget: CallBudget, *, is_new: bool
    ) -> DeviceCopy[Any]:
        """Puts an artifact, or the shard that `key` names, on the device. The caller releases the allocation."""
        kind, runners = self.kinds[manifest.kind], (self.engine, self._host_engine, self._witnesses)
        loading = Loading(manifest, manifest.params_of(kind), content, is_new, *runners, budget, key.offset, key.length)
        return DeviceCopy(kind, kind.load(loading))

    def describe(self, manifest: Manifest, tenant: str, names: Sequence[str] | None = None) -> data_pb2.Artifact:
        """Returns an artifact's message. Its names are looked up, unless the caller has them."""
        if names is None:
            last_known = self.stores.last_known(tenant)
            last_known.remember(manifest)  # an upload's has never been read from the store
            names = last_known.names_of(manifest.id)
        device_bytes, table_bytes = self.residents.device_bytes(ArtifactKey(tenant, manifest.id))
        return data_pb2.Artifact(
            id=manifest.id,
            names=names,
            kind=KINDS.number(manifest.kind if manifest.format_version == 1 else "other"),
            kind_name=manifest.kind,
            group=manifest.group,
            encoding=ENCODINGS.number(manifest.encoding),
            check=CHECKS.number(manifest.check),
            count=manifest.count,
            size_bytes=manifest.size_bytes,
            create_time=manifest.create_time,
            device_bytes=device_bytes,
            table_bytes=table_bytes,
            signal_count=manifest.signal_count,
            public_signal_count=manifest.public_signal_count,
        )

    def delete(self, call: Call, reference: str) -> None:
        store = self.stores[call.tenant]
        artifact_id = store.resolve(reference)
        with self.residents.locked(ArtifactKey(call.tenant, artifact_id), call.budget):
            store.delete(artifact_id)
            self.evict(call.tenant, artifact_id)

    def evict(self, tenant: str, artifact_id: str) -> None:
        for artifact_key in self.residents.all():
            if (artifact_key.tenant, artifact_key.id) == (tenant, artifact_id):
                self.residents.evict(artifact_key)
        self.residents.evict(ArtifactKey(tenant, artifact_id))  # whose tables may have outlasted it
        self.stores.forget(tenant, artifact_id)

    def distrust(self, artifact_key: ArtifactKey) -> None:
        """Drops the device's copy of an artifact. A pinned one is loaded and pinned again, in the background."""
        self.residents.drop(artifact_key)
        if self.residents.is_pinned(artifact_key):
            budget = CallBudget(owner=artifact_key.tenant)
            thread = threading.Thread(target=self._reload, args=[artifact_key, budget], name="reload", daemon=True)
            self._reloads[thread] = budget
            thread.start()

    def close(self) -> None:
        self._closed.set()
        for thread, budget in list(self._reloads.items()):
            budget.token.cancel()
            thread.join()
        self.residents.close()

    def _reload(self, artifact_key: ArtifactKey, budget: CallBudget) -> None:
        """Pins a new copy, and keeps trying while calls hold the old one's memory or the store is unavailable."""
        pause = _FIRST_RELOAD_PAUSE_SECONDS
        while not self._closed.wait(pause) and self.residents.is_pinned(artifact_key):
            try:
                self._pin_again(artifact_key, budget)
                break
            except NotFound:
                self.evict(artifact_key.tenant, artifact_key.id)
            except Exception as error:
                logger.warning("could not load the pinned %s again yet: %s", artifact_key.id, error)
                pause = min(2 * pause, _SWEEP_SECONDS)
        del self._reloads[threading.current_thread()]

    def _pin_again(self, artifact_key: ArtifactKey, budget: CallBudget) -> None:
        use = partial(self.residents.use, artifact_key, lambda: self._load(artifact_key, budget), budget)
        with use():  # whose end asks for the tables
            pass
        with use():
            self.residents.await_tables(artifact_key, budget)
            with self.residents.locked(artifact_key, budget):
                if self.residents.is_pinned(artifact_key):
                    self.residents.pin(artifact_key)

    def _load(self, artifact_key: ArtifactKey, budget: CallBudget) -> DeviceCopy[Any]:
        manifest = self.stores.last_known(artifact_key.tenant).manifest(artifact_key.id)
        content = self.stores[artifact_key.tenant].content(manifest)
        value = self.decode(manifest, content, artifact_key, budget, is_new=False)
        logger.info("loaded %s from the store", manifest.id)
        return value

    def _sweep(self) -> None:
        """Evicts the artifacts that another worker deleted while no scheduler could tell this one."""
        while not self._closed.wait(_SWEEP_SECONDS):
            self.stores.refresh()
            for tenant, artifact_id in {artifact_key[:2] for artifact_key in self.residents.everywhere()}:
                with suppress(Error):
                    try:
                        self.stores[tenant].manifest(artifact_id)
                    except NotFound:
                        self.evict(tenant, artifact_id)
