"""What the log, the metrics and the status say of a call."""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import proofmill
from proofmill.v1 import data_pb2, data_pb2_grpc, msm_pb2, msm_pb2_grpc
from proofmill_kernels.runtime import CallBudget
from proofmill_server.rpc.accounting import accounted
from proofmill_server.rpc.call import Call
from proofmill_server.telemetry import metrics
from tests.processes import Processes, output_of
from tests.support import eventually

ACME, OTHER = "a" * 32, "o" * 32


@pytest.mark.parametrize(
    ("allowed", "left", "code"),
    [
        (2, 0.01, "DEADLINE_EXCEEDED"),
        (600, 3, "DEADLINE_EXCEEDED"),
        (2, 1, "CANCELLED"),
        (0.2, 0.1, "CANCELLED"),
        (1e18, 1e18, "CANCELLED"),
    ],
)
def test_a_clients_timeout_counts_as_a_passed_deadline(allowed, left, code):
    now, labels = time.monotonic(), {"method": f"Timeouts/{allowed}-{left}", "code": code}
    call = Call(CallBudget(deadline=now + left), began=now + left - allowed, cancelled_at=now)
    with pytest.raises(proofmill.Cancelled), accounted(labels["method"], call, is_operation=True):
        raise proofmill.Cancelled("the client went away")
    assert metrics.CALLERS.get_sample_value("proofmill_calls_total", labels) == 1


@pytest.mark.integration
@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_call_is_shown_to_its_tenant_and_logged_once_with_its_artifact(command, tmp_path):
    tokens = json.dumps({"acme": {"manage": [ACME]}, "other": {"manage": [OTHER]}})
    with Processes(tmp_path) as processes:
        service = processes.proofmill(command, tokens=tokens, log_format="text")
        mill, other = (processes.client(service, token=token) for token in (ACME, OTHER))
        bases = mill.group("bn254.g1").upload([(1, 2)], name="srs")
        channel = processes.enter_context(grpc.insecure_channel(service.address))
        data, metadata = data_pb2_grpc.DataStub(channel), [("authorization", f"Bearer {ACME}")]
        buffer = data.Allocate(data_pb2.AllocateRequest(size_bytes=32), metadata=metadata).handle
        operands = {"bases": {"artifact": {"handle": bases.id}}, "scalars": {"values": {"buffer": {"handle": buffer}}}}
        request = msm_pb2.MultiplyRequest(group="bn254.g1", **operands)
        with ThreadPoolExecutor(1) as thread:
            waiting = thread.submit(msm_pb2_grpc.MsmStub(channel).Multiply, request, 60, metadata)
            eventually(lambda: any(call.artifact_ids for call in mill.status().workers[0].running))
            (call,) = mill.status().workers[0].running
            assert (call.method, call.tenant, call.artifact_ids) == ("Msm/Multiply", "acme", (bases.id,))
            assert (other.status().workers[0].calls, other.status().workers[0].running) == (1, ())
            status = sys.executable, "-m", "proofmill_server", "status", "--server", service.address
            assert re.search(r"Msm/Multiply +acme +srs ", output_of(*status, env={"PROOFMILL_TOKEN": ACME}))
            data.Write(iter([data_pb2.WriteRequest(handle=buffer, data=bytes(32), last=True)]), metadata=metadata)
            assert waiting.result().point == bytes(64)
        eventually(lambda: call.request_id in processes.log(service))
        (line,) = (line for line in processes.log(service).splitlines() if call.request_id in line)
    process = "scheduler" if command == "serve" else "worker"
    assert re.search(rf" INFO {process}\[{service.pid}] call .*tenant=acme .*artifact={bases.id}$", line)
