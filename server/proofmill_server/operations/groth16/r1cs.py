"""Reads circom's .r1cs files, which hold a circuit's three constraint matrices."""

from array import array

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from proofmill.formats.identify import malformed
from proofmill.formats.r1cs import R1cs
from proofmill_kernels.ops.groth16 import Circuit
from proofmill_kernels.ops.sparse import Terms
from proofmill_kernels.params import CURVES

_TERM_WORDS = 9  # a signal and its coefficient


def read_circuit(content: memoryview, label: str) -> Circuit:
    file = R1cs.parse(content, label)
    starts, shape = _starts(file.body, 3 * file.constraints, label), (file.domain_size, file.signals)
    a, b, c = (_terms(file.body, starts[i:-1:3], starts[i + 1 :: 3], shape, label) for i in range(3))
    matrices = [_with_public_rows(a, file.constraints, file.public), b, c]
    return Circuit(CURVES[file.curve], file.signals, file.public, file.domain_size, matrices)


def _starts(body: memoryview, count: int, label: str) -> NDArray[np.int64]:
    """Returns the word at which each linear combination begins, with its number of terms, and where the last ends."""
    words, starts, position = body[: body.nbytes // 4 * 4].cast("I"), array("q", [0]), 0
    try:
        for _ in range(count):
            position += 1 + _TERM_WORDS * words[position]
            starts.append(position)
    except IndexError:
        position = -1
    if 4 * position != body.nbytes:
        raise malformed(label, f"section 2 does not hold the {count // 3:,} constraints that its header counts")
    return np.frombuffer(starts, np.int64)


def _terms(
    body: memoryview, starts: NDArray[np.int64], stops: NDArray[np.int64], shape: tuple[int, int], label: str
) -> Terms:
    lengths = (stops - starts) // _TERM_WORDS
    rows = np.repeat(np.arange(len(starts), dtype=np.uint32), lengths)
    if not len(rows):
        return Terms(shape, rows, rows, np.zeros((0, 32), np.uint8))
    places = np.repeat(starts + 1 - _TERM_WORDS * (np.cumsum(lengths) - lengths), lengths) + _TERM_WORDS * np.arange(
        len(rows)
    )
    terms = sliding_window_view(np.frombuffer(body, np.uint32), _TERM_WORDS)[places]
    if (outside := terms[:, 0] >= shape[1]).any():
        first = outside.argmax()
        raise malformed(label, f"constraint {rows[first]:,} names signal {terms[first, 0]:,}, of only {shape[1]:,}")
    return Terms(shape, rows, terms[:, 0], terms.view(np.uint8)[:, 4:])


def _with_public_rows(a: Terms, constraints: int, public: int) -> Terms:
    """Adds a row for the constant and for each public signal, which keeps their polynomials independent."""
    signals, ones = np.arange(public + 1, dtype=np.uint32), np.zeros((public + 1, 32), np.uint8)
    ones[:, 0] = 1
    rows, columns = np.concatenate([a.rows, constraints + signals]), np.concatenate([a.columns, signals])
    return Terms(a.shape, rows, columns, np.concatenate([a.coefficients, ones]))
