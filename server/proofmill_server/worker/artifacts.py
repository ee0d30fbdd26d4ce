"""Artifacts between the store and the device."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime

import numpy as np

from proofmill import Error, NotFound, ResourceExhausted
from proofmill.formats.zkey import Zkey
from proofmill.wire.names import ArtifactHash
from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding, encoded_size
from proofmill_kernels.ops.groth16 import LoadKey
from proofmill_kernels.ops.transfer import UploadPoints, upload
from proofmill_kernels.ops.vectors import Keep, Vector, range_length
from proofmill_kernels.params import Group, group_named
from proofmill_kernels.runtime import Engine, HostBytes, Job
from proofmill_server.formats.kzg_setup import read_setup
from proofmill_server.formats.zkey import read_key
from proofmill_server.residency import Residence, is_oversized, shard_length
from proofmill_server.rpc.call import DEFAULT_TENANT, Call, Caller
from proofmill_server.store import Manifest, Store, Stores
from proofmill_server.store.names import require_name
from proofmill_server.worker.resident import InUse, Loaded, Residents

logger = logging.getLogger(__name__)

_DRAFT_STEP = 8 << 20
_KEY_LABEL = "the key"
_SWEEP_SECONDS = 60


class Artifacts:
    """The store is the truth. The device caches what is used, and tables for it."""

    def __init__(self, engine: Engine, host_engine: Engine, stores: Stores, table_share: float) -> None:
        self.stores = stores
        self.residents = Residents(engine, table_share)
        self._engine = engine
        self._host_engine = host_engine
        self._closed = threading.Event()

    def start(self, pins: Sequence[str]) -> None:
        """Each pin is an id or a name, after "TENANT/" unless it is the default tenant's."""
        self.stores[DEFAULT_TENANT]
        for pin in pins:
            tenant, _, reference = pin.rpartition("/")
            call = Call(caller=Caller(tenant or DEFAULT_TENANT))
            try:
                self.residents.pin(Residence(call.tenant, self.load(call, reference).id))
            except NotFound as error:
                raise NotFound(f"cannot pin {pin[:140]!r} (PROOFMILL_PIN): {error}", error.reason) from None
        threading.Thread(target=self._sweep, name="sweep", daemon=True).start()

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
            sizes = {"count": key.domain_size, "signal_count": key.signals, "public_signal_count": key.public}
            return {"kind": "groth16_key", "group": key.curve, "encoding": "montgomery", "check": "subgroup", **sizes}

        return self._create(call, pieces, ArtifactHash.of_zkey(), describe, name, replace)

    def create_setup(self, call: Call, data: HostBytes, layout: str, name: str, *, replace: bool) -> Manifest:
        def describe(content: memoryview) -> dict[str, object]:
            setup = read_setup(content, layout)
            count = (
                1 << setup.domain.bits
                if setup.domain
                else setup.g1.nbytes // encoded_size(setup.curve.g1, setup.encoding)
            )
            details = {"group": setup.curve.name, "encoding": setup.encoding.value, "check": "subgroup"}
            return {"kind": "kzg_setup", "layout": layout, "count": count, **details}

        return self._create(
            call, _snapshots(data, call.job), ArtifactHash("kzg_setup", layout), describe, name, replace
        )

    def use(
        self, call: Call, reference: str, offset: int = 0, length: int | None = None
    ) -> AbstractContextManager[InUse]:
        """The whole artifact, or only the given points of bases that are too large for the device."""
        store = self.stores[call.tenant]
        residence = whole = Residence(call.tenant, store.resolve(reference))
        part = Residence(call.tenant, whole.id, offset, length)
        is_open = part.is_part and whole not in self.residents
        if is_open and (part in self.residents or self._is_oversized(store.manifest(whole.id))):
            residence = part
        return self.residents.use(residence, lambda: self._load(residence, call.job), call.job)

    def load(self, call: Call, reference: str) -> Manifest:
        with self.use(call, reference) as loaded:
            pass
        self.residents.await_tables(loaded.residence, call.job)
        return self.stores[call.tenant].manifest(loaded.residence.id)

    def delete(self, call: Call, reference: str) -> None:
        store = self.stores[call.tenant]
        artifact_id = store.resolve(reference)
        with self.residents.alone(Residence(call.tenant, artifact_id), call.job):
            store.delete(artifact_id)
            self.evict(call.tenant, artifact_id)

    def evict(self, tenant: str, artifact_id: str) -> None:
        for residence in self.residents.all():
            if (residence.tenant, residence.id) == (tenant, artifact_id):
                self.residents.evict(residence)
        self.residents.evict(Residence(tenant, artifact_id))  # whose tables may have outlasted it

    def close(self) -> None:
        self._closed.set()
        self.residents.close()

    def _create(
        self,
        call: Call,
        pieces: Iterable[memoryview],
        digest: ArtifactHash,
        describe: Callable[[memoryview], dict[str, object]],
        name: str,
        replace: bool,
    ) -> Manifest:
        store, size = self.stores[call.tenant], 0
        if name:
            require_name(name)
        with store.draft() as draft:
            for piece in pieces:
                _require_allowance(call, (size := size + piece.nbytes))
                digest.update(piece)
                draft.append(piece)
            _require_room(store, call, digest.id, size)
            if name and not replace:
                store.require_free(name, digest.id)
            content = draft.content()
            facts = {"id": digest.id, "size_bytes": content.nbytes, "create_time": datetime.now(UTC)}
            manifest, residence = Manifest.model_validate(facts | describe(content)), Residence(call.tenant, digest.id)
            value = self._checked(manifest, content, call.job)
            if value is not None:
                call.holds.enter_context(value.allocation)
            if isinstance(value, kzg.Setup):
                kzg.require_consistent(self._engine, self._host_engine, value, call.job)
            # A tenant with a limit stores one artifact at a time, or several could each find the same room.
            guarded = residence if call.caller.max_stored_bytes is None else Residence(call.tenant, "")
            with self.residents.alone(guarded, call.job):
                _require_room(store, call, digest.id, size)
                store.commit(draft, manifest)
                if value is not None and not self.residents.is_pinned(residence):
                    self.residents.add(residence, value)
        if name:
            store.name(manifest.id, name, replace=replace)
        return manifest

    def _checked(self, manifest: Manifest, content: memoryview, job: Job) -> Loaded | None:
        """Bases that are too large for the device pass through it in pieces, and leave nothing."""
        check = Check[manifest.check.upper()]
        if not self._is_oversized(manifest):
            return self._decode(manifest, content, check, job)
        step = shard_length(group_named(manifest.group).nbytes, self._engine.memory.limit)
        for start in range(0, manifest.count, step):
            self._points(manifest, content, check, job, start, min(step, manifest.count - start)).allocation.release()
        return None

    def _load(self, residence: Residence, job: Job) -> Loaded:
        store = self.stores[residence.tenant]
        manifest = store.manifest(residence.id)
        # The hash shows that these are the points that passed the check.
        value = self._decode(manifest, store.content(manifest), Check.NONE, job, residence.offset, residence.length)
        logger.info("loaded %s from the store", manifest.id)
        return value

    def _decode(
        self,
        manifest: Manifest,
        content: memoryview,
        check: Check,
        job: Job,
        offset: int = 0,
        length: int | None = None,
    ) -> Loaded:
        if manifest.kind == "kzg_setup":
            return kzg.load_setup(self._engine, read_setup(content, manifest.layout or ""), check, job)
        if manifest.kind == "groth16_key":
            return self._engine.run(LoadKey(read_key(content, _KEY_LABEL), check), job)
        return self._points(
            manifest, content, check, job, offset, range_length(manifest.count, offset, length, "bases")
        )

    def _points(
        self, manifest: Manifest, content: memoryview, check: Check, job: Job, start: int, count: int
    ) -> Vector:
        group, encoding = group_named(manifest.group), Encoding(manifest.encoding)
        size = encoded_size(group, encoding)
        data = HostBytes(np.frombuffer(content, np.uint8)[start * size : (start + count) * size])
        return self._engine.run(Keep(UploadPoints(group, data, encoding, "points", check, first_index=start)), job)

    def _is_oversized(self, manifest: Manifest) -> bool:
        limit = self._engine.memory.limit
        return manifest.kind == "bases" and is_oversized(manifest.count * group_named(manifest.group).nbytes, limit)

    def _sweep(self) -> None:
        """Another worker may have deleted an artifact while no scheduler could tell this one."""
        while not self._closed.wait(_SWEEP_SECONDS):
            for tenant, artifact_id in {residence[:2] for residence in self.residents.all()}:
                with suppress(Error):
                    try:
                        self.stores[tenant].manifest(artifact_id)
                    except NotFound:
                        self.evict(tenant, artifact_id)


def _require_room(store: Store, call: Call, artifact_id: str, nbytes: int) -> None:
    if call.caller.max_stored_bytes is not None:
        _require_allowance(call, store.stored_bytes(leaving_out=artifact_id) + nbytes)


def _require_allowance(call: Call, nbytes: int) -> None:
    if (limit := call.caller.max_stored_bytes) is not None and nbytes > limit:
        message = f"this would bring the tenant {call.tenant} past its {limit:,} stored bytes; delete artifacts"
        raise ResourceExhausted(message, "TENANT_STORE_FULL")


def _snapshots(data: HostBytes, job: Job) -> Iterator[memoryview]:
    """Copies of the bytes as they arrive: a client could change its shared memory between hashing and writing."""
    for start in range(0, data.array.nbytes, _DRAFT_STEP):
        stop = min(start + _DRAFT_STEP, data.array.nbytes)
        data.require(stop, job)
        yield data.array[start:stop].copy().data
