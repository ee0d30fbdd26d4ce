"""Sparse products of points come out the same however they are cut into steps."""

from random import Random

import numpy as np
import pytest

from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.sparse import Csr, PointProducts, Terms
from proofmill_kernels.ops.transfer import download, upload
from proofmill_kernels.params import GROUPS
from proofmill_kernels.runtime import HostBytes
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.support import known_points, reference_msm

GROUP = GROUPS["bn254.g1"]


@pytest.mark.parametrize("scratch_bytes", [0, 10_000, 1 << 22])
@pytest.mark.parametrize("lengths", [[0, 0], [3, 0, 0, 0, 16, 1], [0, 17, 4100, 0, 256, 1]], ids=len)
def test_rows_of_every_length(engine, lengths, scratch_bytes):
    rng, curve, (points, logarithms) = Random(0), CURVES[GROUP.name], known_points(GROUP.name, 5)
    terms = [(row, rng.randrange(5)) for row, length in enumerate(lengths) for _ in range(length)]
    rng.shuffle(terms)
    coefficients = [rng.choice([1, -1] * 5 + [rng.randrange(curve.r)]) for _ in terms]
    rows, columns = np.array(terms, np.uint32).reshape(-1, 2).T
    packed = np.frombuffer(GROUP.scalar.pack(coefficients), np.uint8).reshape(-1, 32)
    matrix = Csr.of(GROUP.scalar, Terms((len(lengths), 5), rows, columns, packed), "the matrix")
    vector = upload(GROUP, HostBytes.of(encode_points(curve, points, "le")), Encoding.LE, "the points")

    totals = [[0] * 5 for _ in lengths]
    for (row, column), coefficient in zip(terms, coefficients, strict=True):
        totals[row][column] += coefficient
    expected = encode_points(curve, [reference_msm(GROUP.name, logarithms, row) for row in totals], "le")
    assert download(engine, PointProducts([(matrix, vector)], scratch_bytes), Encoding.LE).tobytes() == expected
