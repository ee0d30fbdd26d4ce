"""One tenant's jobs in the store, as any worker sees them.

A job's record is written when it is submitted, and once more, by whoever is first, when it is done: by its worker, by a
cancellation, or by a reader who finds that its worker no longer renews its lease.
"""

import hashlib
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from proofmill import Cancelled, Error, Internal, NotFound, ResourceExhausted, Unavailable
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire import status
from proofmill.wire.jobs import JOB_LOST, error_of, metadata_of
from proofmill_server.store.records import Records

MAX_KEPT_JOBS = 100_000
MAX_KEPT_BYTES = 8 << 30

_JOBS, _LEASES = "jobs", "leases"
_NAME = re.compile(f"{_JOBS}/[0-9a-f]{{32}}")
_DIGEST_BYTES = 32


class Entry(NamedTuple):
    """A job's record, with the bytes that a change to it must still find."""

    record: pb.JobRecord
    stored: bytes

    @property
    def job(self) -> pb.Job:
        return self.record.job


def is_job_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def name_for(seed: bytes) -> str:
    return f"{_JOBS}/{hashlib.sha256(seed).hexdigest()[:32]}"


def lost() -> Unavailable:
    return Unavailable("the job's worker stopped too soon, and inputs are not kept; submit it again", JOB_LOST)


