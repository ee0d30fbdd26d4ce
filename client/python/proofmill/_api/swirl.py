"""Whole proofs of SWIRL, the STARK of OpenVM 2.0."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from proofmill._api.artifacts import get_artifact
from proofmill._api.stark.matrices import MatrixLike, fill_matrix
from proofmill._api.uploads import ArtifactFile, upload_file
from proofmill._core.arguments import listed, optional_text, require_type, unsigned_below
from proofmill._core.catalog import FIELDS
from proofmill._errors import InvalidInput
from proofmill._transport import buffers
from proofmill._transport.call import Call, Transport
from proofmill._transport.retries import Deadline
from proofmill._values import packing
from proofmill._values.encodings import Encoding
from proofmill.formats.files import OpenFile
from proofmill.formats.swirl import STACKING, Job, JobLike, packed_trace, word_array
from proofmill.v1 import data_pb2, devices_pb2
from proofmill.v1 import swirl_pb2 as pb
from proofmill.wire.ids import ArtifactHash

_FIELD = FIELDS["babybear"]
# Each device can prove one segment while the next arrives.
_SEGMENTS_A_DEVICE = 2


@dataclass(frozen=True)
class SwirlKey:
    """A SWIRL proving key that the service has stored, with the parameters of its commitments."""

    id: str
    l_skip: int
    n_stack: int
    log_blowup: int
    k_whir: int


@dataclass(frozen=True)
class CachedTrace:
    """A trace that is the same in every segment, such as a program's, which the service has stored and committed."""

    id: str
    root: tuple[int, ...]


@dataclass(frozen=True)
class AirTrace:
    """What a segment has for one AIR, which `air` is the index of in the key."""

    air: int
    common: MatrixLike
    cached: Sequence[CachedTrace] = ()
    public_values: Sequence[int] = ()


class _Packed(ArtifactFile):
    """Bytes that this client has packed."""

    def check(self, file: OpenFile) -> None:
        """The service checks them."""


class _PackedKey(_Packed):
    label = "the key"
    new_hash = partial(ArtifactHash.of_swirl, "key")


class _PackedTrace(_Packed):
    label = "the trace"
    new_hash = partial(ArtifactHash.of_swirl, "trace")


