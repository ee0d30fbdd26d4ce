"""A thin S3 client for the store, which translates boto3's failures into the service's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import boto3
from boto3.exceptions import Boto3Error, RetriesExceededError, S3UploadFailedError
from boto3.s3.transfer import TransferConfig
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError

from proofmill import Error, Internal, Unavailable

MOST_ROUNDS = 4
"""How many times a change is tried while concurrent changes conflict with it."""

_CLIENT = Config(connect_timeout=3, read_timeout=20, retries={"mode": "standard"}, max_pool_connections=64)
# Small reads time out sooner, since calls that could go on without the store wait for one to detect an outage.
_SMALL_READS = _CLIENT.merge(Config(read_timeout=5))
_PARTS = TransferConfig(multipart_threshold=16 << 20, multipart_chunksize=16 << 20)
_LARGEST_PAGE = 1000
_RETRY_SECONDS = 1
_MISSING = ("NoSuchKey", "404")
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict")

_FAILURES = (exceptions.ClientError, exceptions.BotoCoreError, Boto3Error, ResponseParserError)
_TRANSIENT_FAILURES = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    ResponseParserError,
    RetriesExceededError,
)
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_TRANSIENT_CODES = (
    "BadDigest",
    "IncompleteBody",
    "OperationAborted",
    "PriorRequestNotComplete",
    "RequestLimitExceeded",
    "RequestTimeout",
    "SlowDown",
    "Throttling",
    "ThrottlingException",
)


class Entry(NamedTuple):
    """An object in a listing, by its key below the folder."""

    key: str
    size: int
    etag: str
    written_at: float


class Object(NamedTuple):
    """An object's content, with the ETag for a conditional write."""

    content: bytes
    etag: str


class Bucket:
    """The objects under one prefix. Credentials, region and endpoint come from boto3's usual places."""

    def __init__(self, location: str) -> None:
        self._name, _, prefix = location.partition("/")
        self._prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        with self._reporting():
            session = boto3.Session()
            self._client, self._reader = (session.client("s3", config=config) for config in (_CLIENT, _SMALL_READS))

    def list_folder(self, folder: str, after: str = "", page_size: int = _LARGEST_PAGE) -> Iterator[Entry]:
        """Yields the objects below the folder whose keys follow `after`, in order, and asks for each page when due."""
        start = f"{self._prefix}{folder}/"
        where: dict[str, Any] = {"Bucket": self._name, "Prefix": start}
        if after:
            where["StartAfter"] = start + after
        with self._reporting():
            paginator = self._client.get_paginator("list_objects_v2")
            for page in paginator.paginate(**where, PaginationConfig={"PageSize": min(page_size, _LARGEST_PAGE)}):
                for each in page.get("Contents", ()):
                    yield Entry(each["Key"][len(start) :], each["Size"], each["ETag"], each["LastModified"].timestamp())

    def files(self, folder: str) -> dict[str, int]:
        """Returns the sizes of the objects in a small folder."""
        return {entry.key: entry.size for entry in self.list_folder(folder)}

    def get(self, key: str) -> Object | None:
        with self._reporting(*_MISSING):
            response = self._reader.get_object(**self._at(key))
            return Object(response["Body"].read(), response["ETag"])
        return None

    def put(self, key: str, content: bytes, **conditions: Any) -> bool:
        """Writes an object, and returns whether the preconditions held."""
        with self._reporting(*_CONFLICTS, *_MISSING):
            self._client.put_object(**self._at(key), Body=content, **conditions)
            return True
        return False

    def read_or_create(self, key: str, content: bytes) -> bytes:
        """Returns what the object holds, after creating it if need be. Of several that create it at once, one wins."""
        for _ in range(MOST_ROUNDS):
            if found := self.get(key):
                return found.content
            if self.put(key, content, IfNoneMatch="*"):
                return content
        raise contested(key)

    def upload(self, key: str, file: Path) -> None:
        with self._reporting():
            self._client.upload_file(Filename=str(file), **self._at(key), Config=_PARTS)

    def download(self, key: str, file: Path) -> bool:
        with self._reporting(*_MISSING):
            try:
                self._client.download_file(**self._at(key), Filename=str(file), Config=_PARTS)
            except Exception as error:
                # An object that is replaced between two parts gives an error whose class older versions of boto3 lack.
                cause = error.__context__
                if isinstance(cause, exceptions.ClientError) and cause.response["Error"]["Code"] in _CONFLICTS:
                    raise contested("the artifact's data") from error
                raise
            return True
        return False

    def delete(self, key: str) -> None:
        with self._reporting():
            self._client.delete_object(**self._at(key))

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._name, "Key": self._prefix + key}

    @contextmanager
    def _reporting(self, *expected: str) -> Iterator[None]:
        """Translates S3's errors. One with an `expected` code is suppressed, and only ends the block."""
        try:
            yield
        except _FAILURES as error:
            if not (isinstance(error, exceptions.ClientError) and error.response["Error"]["Code"] in expected):
                raise self._failure(error) from error

    def _failure(self, error: Exception) -> Error:
        # boto3 wraps the error that ended an upload.
        cause = error.__context__ if isinstance(error, S3UploadFailedError) and error.__context__ else error
        is_transient = isinstance(cause, _TRANSIENT_FAILURES)
        if isinstance(cause, exceptions.ClientError):
            status, code = cause.response["ResponseMetadata"]["HTTPStatusCode"], cause.response["Error"]["Code"]
            is_transient = status in _TRANSIENT_STATUSES or code in _TRANSIENT_CODES
        if is_transient:
            message = f"the artifact store in S3 does not answer ({type(cause).__name__}); try again"
            return Unavailable(message, "STORE_UNAVAILABLE", retry_after=_RETRY_SECONDS)
        what = cause.response["Error"]["Code"] if isinstance(cause, exceptions.ClientError) else str(cause)
        message = f"the S3 bucket {self._name} cannot be used ({what}); check its name, and the worker's credentials"
        return Internal(message, "STORE_FAILED")


def contested(what: str) -> Unavailable:
    """Returns the retryable error for a change that kept conflicting with others."""
    return Unavailable(f"other calls keep changing {what}; try again", "STORE_UNAVAILABLE", retry_after=_RETRY_SECONDS)
