"""Each tenant's store, in the place that the settings name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from proofmill_server.store.base import Store
from proofmill_server.store.directory import DirectoryStore

S3_SCHEME = "s3://"


class Stores:
    def __init__(self, location: str, cache: Path, cache_limit: int) -> None:
        """`location` is a directory, or s3://BUCKET/PREFIX. Only S3 needs the cache."""
        self._open: Callable[[str], Store] = partial(DirectoryStore, Path(location))
        if location.startswith(S3_SCHEME):
            from proofmill_server.store import local_copies, s3  # boto3 takes a while to import

            bucket = s3.Bucket(location.removeprefix(S3_SCHEME))
            self._open = partial(s3.S3Store, bucket, local_copies.LocalCopies(cache, cache_limit))
        self._opened: dict[str, Store] = {}

    def __getitem__(self, tenant: str) -> Store:
        if tenant not in self._opened:
            self._opened[tenant] = self._open(tenant)
        return self._opened[tenant]
