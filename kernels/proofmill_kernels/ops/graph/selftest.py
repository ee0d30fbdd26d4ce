"""The known-answer test of the graph evaluator."""

import numpy as np

from proofmill_kernels.ops.graph import compile_nodes
from proofmill_kernels.params import Field
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import sample


def operators(case: Case[Field]) -> bool:
    """Checks each binary operator on a wide number and a narrow one, and the square root of their product squared."""
    field, p = case.subject, case.subject.modulus
    a, b, mask = sample(field, 4)[0] % (p // 2), 77, (1 << field.bits) - 1
    expected = [a * b, a * pow(b, -1, p), a + b, a - b, pow(a, b, p), a // b, a % b, a == b, a != b, a < b, a > b]
    expected += [a <= b, a >= b, 1, 1, a << b & mask, a >> b, a | b, a & b, a ^ b]

    nodes = [_node(1, 1), _node(1, 2), *(_node(4, op, 0, 1) for op in range(len(expected)))]
    nodes += _node(4, 0, 2, 2), _node(3, 4, len(nodes))
    expected += (a * b) ** 2, min(a * b % p, -a * b % p)
    encoded, signals = np.frombuffer(b"".join(nodes), np.uint8), np.arange(2, len(nodes), dtype=np.uint32)
    program = compile_nodes(case.engine, encoded, len(nodes), 3, signals)
    program.inputs(values := program.new_values())[1:] = np.frombuffer(field.pack([a, b]), np.uint8).reshape(2, -1)
    return program.run(case.engine, values).tobytes() == field.pack(value % p for value in expected)


def _node(kind: int, *fields: int) -> bytes:
    """Encodes a node whose fields are all below 128."""
    message = b"".join(bytes([number << 3, value]) for number, value in enumerate(fields, 1))
    return bytes([2 + len(message), kind << 3 | 2, len(message)]) + message
