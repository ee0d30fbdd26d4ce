"""A request with spliced operands is, byte for byte, the one that protobuf's library writes."""

from random import Random

import numpy as np
import pytest

from proofmill._errors import Unavailable
from proofmill._vectors.destination import Destination
from proofmill.v1 import field_ops_pb2, groth16_pb2
from proofmill.wire import splicing


def proofs(rng, data):
    witnesses = [{"values": {"data": data(), "encoding": 1}, "small_values": {"data": data()}} for _ in range(12)]
    return groth16_pb2.ProveRequest(key="k", witnesses=witnesses[: rng.randrange(13)], placement={"device": "d"})


def steps(rng, data):
    vectors = [{"data": data()}, {"result_of": 300}, {"data": data()}]
    combination = {"coefficients": {"data": data()}, "vectors": vectors}
    operations = [{"rotate": {"values": {"data": data()}, "shift": -1}}, {"linear_combination": combination}]
    return field_ops_pb2.ComputeRequest(field="f", operations=rng.sample(operations, 2))


@pytest.mark.parametrize("build", [proofs, steps])
@pytest.mark.parametrize("seed", range(10))
def test_marks_are_replaced_at_any_depth(build, seed):
    def request(with_marks):
        rng, payloads = Random(seed), []

        def data():
            content = rng.randbytes(rng.choice([0, 1, 17, 127, 128, 16_370, 16_384]))
            if rng.randrange(3) and with_marks:
                payloads.append(memoryview(content))
                return splicing.mark(len(payloads) - 1)
            return content

        return build(rng, data), payloads

    assert b"".join(splicing.serialized(*request(True))) == request(False)[0].SerializeToString()


def test_a_retry_sends_an_operand_as_it_was_before_the_result_replaced_it(mill, monkeypatch):
    collect, failures = Destination.collect, [Unavailable("the connection broke", retry_after=0)]

    def collect_and_fail_once(*arguments):
        source = collect(*arguments)
        if failures:
            raise failures.pop()
        return source

    monkeypatch.setattr(Destination, "collect", collect_and_fail_once)
    values = np.full(splicing.LEAST_BYTES, 3, np.uint32)
    mill.field("babybear").square(values, out=values)
    assert (set(values), failures) == ({9}, [])
