"""The store's backend for S3, whose keys are the directory backend's paths.

An artifact exists once its manifest does, which is written last and deleted first.
A name is taken by a conditional write. There is no lock, so a change that conflicts with another is retried.
"""

import hashlib
import logging
import random
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import islice
from typing import TypeVar

from proofmill import Error
from proofmill_server.store.base import Store, absent, folder_of, id_in, id_of
from proofmill_server.store.bucket import MOST_ROUNDS, Bucket, contested
from proofmill_server.store.files import Draft
from proofmill_server.store.journal import Journal
from proofmill_server.store.local_copies import LocalCopies
from proofmill_server.store.manifest import Manifest, StoredKinds, damaged
from proofmill_server.store.names import is_id, is_name, require_name
from proofmill_server.store.records import S3Records

logger = logging.getLogger(__name__)

T = TypeVar("T")

_MANIFEST, _DATA = "manifest.json", "data"
_REQUESTS_AT_ONCE = 16
# All of a tenant's writers contend for the journal, and one wins each round.
_JOURNAL_ROUNDS = 16
_JOURNAL_PAUSE_SECONDS = 0.02


class S3Store(Store):
    """A tenant's store in an S3 bucket, with a disk cache of the artifacts' bytes."""

    def __init__(self, bucket: Bucket, copies: LocalCopies, tenant: str, kinds: StoredKinds) -> None:
        super().__init__()
        require_name(tenant)
        self.records = S3Records(bucket, tenant)
        self._kinds = kinds
        self._bucket = bucket
        self._copies = copies
        self._tenant = tenant
        self._journal_key = f"{tenant}/journal"
        self._recording = threading.Lock()
        self._scanned: dict[tuple[str, str], str | None] = {}
        """The id under each name, by its name and ETag."""
        self.ids(limit=1)  # so that a wrong bucket is known at once

    def draft(self) -> AbstractContextManager[Draft]:
        return self._copies.draft()

    def commit(self, draft: Draft, manifest: Manifest) -> None:
        is_described = self._has_sound_manifest(manifest.id)
        for _ in range(MOST_ROUNDS):
            self._bucket.upload(self._key(manifest.id, _DATA), draft.path)
            if not is_described:
                self._bucket.put(self._key(manifest.id, _MANIFEST), manifest.to_bytes())
            if (files := self._files(manifest.id)) == {_MANIFEST, _DATA}:
                self._record(manifest.id)
                self._copies.adopt(self._tenant, manifest.id, draft)
                return
            is_described = _MANIFEST in files
        raise contested(f"artifact {manifest.id}")

    def manifest(self, artifact_id: str) -> Manifest:
        if (found := self._bucket.get(self._key(artifact_id, _MANIFEST))) is None:
            self._copies.discard(self._tenant, artifact_id)
            raise absent(artifact_id)
        return Manifest.parse(found.content, artifact_id, self._kinds)

    def content(self, manifest: Manifest) -> memoryview:
        if (content := self._copies.get(self._tenant, manifest, self._kinds)) is not None:
            return content
        with self._copies.draft(manifest.size_bytes) as draft:
            if not self._bucket.download(self._key(manifest.id, _DATA), draft.path):
                if self.manifest(manifest.id) != manifest:  # it was deleted, and has been uploaded again
                    raise absent(manifest.id)
                raise damaged(manifest.id, "its data is missing")
            manifest.verify(content := draft.content(), self._kinds)
            self._copies.adopt(self._tenant, manifest.id, draft)
        return content

    def ids(self, after: str = "", limit: int | None = None) -> list[str]:
        start = after and f"{folder_of(after)}/{_MANIFEST}"
        page = {} if limit is None else {"page_size": 2 * limit}  # an artifact has two objects
        paths = (e.key.partition("/") for e in self._bucket.list_folder(f"{self._tenant}/artifacts", start, **page))
        return list(islice(filter(is_id, (id_of(folder) for folder, _, file in paths if file == _MANIFEST)), limit))

    def name(self, artifact_id: str, name: str, *, replace: bool) -> None:
        require_name(name)
        for _ in range(MOST_ROUNDS):
            self.manifest(artifact_id)
            conditions = {}
            if not replace:
                present = self._bucket.get(self._name_key(name))
                self.require_free(name, artifact_id)
                conditions = {"IfMatch": present.etag} if present else {"IfNoneMatch": "*"}
            if self._bucket.put(self._name_key(name), _name_file(artifact_id), **conditions):
                self._record(name)
                return
        raise contested(f"the name {name}")

    def delete(self, artifact_id: str) -> None:
        if not self._files(artifact_id):
            raise absent(artifact_id)
        for _ in range(MOST_ROUNDS):
            _for_each(self._bucket.delete, [*map(self._name_key, self._names_to_delete(artifact_id))])
            for file in (_MANIFEST, _DATA):
                self._bucket.delete(self._key(artifact_id, file))
            if not self._files(artifact_id):
                self._record(artifact_id)
                self._copies.discard(self._tenant, artifact_id)
                return
        raise contested(f"artifact {artifact_id}")

    def read_journal(self) -> Journal:
        found = self._bucket.get(self._journal_key)
        return Journal(found.content if found else b"")

    def read_names(self, names: Collection[str]) -> Mapping[str, str | None]:
        objects = _for_each(lambda name: self._bucket.get(self._name_key(name)), names)
        return {name: id_in(found.content) if found else None for name, found in objects.items()}

    def read_sizes(self, ids: Collection[str]) -> Mapping[str, int | None]:
        folders = _for_each(lambda artifact_id: self._bucket.files(self._folder(artifact_id)), ids)
        return {key: files.get(_DATA, 0) if _MANIFEST in files else None for key, files in folders.items()}

    def scan(self) -> tuple[Mapping[str, str], Mapping[str, int]]:
        """Returns every name and size.

        It takes two listings, and a request for each name whose ETag does not tell what it holds.
        """
        files = {entry.key: entry.size for entry in self._bucket.list_folder(f"{self._tenant}/artifacts")}
        folders = (folder for folder, _, file in (key.partition("/") for key in files) if file == _MANIFEST)
        sizes = {id_of(folder): files.get(f"{folder}/{_DATA}", 0) for folder in folders if is_id(id_of(folder))}

        ids_by_etag = {_plain_etag(_name_file(artifact_id)): artifact_id for artifact_id in sizes}
        versions = [(e.key, e.etag) for e in self._bucket.list_folder(f"{self._tenant}/names") if is_name(e.key)]
        scanned = {version: self._scanned.get(version) or ids_by_etag.get(version[1]) for version in versions}
        unknown = [name for (name, _), artifact_id in scanned.items() if artifact_id is None]
        names = {name: artifact_id for (name, _), artifact_id in scanned.items() if artifact_id}
        for name, found in _for_each(lambda name: self._bucket.get(self._name_key(name)), unknown).items():
            if found and (artifact_id := id_in(found.content)):
                names[name] = scanned[name, found.etag] = artifact_id
        self._scanned = scanned
        return names, sizes

    def _record(self, key: str) -> None:
        """Records a change to this name or id. The change has been made, so a failure here does not fail the call."""
        try:
            self.index.reread([key])
            with self._recording:
                self._extend_journal(key)
        except Error as error:
            logger.warning("other workers will not list the change to %s until their next scan: %s", key, error)

    def _extend_journal(self, key: str) -> None:
        for lost in range(_JOURNAL_ROUNDS):
            time.sleep(random.uniform(0, lost * _JOURNAL_PAUSE_SECONDS))
            found = self._bucket.get(self._journal_key)
            conditions = {"IfMatch": found.etag} if found else {"IfNoneMatch": "*"}
            if self._bucket.put(
                self._journal_key, Journal(found.content if found else b"").extended(key), **conditions
            ):
                return
        raise contested("the journal")

    def _files(self, artifact_id: str) -> set[str]:
        return self._bucket.files(self._folder(artifact_id)).keys() & {_MANIFEST, _DATA}

    def _folder(self, artifact_id: str) -> str:
        return f"{self._tenant}/artifacts/{folder_of(artifact_id)}"

    def _key(self, artifact_id: str, file: str) -> str:
        return f"{self._folder(artifact_id)}/{file}"

    def _name_key(self, name: str) -> str:
        return f"{self._tenant}/names/{name}"


def _for_each(request: Callable[[str], T], keys: Collection[str]) -> dict[str, T]:
    """Makes a request for each key, several at a time."""
    if len(keys) <= 1:
        return {key: request(key) for key in keys}
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE, thread_name_prefix="s3") as threads:
        return dict(zip(keys, threads.map(request, keys), strict=True))


def _name_file(artifact_id: str) -> bytes:
    return f"{artifact_id}\n".encode()


def _plain_etag(content: bytes) -> str:
    """Returns the ETag that S3 gives a small object, unless it encrypts it with KMS or a customer's key."""
    return f'"{hashlib.md5(content, usedforsecurity=False).hexdigest()}"'
