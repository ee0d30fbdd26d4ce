"""A service under a memory cap, called with any bytes."""

import re
import resource
from contextlib import ExitStack, contextmanager

import grpc

from proofmill.v1 import data_pb2, data_pb2_grpc
from proofmill.wire import status
from proofmill.wire.limits import MAX_RESPONSE_BYTES
from tests.processes import is_running, workers_of
from tests.robustness import seeds
from tests.robustness.mutation import messages_in
from tests.support import eventually, reserved, start

_PATIENCE_SECONDS = 300
_MEMORY_CAP = 2 << 30
_HANDLE = re.compile(rb"[0-9a-f]{12}\.[0-9a-f]{24}")
_REFUSALS = {"INVALID_ARGUMENT", "NOT_FOUND", "RESOURCE_EXHAUSTED", "PERMISSION_DENIED"}


class Target(ExitStack):
    def __init__(self, backend, **settings):
        super().__init__()
        limits = {"memory_limit": "128MiB", "host_memory_limit": "64MiB", "witness_seconds": 20}
        self.mill = self.enter_context(start(backend, listen="127.0.0.1:0", **limits, **settings))
        self.is_scheduler = "workers" in settings
        self._pids = [self.mill.pid, *workers_of(self.mill.pid)]
        if backend == "cpu":  # a GPU's driver maps far more than it uses
            for pid in self._pids:
                resource.prlimit(pid, resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
        self._tcp = self._channel(self.mill.address)
        self._data = data_pb2_grpc.DataStub(self._tcp)
        self._unix = self._channel(self._data.GetLocalAddress(data_pb2.GetLocalAddressRequest()).address)
        self._handles = {}

    @contextmanager
    def furnished(self):
        """With all that the seeds name. Afterwards the same processes must be serving, and hold nothing."""
        seeds.store_artifacts(self.mill)
        with seeds.holding(self.mill, self._data) as self._handles:
            yield self
        for artifact in self.mill.artifacts.list():
            is_slow_to_store = "blob-setup" in artifact.names and artifact.count == 4096
            if not (is_slow_to_store or artifact.kind == "circom_circuit" or artifact.id in seeds.packed_ids()):
                self.mill.artifacts.delete(artifact)
        eventually(lambda: reserved(self.mill) == (0, 0))
        assert all(map(is_running, self._pids))

    def call(self, method, payload):
        """The responses, or the error with which the service refused. Anything else fails the test."""
        due = {
            proof: seeds.proof_due_for(self.mill, name)
            for name, proof in seeds.PROOFS.items()
            if proof.encode() in payload
        }
        for name, handle in (self._handles | due).items():
            payload = payload.replace(name.encode(), handle.encode())
        try:
            return self._call(method, payload)
        finally:
            if due:
                self._data.Release(data_pb2.ReleaseRequest(handles=due.values()))

    def _call(self, method, payload):
        channel = self._unix if method.name == "Data/Share" else self._tcp
        try:
            answers = list(channel.unary_stream(f"/proofmill.v1.{method.name}")(payload, timeout=_PATIENCE_SECONDS))
        except grpc.RpcError as failure:
            error = status.from_trailers(failure.trailing_metadata())
            if error is None or error.code.name not in _REFUSALS:
                raise AssertionError(f"{failure.code().name}: {failure.details()[:500]}") from None
            return error
        made = {handle.decode() for answer in answers for handle in _HANDLE.findall(answer)}
        self._data.Release(data_pb2.ReleaseRequest(handles=made - {*self._handles.values()}))
        responses = [method.response.FromString(_HANDLE.sub(b"@" * 37, answer)) for answer in answers]
        for part in (part for response in responses for part in messages_in(response)):
            if part.DESCRIPTOR.name == "ItemError":
                assert status.from_item(part).code.name in _REFUSALS, part
        return responses

    def _channel(self, address):
        options = [("grpc.max_receive_message_length", MAX_RESPONSE_BYTES)]
        return self.enter_context(grpc.insecure_channel(address, options))
