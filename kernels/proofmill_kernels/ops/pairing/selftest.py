"""Known-answer tests of the pairing."""

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.pairing import BlockPairings, Pairings
from proofmill_kernels.params import CURVES, Group
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps


def pairing(case: Case[Group]) -> bool:
    """Checks two products by bilinearity: the first item's exponents cancel, and the second's do not."""
    curve = CURVES[case.subject.curve]
    g1, g2 = case.multiples(curve.g1), case.multiples(curve.g2)
    points = g1.points([2, -1, 3, 0, -1, 1]), g2.points([3, 4, 1, 2, 5, 1])
    return list(case.engine.run(Pairings(curve, *points, np.array([5, 1]))).is_one) == [True, False]


def block_pairing(case: Case[Group]) -> bool:
    """Checks three products by bilinearity. The exponents of the first cancel, and the other two's are equal."""
    curve = CURVES[case.subject.curve]
    g1, g2, field = case.multiples(curve.g1), case.multiples(curve.g2), curve.g1.base
    pairings = BlockPairings(curve, 3, 2)
    inputs = pairings.code, g1.packed([2, 3, 0, -3, -1, 2]), g2.packed([3, 2, 1, 2]), field.pack([5, 1, 1])

    def steps(task: Task) -> Buffer:
        buffers = [task.allocate(len(data)) for data in inputs]
        for buffer, data in zip(buffers, inputs, strict=True):
            task.stream.upload(buffer, np.frombuffer(data, np.uint8))
        return pairings.run(task, *buffers)

    values = field.unpack(case.engine.run(Steps(steps)))
    return values[:12] == [5, *[0] * 11] and values[12:24] == values[24:] and all(values[24:])