class Ledger:
    """Reads and changes the records of a tenant's jobs."""

    def __init__(self, records: Records, lease_seconds: float, retention_seconds: float) -> None:
        self._records = records
        self._lease_seconds = lease_seconds
        self._retention_seconds = retention_seconds
        self._kept_jobs = self._kept_bytes = 0
        """What the last sweep found, and what this worker has written since."""

    def get(self, name: str) -> Entry:
        if (entry := self.find(name)) is None:
            raise NotFound(f"there is no job {name[:60]!r}; it may have expired, or been deleted", "JOB_NOT_FOUND")
        return entry

    def find(self, name: str) -> Entry | None:
        """Returns a job with its progress, after ending it if it is lost. One that has expired is absent."""
        while is_job_name(name) and (stored := self._records.read(name)) is not None:
            entry = Entry(pb.JobRecord.FromString(_unsealed(name, stored)), stored)
            if entry.job.done:
                return None if _has_passed(metadata_of(entry.job).expire_time) else entry
            lease = self._lease_of(metadata_of(entry.job).worker)
            if name in lease.progress or not _has_passed(entry.record.lease_end):
                report_progress(entry.job, lease.progress.get(name, pb.JobProgress()))
                return entry
            self.finish(entry, lost())
        return None

    def names(self, after: str = "") -> Iterator[str]:
        return (f"{_JOBS}/{each.name}" for each in self._records.list(_JOBS, after.partition("/")[2]))

    def create(self, name: str, metadata: pb.JobMetadata, fingerprint: bytes) -> tuple[Entry, bool]:
        """Returns the job of this name, and whether it is new. One that was lost, or has expired, is replaced."""
        while True:
            present = self._records.read(name)
            if present is not None and (entry := self.find(name)) and not _is_lost(entry.job):
                return entry, False
            if self._kept_jobs >= MAX_KEPT_JOBS or self._kept_bytes >= MAX_KEPT_BYTES:
                limits = f"{MAX_KEPT_JOBS:,} jobs or {MAX_KEPT_BYTES:,} bytes of results"
                raise ResourceExhausted(f"the tenant keeps {limits}; delete those that were read", "TOO_MANY_JOBS")
            record = pb.JobRecord(job=pb.Job(name=name), fingerprint=fingerprint, lease_end=_in(self._lease_seconds))
            record.job.metadata.Pack(metadata)
            if self._records.swap(name, present, stored := _sealed(record)):
                self._kept_jobs += 1
                return Entry(record, stored), True

    def finish(self, entry: Entry, outcome: Message | Error) -> bool:
        """Records a job's response or error, unless it has been ended otherwise. Returns whether it did."""
        record, metadata = pb.JobRecord(fingerprint=entry.record.fingerprint), metadata_of(entry.job)
        job = record.job
        if isinstance(outcome, Error):
            job.error.ParseFromString(status.to_bytes(outcome))
            metadata.state = pb.JOB_STATE_CANCELLED if isinstance(outcome, Cancelled) else pb.JOB_STATE_FAILED
        else:
            job.response.Pack(outcome)
            metadata.state, metadata.progress.done_count = pb.JOB_STATE_SUCCEEDED, metadata.progress.item_count
        metadata.MergeFrom(pb.JobMetadata(end_time=_in(0), expire_time=_in(self._retention_seconds)))
        job.name, job.done = entry.job.name, True
        job.metadata.Pack(metadata)
        self._kept_bytes += len(stored := _sealed(record))
        return self._records.swap(job.name, entry.stored, stored)

    def is_unchanged(self, entry: Entry) -> bool:
        return self._records.read(entry.job.name) == entry.stored

    def delete(self, name: str) -> None:
        with suppress(Internal):  # a damaged record can still be deleted
            self._kept_bytes -= len(self.get(name).stored)
        self._records.delete(name)
        self._kept_jobs -= 1

    def renew(self, worker: str, progress: Mapping[str, pb.JobProgress]) -> None:
        """Says that a worker still has these jobs, and no others."""
        if progress:
            lease = pb.JobLease(expire_time=_in(self._lease_seconds), progress=progress)
            self._records.write(f"{_LEASES}/{worker}", _sealed(lease))
        else:
            self._records.delete(f"{_LEASES}/{worker}")

    def sweep(self) -> None:
        """Deletes what has expired, and counts the rest."""
        oldest, kept = time.time() - max(self._retention_seconds, self._lease_seconds), []
        for each in self._records.list(_JOBS):
            is_due = each.written_at < oldest
            with suppress(Internal):
                is_due = is_due and self.find(f"{_JOBS}/{each.name}") is None
            self._records.delete(f"{_JOBS}/{each.name}") if is_due else kept.append(each.size)
        self._kept_jobs, self._kept_bytes = len(kept), sum(kept)
        for each in self._records.list(_LEASES):
            if each.written_at < oldest:
                self._records.delete(f"{_LEASES}/{each.name}")

    def _lease_of(self, worker: str) -> pb.JobLease:
        """Returns a worker's lease, or an empty one if that has run out. A crash of its host may have damaged it."""
        stored = self._records.read(key := f"{_LEASES}/{worker}")
        with suppress(Internal):
            if stored and not _has_passed((lease := pb.JobLease.FromString(_unsealed(key, stored))).expire_time):
                return lease
        return pb.JobLease()


def report_progress(job: pb.Job, progress: pb.JobProgress) -> None:
    metadata = metadata_of(job)
    metadata.state = pb.JOB_STATE_RUNNING if progress.item_count else pb.JOB_STATE_QUEUED
    metadata.progress.CopyFrom(progress)
    job.metadata.Pack(metadata)


def _is_lost(job: pb.Job) -> bool:
    return getattr(error_of(job), "reason", "") == JOB_LOST


def _in(seconds: float) -> Timestamp:
    moment = Timestamp()
    moment.FromNanoseconds(time.time_ns() + int(seconds * 1e9))
    return moment


def _has_passed(moment: Timestamp) -> bool:
    return moment.ToNanoseconds() <= time.time_ns()


def _sealed(message: Message) -> bytes:
    content = message.SerializeToString()
    return hashlib.sha256(content).digest() + content


def _unsealed(key: str, stored: bytes) -> bytes:
    if hashlib.sha256(content := stored[_DIGEST_BYTES:]).digest() != stored[:_DIGEST_BYTES]:
        raise Internal(f"the stored {key} is damaged; delete the job, and submit it again", "STORE_DAMAGED")
    return content
