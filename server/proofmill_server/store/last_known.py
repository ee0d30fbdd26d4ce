"""A stale-if-error cache of the store's metadata, so that resident artifacts stay usable during an outage."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from proofmill import Error, NotFound, Unavailable
from proofmill_server.store.base import Store
from proofmill_server.store.manifest import Manifest
from proofmill_server.store.names import is_id

logger = logging.getLogger(__name__)

T = TypeVar("T")

_PROBE_SECONDS = 1


class LastKnown:
    """A view of a store that gives the last known answer while the store is unavailable.

    Once a look-up has found the store unavailable, no other waits for it. A thread watches for its return instead.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._manifests: dict[str, Manifest] = {}
        self._outage = threading.Lock()  # held for as long as one lasts

    def resolve(self, reference: str) -> str:
        if is_id(reference):
            return reference
        return self._ask(lambda: self._store.resolve(reference), lambda: self._store.index.last_known.named(reference))

    def manifest(self, artifact_id: str) -> Manifest:
        try:
            manifest = self._ask(lambda: self._store.manifest(artifact_id), lambda: self._manifests.get(artifact_id))
        except NotFound:
            self.forget(artifact_id)
            raise
        self.remember(manifest)
        return manifest

    def remembered_manifest(self, artifact_id: str) -> Manifest:
        """Returns a manifest without asking the store again. It never changes, but its artifact may be gone."""
        return self._manifests.get(artifact_id) or self.manifest(artifact_id)

    def names_of(self, artifact_id: str) -> list[str]:
        store = self._store
        return self._ask(lambda: store.names_of(artifact_id), lambda: store.index.last_known.names_of(artifact_id))

    def remember(self, manifest: Manifest) -> None:
        self._manifests[manifest.id] = manifest

    def forget(self, artifact_id: str) -> None:
        self._manifests.pop(artifact_id, None)

    def refresh(self) -> None:
        """Scans the store, and forgets the artifacts that are gone."""
        remembered = list(self._manifests)
        self._store.index.rebuild()
        for artifact_id in remembered:
            if not self._store.index.last_known.has(artifact_id):
                self.forget(artifact_id)

    def _ask(self, read: Callable[[], T], recall: Callable[[], T | None]) -> T:
        if not self._outage.locked():
            try:
                return read()
            except Unavailable as error:
                if self._outage.acquire(blocking=False):
                    logger.warning("using the last known names and manifests: %s", error)
                    threading.Thread(target=self._await_return, name="store-probe", daemon=True).start()
        if (known := recall()) is None:
            message = "the artifact store does not answer, and this worker has not used that artifact; try again"
            raise Unavailable(message, "STORE_UNAVAILABLE", retry_after=_PROBE_SECONDS)
        return known

    def _await_return(self) -> None:
        try:
            while not self._answers():
                time.sleep(_PROBE_SECONDS)
            logger.info("the artifact store answers again")
        finally:
            self._outage.release()

    def _answers(self) -> bool:
        """Returns whether the store is reachable. An error such as a refusal counts, since calls should see it."""
        with suppress(Error):
            try:
                self._store.read_journal()
            except Unavailable:
                return False
        return True
