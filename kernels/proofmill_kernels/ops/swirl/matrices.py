"""The constant matrices by which SWIRL interpolates. A chunk is 2^l_skip rows, on the subgroup of that order."""

from functools import cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.ops.swirl.parameters import FIELD

M = TypeVar("M")
Integers = NDArray[np.int64]

_P = FIELD.modulus


class Matrices(NamedTuple, Generic[M]):
    """A key's matrices, in row-major order. A first round is evaluated at the points 0, 1, 2 and so on."""

    inverse_dft: M
    """Takes a chunk to its interpolant's coefficients, and the powers of a point to the Lagrange basis there."""
    bases: M
    """The Lagrange basis at each point of a first round."""
    constraint_coefficients: M
    """Takes the values of the constraints' first round to its coefficients."""
    product_coefficients: M
    """Does the same for the stacked reduction's."""
    whir_chunk: M
    """Takes a chunk of a stacked column to WHIR's table: the inverse DFT, and then the subset sums twice."""


def point_count(l_skip: int, degree: int) -> int:
    """Returns how many points fix a polynomial of this degree in the interpolants of chunks."""
    return degree * ((1 << l_skip) - 1) + 1


@cache
def matrices_of(l_skip: int, max_degree: int) -> Matrices[Integers]:
    size, root = 1 << l_skip, FIELD.root_of_unity(l_skip)
    inverse_dft = _vandermonde([pow(root, -i, _P) for i in range(size)], size) * pow(size, -1, _P) % _P
    subsets = (np.arange(size) & ~np.arange(size)[:, None] == 0).astype(np.int64)
    counts = point_count(l_skip, max_degree), point_count(l_skip, 2)
    return Matrices(
        inverse_dft,
        _product(_vandermonde([*range(max(counts))], size), inverse_dft),
        _interpolation(counts[0]),
        _interpolation(counts[1]),
        _product(subsets @ subsets, inverse_dft),
    )


def _vandermonde(points: list[int], size: int) -> Integers:
    return np.array([[pow(point, j, _P) for j in range(size)] for point in points], np.int64)


def _product(a: Integers, b: Integers) -> Integers:
    product: Integers = (a[:, :, None] * b % _P).sum(axis=1) % _P
    return product


def _interpolation(count: int) -> Integers:
    """Returns the matrix whose column x is the polynomial that is 1 at x and 0 at the other points below `count`."""
    points, vanishing = np.arange(count), [1]
    for point in range(count):
        vanishing = [(low - point * high) % _P for low, high in pairwise([0, *vanishing, 0])]
    # Synthetic division by X - x for every x at once, and Horner's rule for each quotient's value at its own x.
    values: Integers = np.zeros(count, np.int64)
    rows = [values]
    for coefficient in vanishing[:0:-1]:
        rows.append((coefficient + points * rows[-1]) % _P)
        values = (values * points + rows[-1]) % _P
    inverses = np.array([pow(int(value), -1, _P) for value in values], np.int64)
    return np.array(rows[:0:-1], np.int64) * inverses % _P
