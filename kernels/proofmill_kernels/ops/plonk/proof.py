"""A PLONK proof in progress: the polynomials that stay on the device between its rounds, and what the host keeps."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.plonk.columns import WIRES, Permutation
from proofmill_kernels.ops.plonk.key import Key
from proofmill_kernels.ops.plonk.rows import SPARE
from proofmill_kernels.ops.vectors import Resident, Vector

# A proof's polynomials, as in plonk.c, after the wires. The quotient's parts follow the last committed column.
GRAND_PRODUCT, PUBLIC_INPUTS, COMMITTED = range(WIRES, WIRES + 3)
QUOTIENT_PARTS = 3


class Round(IntEnum):
    """The rounds of a proof."""

    WIRES = 1
    PERMUTATION = 2
    QUOTIENT = 3
    LINEARIZATION = 4
    OPENING = 5


class Term(NamedTuple):
    """A multiple of one of the key's or the proof's polynomials."""

    weight: int
    is_the_keys: bool
    number: int


class Proof:
    """A proof in progress. It answers each round once, since answers to two challenges would undo its blinding."""

    permutation: Permutation
    alpha: int
    zeta: int
    linearization: list[Term]

    def __init__(self, key: Key, key_id: str, space: Vector) -> None:
        """`space` has `length(key)` elements. The proof keeps nothing of the key, which may be evicted meanwhile."""
        self.key_id, self.allocation = key_id, space.allocation
        self.commitments: dict[int, bytes] = {}
        """The commitments to its polynomials so far, in Montgomery form."""
        self.first_part = COMMITTED + key.committed_columns
        """The number of the quotient's first part."""
        self._space, self._length = Resident(space), key.size + SPARE
        self.wire_values = self.polynomials(self.first_part, QUOTIENT_PARTS).slice(0, WIRES * key.size)
        """The wires' values on the rows, which lie where the quotient will."""
        self._done = 0
        self._lock = threading.Lock()

    @staticmethod
    def length(key: Key) -> int:
        return (COMMITTED + key.committed_columns + QUOTIENT_PARTS) * (key.size + SPARE)

    def polynomials(self, first: int, count: int = 1) -> Resident:
        return self._space.slice(first * self._length, count * self._length)

    @contextmanager
    def in_round(self, asked: Round) -> Iterator[None]:
        """Runs the next round. One that fails has told the caller nothing, and so may be tried again."""
        if not self._lock.acquire(blocking=False):
            raise InvalidInput("another call is in a round of this proof; start a new proof", "ROUND_OUT_OF_ORDER")
        try:
            if asked != self._done + 1:
                message = f"this is round {asked:d}, and the proof has had round {self._done}; start a new proof"
                raise InvalidInput(message, "ROUND_OUT_OF_ORDER")
            yield
            self._done += 1
        finally:
            self._lock.release()