class Swirl:
    """Makes the proofs that OpenVM's own prover makes on one thread, byte for byte. It does not verify them."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._connection = transport.connection

    def upload(
        self, key: JobLike, *, name: str | None = None, replace_name: bool = False, timeout: float | None = None
    ) -> SwirlKey:
        """Checks, compiles and stores the key of a job. One that the service has is not sent."""
        call, packed = Call(self._transport, timeout), _PackedKey(Job(key).packed_key())
        return self._key(_stored(call, "swirl_key", packed, name, replace_name), call.deadline)

    def key(self, reference: str, *, timeout: float | None = None) -> SwirlKey:
        """Looks up a stored key by name or id."""
        deadline = self._connection.deadline(timeout)
        return self._key(get_artifact(self._connection, reference, deadline), deadline)

    def upload_cached(
        self,
        key: SwirlKey,
        trace: NDArray[np.uint32] | list[list[int]],
        *,
        name: str | None = None,
        replace_name: bool = False,
        timeout: float | None = None,
    ) -> CachedTrace:
        """Stores a trace, given by its rows, and commits to it. It serves every key that has the same parameters."""
        _require_key(key)
        call, matrix = Call(self._transport, timeout), _cached_matrix(trace)
        packed = _PackedTrace(packed_trace([getattr(key, parameter) for parameter in STACKING], matrix))
        return self._cached(_stored(call, "swirl_trace", packed, name, replace_name), call.deadline)

    def cached(self, reference: str, *, timeout: float | None = None) -> CachedTrace:
        """Looks up a stored trace by name or id."""
        deadline = self._connection.deadline(timeout)
        return self._cached(get_artifact(self._connection, reference, deadline), deadline)

    def prove(
        self, key: SwirlKey, traces: Iterable[AirTrace], *, encoding: Encoding = "le", timeout: float | None = None
    ) -> bytes:
        """Returns the proof of one segment, in OpenVM's encoding. `encoding` is that of the arrays among its traces."""
        _require_key(key)
        call = Call(self._transport, timeout)
        request = pb.ProveSegmentRequest(key=key.id, placement=self._connection.placement)
        call.handles.append(key.id)
        for position, trace in enumerate(listed(traces, "the traces")):
            _fill_trace(call, request.traces.add(), trace, encoding, f"traces[{position}]")

        def fetch(response: pb.ProveSegmentResponse) -> bytes:
            return buffers.file_of(self._connection, response.proof, call.deadline)

        return call.run("Swirl/ProveSegment", request, pb.ProveSegmentResponse, fetch)

    def prove_batch(
        self,
        key: SwirlKey,
        segments: Iterable[Iterable[AirTrace]],
        *,
        encoding: Encoding = "le",
        timeout: float | None = None,
    ) -> list[bytes]:
        """Proves segments on all the service's devices at once, or raises the first error. Each has the `timeout`."""
        _require_key(key)
        segments, deadline = listed(segments, "the segments"), self._connection.deadline(timeout)
        listing = devices_pb2.ListDevicesRequest()
        devices = self._connection.call(
            "Devices/ListDevices", listing, devices_pb2.ListDevicesResponse, deadline
        ).devices
        threads = ThreadPoolExecutor(_SEGMENTS_A_DEVICE * max(1, len(devices)), thread_name_prefix="segment")
        try:
            # The context holds the scope through which an AsyncClient cancels its calls.
            prove = partial(self.prove, key, encoding=encoding, timeout=timeout)
            return [proof.result() for proof in [threads.submit(copy_context().run, prove, each) for each in segments]]
        finally:
            threads.shutdown(cancel_futures=True)

    def prove_job(self, job: JobLike, *, timeout: float | None = None) -> bytes:
        """Stores a job's key and cached traces, and proves its traces. `timeout` is for each of those calls."""
        parsed = Job(job)
        given, key = list(parsed.traces()), self.upload(parsed, timeout=timeout)
        traces = [
            AirTrace(air, common, [self.upload_cached(key, each, timeout=timeout) for each in cached], public_values)
            for air, common, cached, public_values in given
        ]
        return self.prove(key, traces, timeout=timeout)

    def _key(self, artifact: data_pb2.Artifact, deadline: Deadline) -> SwirlKey:
        request = pb.DescribeSwirlKeyRequest(key=artifact.id, placement=self._connection.placement)
        stacking = self._connection.call(
            "Swirl/DescribeSwirlKey", request, pb.DescribeSwirlKeyResponse, deadline
        ).stacking
        return SwirlKey(artifact.id, *(getattr(stacking, parameter) for parameter in STACKING))

    def _cached(self, artifact: data_pb2.Artifact, deadline: Deadline) -> CachedTrace:
        request = pb.DescribeCachedTraceRequest(trace=artifact.id, placement=self._connection.placement)
        root = self._connection.call(
            "Swirl/DescribeCachedTrace", request, pb.DescribeCachedTraceResponse, deadline
        ).root
        return CachedTrace(artifact.id, tuple(np.frombuffer(root, "<u4").tolist()))


def _require_key(key: SwirlKey) -> None:
    require_type(key, SwirlKey, "the key", "what swirl.upload(JOB) or swirl.key(NAME) gives")


def _stored(call: Call, kind: str, packed: _Packed, name: str | None, replace_name: bool) -> data_pb2.Artifact:
    first = data_pb2.UploadArtifactRequest(kind=kind, name=optional_text(name, "the name"), replace_name=replace_name)
    return upload_file(call, "Data/UploadArtifact", first, data_pb2.UploadArtifactResponse, packed)


def _cached_matrix(rows: object) -> NDArray[np.uint32]:
    try:
        return word_array(rows, 2)
    except ValueError as error:
        raise InvalidInput(f"cannot be read: {error}", "TYPE_MISMATCH", label="the trace") from None


def _fill_trace(call: Call, message: pb.AirTrace, trace: AirTrace, encoding: str, label: str) -> None:
    require_type(trace, AirTrace, label, "a proofmill.AirTrace")
    message.air = unsigned_below(trace.air, f"{label}.air", 32)
    fill_matrix(call, message.common, _FIELD, trace.common, encoding, f"{label}.common")
    values = listed(trace.public_values, f"{label}.public_values")
    message.public_values = packing.elements(_FIELD, values, "le", f"{label}.public_values").data.tobytes()
    for cached in listed(trace.cached, f"{label}.cached"):
        require_type(cached, CachedTrace, f"each of {label}.cached", "what swirl.upload_cached(KEY, TRACE) gives")
        message.cached.add().artifact.handle = cached.id
        call.handles.append(cached.id)
