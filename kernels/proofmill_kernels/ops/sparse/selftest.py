"""Known-answer tests of the sparse products."""

import operator

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.sparse import Csr, MatrixUpload, PointProducts, Terms, multiply
from proofmill_kernels.params import Field, Group
from proofmill_kernels.runtime import Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps, evaluate, internal, raw_elements, sample
from proofmill_kernels.selftest.points import ANSWER, FACTORS


def sparse_product(case: Case[Field]) -> bool:
    """Checks a matrix with a short row, an empty row and a row of several runs."""
    engine, field = case.engine, case.subject
    vector, coefficients = sample(field, 40), sample(field, 41, 1)
    rows, columns = np.array([0] + [2] * 40, np.uint32), np.array([7, *range(40)], np.uint32)
    packed = np.frombuffer(field.pack(coefficients), np.uint8).reshape(41, -1)
    matrix = MatrixUpload(field, Terms((3, 40), rows, columns, packed), "the matrix")

    def steps(task: Task) -> Buffer:
        resident, out = matrix.run(task, [*map(task.allocate, matrix.sizes)]), task.allocate(3 * field.nbytes)
        multiply(task, resident, raw_elements(field, vector).run(task), out)
        return out

    expected = [coefficients[0] * vector[7], 0, sum(map(operator.mul, coefficients[1:], vector))]
    return engine.run(Steps(steps)) == internal(field, expected)


def point_product(case: Case[Group]) -> bool:
    """Checks a row of full-width coefficients, an empty row and a row of several runs, added to themselves."""
    engine, field, multiples = case.engine, case.subject.scalar, case.multiples(case.subject)
    coefficients, count = multiples.weights(FACTORS) + [1] * 2 * len(FACTORS) + [-1] * len(FACTORS), len(FACTORS)
    rows, columns = np.array([0] * count + [2] * 3 * count, np.uint32), np.arange(4 * count, dtype=np.uint32) % count
    packed = np.frombuffer(field.pack(coefficients), np.uint8).reshape(4 * count, -1)
    product = Csr.of(field, Terms((3, count), rows, columns, packed), "the matrix"), multiples.points(FACTORS)
    expected = multiples.packed([2 * ANSWER, 0, 2 * sum(FACTORS)], internal=True)
    return evaluate(engine, PointProducts([product, product], engine.scratch_bytes)) == expected
