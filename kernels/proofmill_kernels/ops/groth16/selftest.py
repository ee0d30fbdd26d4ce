"""Known-answer tests of Groth16's own kernels."""

import struct

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.groth16.gather import Gather
from proofmill_kernels.ops.groth16.quotient import GROTH16
from proofmill_kernels.ops.groth16.witness import WIDE
from proofmill_kernels.ops.vectors import RawUpload
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps, internal, raw_elements, sample


def elementwise_steps(case: Case[Field]) -> bool:
    """Runs the kernels with no NTT between them, so that they give (a b s - a b) s, and then (a b - a s) 2.

    The values of a and b are a compact witness of five signals, and its three extra ones.
    """
    engine, field = case.engine, case.subject
    wide, scale = sample(field, 5)[:2]
    descriptor, small, positions = (
        struct.pack("<5I", 5, 0, 7, 8, 2),
        bytes([1, 2, WIDE, 4, WIDE]),
        struct.pack("<2I", 2, 4),
    )
    parts = field.pack([6, 7, 8, 0]), descriptor, field.pack([wide]), field.pack([5]), small, positions
    batch = RawUpload(field, b"".join(part.ljust(field.nbytes, b"\0") for part in parts))
    factors = raw_elements(field, [scale, 2])

    def steps(task: Task) -> Buffer:
        kernels = task.kernels(GROTH16.unit(field))
        rows, reports, columns, out = (task.allocate(count * field.nbytes) for count in (8, 3, 12, 8))
        task.launch(
            kernels["witnesses_decode"],
            8,
            batch=batch.run(task),
            rows=rows,
            count=8,
            length=8,
            reports=reports,
            leading=1,
        )
        task.launch(kernels["groth16_columns"], 4, rows=rows, columns=columns, count=4, size_bits=2)
        task.launch(
            kernels["groth16_quotient"],
            4,
            columns=columns,
            out=out,
            count=4,
            size_bits=2,
            scale=(on_device := factors.run(task)),
        )
        second_half = out.view(4 * field.nbytes)
        task.launch(kernels["groth16_coefficients"], 4, columns=columns, out=second_half, count=4, factors=on_device)
        return out

    pairs = [(1, 2), (wide, 4), (5, 6), (7, 8)]
    values = [a * b * (scale - 1) * scale for a, b in pairs]
    coefficients = [a * (b - scale) * 2 for a, b in (pairs[row] for row in (0, 2, 1, 3))]
    return engine.run(Steps(steps)) == internal(field, values + coefficients)


def gather(case: Case[None]) -> bool:
    """Gathers two arrays out of order, with a gap between them."""
    target, source = np.zeros(6, np.uint8), np.arange(1, 6, dtype=np.uint8)
    case.engine.run(Gather(target, [(4, source[:2]), (0, source[2:])]))
    return target.tobytes() == bytes([3, 4, 5, 0, 1, 2])
