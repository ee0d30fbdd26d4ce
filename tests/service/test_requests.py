"""Requests that the Python client would never make."""

import pytest

from proofmill.v1 import data_pb2, field_ops_pb2, msm_pb2, stark_pb2, stark_pb2_grpc
from proofmill.v1.common_pb2 import Operand, Output, Range
from tests.support import fails

ONE = Operand(data=(1).to_bytes(4, "little"))
GENERATOR = Operand(data=(1).to_bytes(32, "little") + (2).to_bytes(32, "little"))


def compute(raw, *operations, field="babybear"):
    return raw.field_ops.Compute(field_ops_pb2.ComputeRequest(field=field, operations=operations)).outcomes


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        ({}, "UNKNOWN_OPERATION"),
        ({"add": {"a": ONE}}, "MISSING_OPERAND"),
        ({"neg": {"values": Operand(result_of=1)}}, "MISSING_OPERAND"),
        ({"neg": {"values": Operand(data=b"abc")}}, "WRONG_LENGTH"),
        ({"neg": {"values": Operand(data=b"", encoding=99)}}, "UNKNOWN_ENCODING"),
        ({"neg": {"values": Operand(vector=Range(handle="x"))}}, "HANDLE_NOT_FOUND"),
        ({"neg": {"values": Operand(artifact=Range(handle="../x"))}}, "ARTIFACT_NOT_FOUND"),
        ({"neg": {"values": Operand(data=bytes((3 << 20) + 4))}}, "LIMIT_EXCEEDED"),
        ({"neg": {"values": ONE}, "output": Output(keep={"lease": {"seconds": -1}})}, "LIMIT_EXCEEDED"),
        ({"neg": {"values": ONE}, "output": Output(shared=Range(handle="x"))}, "HANDLE_NOT_FOUND"),
        ({"pow": {"values": ONE, "exponent": bytes(1025)}}, "LIMIT_EXCEEDED"),
        ({"pad": {"values": ONE, "length": 2**64 - 1}}, "LIMIT_EXCEEDED"),
        ({"slice": {"values": ONE, "offset": 2**64 - 1}}, "RANGE_OUT_OF_BOUNDS"),
        ({"linear_combination": {"coefficients": Operand(data=b"")}}, "WRONG_LENGTH"),
    ],
)
def test_a_bad_operation_fails_alone(raw, operation, reason):
    good, bad = compute(raw, {"add": {"a": ONE, "b": ONE}}, operation)
    assert (good.result.data, bad.error.reason) == ((2).to_bytes(4, "little"), reason)


def test_bad_calls(raw):
    with fails("INVALID_ARGUMENT", "UNKNOWN_FIELD"):
        compute(raw, field="x" * 100_000)
    with fails("INVALID_ARGUMENT", "LIMIT_EXCEEDED"):
        compute(raw, *[{}] * 4097)
    with fails("INVALID_ARGUMENT", "LIMIT_EXCEEDED"):
        compute(raw, *[{"linear_combination": {"vectors": [{}] * 4096}}] * 32)
    with fails("INVALID_ARGUMENT", "LIMIT_EXCEEDED"):
        raw.data.Release(data_pb2.ReleaseRequest(handles=[""] * 4097))
    with fails("NOT_FOUND", "DEVICE_NOT_FOUND"):
        request = stark_pb2.EstimateCommitRequest(placement={"device": "cuda:9"})
        stark_pb2_grpc.StarkStub(raw.channel).EstimateCommit(request)
    with fails("INVALID_ARGUMENT", "UNKNOWN_GROUP"):
        raw.msm.Multiply(msm_pb2.MultiplyRequest())
    with fails("INVALID_ARGUMENT", "WRONG_WIDTH"):
        raw.msm.Multiply(msm_pb2.MultiplyRequest(group="bn254.g1", scalars={"values": ONE, "width_bytes": 3}))
    with fails("INVALID_ARGUMENT", "UNKNOWN_CHECK"):
        raw.msm.SumPoints(msm_pb2.SumPointsRequest(group="bn254.g1", points=GENERATOR, check=9))
    with fails("INVALID_ARGUMENT", "MALFORMED_REQUEST"):
        raw.channel.unary_unary("/proofmill.v1.Msm/Multiply")(b"\xff\xff")
    with fails("INVALID_ARGUMENT", "MALFORMED_REQUEST"):
        raw.channel.stream_unary("/proofmill.v1.Msm/Multiply")(iter([]))
    with fails("PERMISSION_DENIED", "NOT_LOCAL"):
        raw.data.Share(data_pb2.ShareRequest(size_bytes=1))


def test_a_batch_of_long_errors_fits_a_response_beside_its_results(raw):
    large = {"pad": {"values": ONE, "length": 3 << 18}}
    quoting = {"neg": {"values": Operand(artifact=Range(handle="\U000e0001" * 140))}}
    first, *others = compute(raw, large, *[quoting] * 4095)
    assert (len(first.result.data), {other.error.reason for other in others}) == (3 << 20, {"ARTIFACT_NOT_FOUND"})


def test_the_service_checks_what_a_handle_holds(mill, raw):
    with mill.field("bn254.fq").upload([1]) as vector:
        held = Operand(vector=Range(handle=vector.handle))
        assert compute(raw, {"neg": {"values": held}}, field="bn254.fr")[0].error.reason == "TYPE_MISMATCH"
        assert compute(raw, {"neg": {"values": held}}, field="grumpkin.fr")[0].result.count == 1
        with fails("INVALID_ARGUMENT", "TYPE_MISMATCH"):
            raw.msm.Multiply(msm_pb2.MultiplyRequest(group="bn254.g1", bases=GENERATOR, scalars={"values": held}))
        with fails("INVALID_ARGUMENT", "TYPE_MISMATCH"):
            list(raw.data.Read(data_pb2.ReadRequest(buffer=Range(handle=vector.handle))))
        past_the_end = Operand(vector=Range(handle=vector.handle, offset=1, length=1))
        assert (
            compute(raw, {"neg": {"values": past_the_end}}, field="bn254.fq")[0].error.reason == "RANGE_OUT_OF_BOUNDS"
        )
