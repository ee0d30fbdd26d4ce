"""Checking and storing a new artifact, in the same way for every kind and every upload RPC."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from proofmill import ResourceExhausted
from proofmill_kernels.runtime import CallBudget, HostBytes
from proofmill_server.core.residency import ArtifactKey, shard_length
from proofmill_server.resources.artifacts import Artifacts
from proofmill_server.resources.intake import Intake
from proofmill_server.resources.kinds import ArtifactKind, OnHost, Upload
from proofmill_server.resources.resident import DeviceCopy
from proofmill_server.rpc.call import Call
from proofmill_server.store import Manifest, Store
from proofmill_server.store.manifest import Params
from proofmill_server.store.names import require_name

_PIECE_BYTES = 8 << 20
# So many pieces may wait in memory to be hashed and written.
_BACKLOG = 4

Content = HostBytes | Iterable[memoryview]
"""An artifact's bytes: an operand, or the pieces of a stream."""


class Naming(NamedTuple):
    """The name, if any, that an upload gets, and whether it may take it from another artifact."""

    name: str
    replace: bool


def store_artifact(
    artifacts: Artifacts, kind: ArtifactKind[Any], params: Params, content: Content, naming: Naming, call: Call
) -> Manifest:
    """Hashes, checks and stores an artifact. It stays on the device, since it is about to be used."""
    kind.require_valid(params)
    store = artifacts.stores[call.tenant]
    if naming.name:
        require_name(naming.name)
    if isinstance(content, HostBytes):
        upload = Upload(params, _pieces(content, call.budget), content.array.nbytes, artifacts.engine, call.budget)
        in_place = content.array.data if kind.is_checked_in_place and not content.may_change else None
    else:
        upload, in_place = Upload(params, content, None, artifacts.engine, call.budget), None

    with store.draft() as draft, Intake(kind.id_hash(params), draft) as intake:

        def identify() -> ArtifactKey:
            _require_room(store, call, artifact_id := intake.finish(), intake.size)
            if naming.name and not naming.replace:
                store.require_free(naming.name, artifact_id)
            call.artifact_ids.add(artifact_id)
            return ArtifactKey(call.tenant, artifact_id)

        for piece in kind.receive(upload):
            _require_allowance(call, intake.size + piece.nbytes)
            if in_place is None:
                # A stream's next piece takes this one's place, and a client may change its shared memory.
                intake.add(memoryview(piece.tobytes()))
                intake.catch_up(_BACKLOG)
            else:
                intake.add(piece)
        # Bytes that are checked where they arrived have no id yet: they are hashed and written meanwhile.
        key, stored = (identify(), draft.content()) if in_place is None else (ArtifactKey(call.tenant, ""), in_place)
        facts = {"size_bytes": intake.size, "create_time": datetime.now(UTC), **kind.inspect(stored, params)}
        if copy := _checked(artifacts, Manifest.of(kind.name, params, id=key.id, **facts), stored, key, call.budget):
            call.holds.enter_context(copy.allocation)
            if isinstance(copy.value, OnHost):
                facts |= copy.value.facts
        key = key if key.id else identify()
        manifest = Manifest.of(kind.name, params, id=key.id, **facts)
        # A tenant with a limit stores one artifact at a time, or several could each find the same room.
        guarded = key if call.caller.max_stored_bytes is None else ArtifactKey(call.tenant, "")
        with artifacts.residents.locked(guarded, call.budget):
            _require_room(store, call, key.id, intake.size)
            store.commit(draft, manifest)
            if copy and not artifacts.residents.is_pinned(key):
                artifacts.residents.add(key, copy)
    if naming.name:
        store.name(manifest.id, naming.name, replace=naming.replace)
    return manifest


def _checked(
    artifacts: Artifacts, manifest: Manifest, content: memoryview, key: ArtifactKey, budget: CallBudget
) -> DeviceCopy[Any] | None:
    """Loads the artifact from its manifest, as every later load will, so that nothing is stored that would not load.

    One that is too large for the device passes through it in shards, and leaves nothing there.
    """
    if not artifacts.needs_shards(manifest):
        return artifacts.decode(manifest, content, key, budget, is_new=True)
    element_bytes = artifacts.kinds[manifest.kind].device_bytes(manifest) // manifest.count
    step = shard_length(element_bytes, artifacts.engine.memory.limit)
    for start in range(0, manifest.count, step):
        shard = key._replace(offset=start, length=min(step, manifest.count - start))
        artifacts.decode(manifest, content, shard, budget, is_new=True).allocation.release()
    return None


def _require_room(store: Store, call: Call, artifact_id: str, nbytes: int) -> None:
    if call.caller.max_stored_bytes is not None:
        _require_allowance(call, store.stored_bytes(leaving_out=artifact_id) + nbytes)


def _require_allowance(call: Call, nbytes: int) -> None:
    if (limit := call.caller.max_stored_bytes) is not None and nbytes > limit:
        message = f"this would bring the tenant {call.tenant} past its {limit:,} stored bytes; delete artifacts"
        raise ResourceExhausted(message, "TENANT_STORE_FULL")


def _pieces(data: HostBytes, budget: CallBudget) -> Iterator[memoryview]:
    """Yields the bytes as they arrive."""
    for start in range(0, data.array.nbytes, _PIECE_BYTES):
        stop = min(start + _PIECE_BYTES, data.array.nbytes)
        data.require(stop, budget)
        yield data.array[start:stop].data
