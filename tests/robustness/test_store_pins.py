"""A key whose copy on the device has gone bad."""

import threading

import pytest

import proofmill
from proofmill.formats.container import Container
from proofmill.v1.common_pb2 import Operand
from proofmill.v1.groth16_pb2 import ProveRequest, Witness
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import Miscomputed
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.config import Settings
from proofmill_server.operations.registry import REGISTRY
from proofmill_server.resources.device import Device, WorkerIndex
from proofmill_server.rpc.call import Call
from proofmill_server.worker.jobs.runner import JobRunner
from proofmill_server.worker.serving import serve_operation
from proofmill_server.worker.state import Worker
from proofmill_server.worker.workload import Workload
from tests.circuits import DEMO
from tests.engine.test_prover import Corrupt
from tests.support import eventually


def prove(device):
    file = Container(memoryview((DEMO / "factors.wtns").read_bytes()), "the witness", b"wtns", newest_version=2)
    witness, call = Witness(values=Operand(data=bytes(file.section(2)))), Call()
    with call.holds:
        worker = Worker(device, Workload(1, lambda: None), JobRunner(device))
        request = ProveRequest(key="key", witnesses=[witness])
        return serve_operation(worker, REGISTRY.operations["Groth16/Prove"], request, call).outcomes[0]


@pytest.mark.integration
def test_a_pinned_key_is_loaded_and_pinned_again_after_a_miscomputed_proof(tmp_path):
    with proofmill.local("cpu", store=tmp_path) as mill:
        mill.groth16.upload(DEMO / "factors.zkey", name="key")
    with Device(Settings(backend="cpu", store=str(tmp_path)), WorkerIndex(), REGISTRY.kinds) as device:
        device.artifacts.start(["key"])
        residents, cache = device.artifacts.residents, device.engine.cache
        (artifact_key,) = residents.all()
        sizes = residents.device_bytes(artifact_key)
        with residents.use(artifact_key, None, CallBudget()) as key:
            word = Buffer(key.tables[-1].buffer.memory, key.tables[-1].buffer.offset, 4096)
            device.engine.run(Corrupt(lambda stream: stream.copy(word, key.tables[0].buffer.view(0, 4096))))
        with pytest.raises(Miscomputed):
            prove(device)
        eventually(lambda: not any(thread.name == "reload" for thread in threading.enumerate()), 120)
        while cache.evict_one():
            pass
        assert (residents.is_pinned(artifact_key), residents.device_bytes(artifact_key)) == (True, sizes)
        assert prove(device).HasField("proof")
        residents.evict(artifact_key)
        assert (residents.is_pinned(artifact_key), residents.device_bytes(artifact_key)) == (False, (0, 0))
