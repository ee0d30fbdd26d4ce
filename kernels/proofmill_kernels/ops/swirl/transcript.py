"""The Fiat-Shamir transcript of a proof. It stays on the device, so that no round waits for the host."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.swirl.parameters import HASH
from proofmill_kernels.ops.swirl.workspace import ELEMENT, NOTHING, WORD, Workspace

Piece = int | Buffer
"""A part of an encoded proof: a word that the host knows, or some of the record."""

# One thread adds up so many rows of a short message sooner than another launch would.
_ROWS_A_THREAD = 32
_SHORT_MESSAGE_BYTES = 8 * ELEMENT
_TRIALS_AT_ONCE = 4  # as in transcript.c


class Claim(NamedTuple):
    """What a stage of a proof leaves: its part of the encoding, and the point at which the next one goes on."""

    pieces: list[Piece]
    point: Buffer


class Transcript:
    """A duplex sponge on the device. What it sends and draws lies in the workspace's record."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._sponge = space.allocate(WORD * (HASH.width + 2))
        space.stream.fill(self._sponge, 0)

    def send(self, rows: Buffer, count: int | None = None, *, drawing: Buffer | None = None) -> Buffer:
        """Observes a message and returns it, and then fills `drawing` with samples.

        With a `count` of extension elements, the message is the sum of the rows of that length.
        """
        space, nbytes = self._space, rows.nbytes if count is None else ELEMENT * count
        message = space.record(nbytes)
        with space.scope():
            rows = space.sum_rows(rows, nbytes, _ROWS_A_THREAD if nbytes <= _SHORT_MESSAGE_BYTES else 1)
            self._exchange(rows, message, drawing)
        return message

    def draw(self, count: int = 1) -> Buffer:
        """Returns so many challenges, which are extension elements."""
        return self.fill(self._space.record(ELEMENT * count))

    def fill(self, drawing: Buffer) -> Buffer:
        """Fills a buffer with samples."""
        self._exchange(None, None, drawing)
        return drawing

    def grind(self, bits: int) -> Buffer:
        """Sends the least witness to a proof of work, and returns it. With no bits it is 0, and is not observed."""
        space, witness = self._space, self._space.record(WORD)
        if bits:
            with space.scope():
                space.stream.fill(found := space.allocate(2 * WORD), NOTHING)
                lanes = min(space.lanes, max(1, (1 << bits) // _TRIALS_AT_ONCE))
                space.launch("find_witness", lanes, sponge=self._sponge, bits=bits, found=found, lanes=lanes)
                space.launch("send_witness", 1, sponge=self._sponge, found=found, message=witness)
            space.task.checkpoint()
        return witness

    def _exchange(self, rows: Buffer | None, message: Buffer | None, drawn: Buffer | None) -> None:
        words, width, draws = (buffer.nbytes // WORD if buffer else 0 for buffer in (rows, message, drawn))
        buffers = {"sponge": self._sponge, "rows": rows, "message": message, "drawn": drawn}
        self._space.launch("exchange", 1, **buffers, words=words, width=width, draws=draws)
        self._space.task.check()


def counted(table: Buffer) -> list[Piece]:
    """Encodes extension elements after their number."""
    return [table.nbytes // ELEMENT, table]


def encode(pieces: Iterable[Piece], record: NDArray[np.uint32]) -> bytes:
    """Joins pieces, given the record's words as integers."""
    data = record.astype("<u4").tobytes()
    return b"".join(
        piece.to_bytes(WORD, "little") if isinstance(piece, int) else data[piece.offset : piece.offset + piece.nbytes]
        for piece in pieces
    )
