"""The memory and the kernels of one proof, with the operations on tables that its stages share."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import isqrt
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proofmill_kernels.codegen import Source, Unit
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.ops.swirl.parameters import FIELD, HASH
from proofmill_kernels.runtime import Task
from proofmill_kernels.runtime.arguments import CheckedKernel

TABLES, GKR, BATCH, STACKING, WHIR = (
    Source.beside(__name__, f"{name}.c", subjects=[FIELD], self_test="small_proof")
    for name in ("tables", "gkr", "batch", "stacking", "whir")
)
TRANSCRIPT = Source.beside(__name__, "transcript.c", subjects=[HASH], self_test="small_proof")

UNITS = [TRANSCRIPT.unit(HASH), *(source.unit(FIELD) for source in (TABLES, GKR, BATCH, STACKING, WHIR))]

Arguments = dict[str, Argument]

WORD, ELEMENT = 4, 16
"""The size of an element of the base field, and that of one of the extension."""
NOTHING = 0xFFFFFFFF
"""A word that stands for no row or no index."""
ELEMENT_PRODUCT_COST = 1.0
"""What a product in the extension costs, in 256-bit products."""

UNBOUNDED = Buffer(None, 0, 1 << 60)
"""Any buffer of a rehearsal."""

_ALIGNMENT = 256
_FAN_IN = 32


def montgomery(values: ArrayLike) -> NDArray[np.uint32]:
    """Converts elements of the base field to the device's form."""
    return (np.asarray(values, np.int64) * FIELD.to_internal(1) % FIELD.modulus).astype(np.uint32)


def canonical(words: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Converts the bytes of elements on the device to integers."""
    inverse = pow(FIELD.radix, -1, FIELD.modulus)
    return (words.view(np.uint32).astype(np.int64) * inverse % FIELD.modulus).astype(np.uint32)


def length(table: Buffer) -> int:
    return table.nbytes // ELEMENT


def entries(table: Buffer, first: int, count: int = 1) -> Buffer:
    return table.view(ELEMENT * first, ELEMENT * count)


def _side(matrix: Buffer) -> int:
    return isqrt(matrix.nbytes // WORD)


class _Idle:
    """A stand-in for a task, its stream and its kernels, which does nothing whatever it is asked."""

    def __init__(self, traits: Traits) -> None:
        self.traits = traits

    def __getattr__(self, name: str) -> Self:
        return self

    def __getitem__(self, name: str) -> Self:
        return self

    def __call__(self, *arguments: Any, **named: Any) -> Self:
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter(())


class Workspace:
    """A stack of scratch memory, and the record of all that a proof sends and draws, which the host reads at its end.

    A proof is first rehearsed in a workspace that touches no device, and that gives the exact size of both.
    """

    def __init__(self, task: Task, kernels: Mapping[str, CheckedKernel], scratch: Buffer, record: Buffer) -> None:
        self.task, self.stream, self._kernels = task, task.stream, kernels
        self.is_rehearsal = scratch is UNBOUNDED
        self.scratch_bytes = self.record_bytes = 0
        """The most of each that it has used."""
        self.lanes = 1 << task.traits.threads.bit_length() - 1
        """The power of two of threads that share a long sum."""
        self._scratch, self._record, self._top = scratch, record, 0

    @classmethod
    def of(cls, task: Task, units: Sequence[Unit], scratch_bytes: int, record_bytes: int) -> Self:
        task.prepare([], units)
        kernels = ChainMap(*(cast(dict[str, CheckedKernel], task.kernels(unit)) for unit in units))
        task.stream.fill(record := task.allocate(record_bytes), 0)
        return cls(task, kernels, task.allocate(scratch_bytes), record)

    @classmethod
    def rehearsal(cls, traits: Traits) -> Self:
        return cls(cast(Task, idle := _Idle(traits)), cast(Mapping[str, CheckedKernel], idle), UNBOUNDED, UNBOUNDED)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Frees at its end what is allocated inside. Launches run in order, so none that is queued loses its memory."""
        top = self._top
        yield
        self._top = top

    def allocate(self, nbytes: int) -> Buffer:
        start, self._top = self._top, self._top + -(-nbytes // _ALIGNMENT) * _ALIGNMENT
        self.scratch_bytes = max(self.scratch_bytes, self._top)
        return self._scratch.view(start, nbytes)

    def table(self, count: int) -> Buffer:
        return self.allocate(ELEMENT * count)

    def zeros(self, count: int) -> Buffer:
        self.stream.fill(table := self.table(count), 0)
        return table

    def upload(self, words: ArrayLike) -> Buffer:
        array = np.ascontiguousarray(words, np.uint32).reshape(-1).view(np.uint8)
        buffer = self.allocate(array.nbytes)
        if array.nbytes:
            self.task.upload_constant(buffer, array)
        return buffer

    def record(self, nbytes: int) -> Buffer:
        """Returns the next part of the record, which is zero."""
        start, self.record_bytes = self.record_bytes, self.record_bytes + -(-nbytes // ELEMENT) * ELEMENT
        return self._record.view(start, nbytes)

    def read_record(self) -> NDArray[np.uint32]:
        return canonical(self.task.read(self._record))

    def launch(self, name: str, items: int, /, **arguments: Argument) -> None:
        self.task.launch(self._kernels[name], items, **arguments)

    def launch_in_steps(self, name: str, items: int, cost: float, /, **arguments: Argument) -> None:
        """Cuts a launch that may be long into several, between which the call can be cancelled."""
        for first, count in self.task.steps(items, max(cost / items, ELEMENT_PRODUCT_COST)):
            self.launch(name, count, first=first, count=count, **arguments)

    def sum_rows(self, rows: Buffer, row_bytes: int, leaving: int = 1) -> Buffer:
        """Adds up rows of partial sums, until at most so many are left."""
        while (count := rows.nbytes // row_bytes) > leaving:
            out = self.allocate(-(-count // _FAN_IN) * row_bytes)
            words = out.nbytes // WORD
            self.launch("sum_rows", words, rows=rows, words=rows.nbytes // WORD, out=out, count=words)
            rows = out
        return rows

    def powers(self, base: Buffer, exponents: int | ArrayLike) -> Buffer:
        """Returns the powers of an element with these exponents or, given a number, so many of its first ones."""
        listed = None if isinstance(exponents, int) else self.upload(exponents)
        out = self.table(count := listed.nbytes // WORD if listed else cast(int, exponents))
        self.launch("ext_powers", count, base=base, exponents=listed, out=out, count=count)
        return out

    def multiply(self, matrix: Buffer, vectors: Buffer, out: Buffer | None = None) -> Buffer:
        """Returns the products of a square matrix of the base field with the vectors that lie end to end."""
        out, size = out or self.table(length(vectors)), _side(matrix)
        self.launch(
            "matrix_products", length(out), matrix=matrix, size=size, vectors=vectors, out=out, count=length(out)
        )
        return out

    def lagrange_basis(self, inverse_dft: Buffer, point: Buffer, out: Buffer | None = None) -> Buffer:
        """Returns the Lagrange basis of a chunk's rows at a point's first coordinate."""
        return self.multiply(inverse_dft, self.powers(entries(point, 0), _side(inverse_dft)), out)

    def fold(self, table: Buffer, x: Buffer) -> Buffer:
        out = self.table(count := length(table) // 2)
        self.launch("fold_pairs", count, table=table, x=x, out=out, count=count)
        return out

    def fold_chunks(self, table: Buffer, basis: Buffer) -> Buffer:
        out, bits = self.table(count := length(table) // length(basis)), length(basis).bit_length() - 1
        self.launch("fold_chunks", count, table=table, basis=basis, skip_bits=bits, out=out, count=count)
        return out

    def product_round(self, a: Buffer, b: Buffer) -> Buffer:
        """Returns rows that add up to the values at 1 and 2 of the next round of the sumcheck of a b."""
        partials = self.table(2 * (lanes := min(pairs := length(a) // 2, self.lanes)))
        self.launch("product_round", lanes, a=a, b=b, pairs=pairs, partials=partials, lanes=lanes)
        return partials

    def eq_suffixes(self, point: Buffer) -> Buffer:
        """Returns a table that has, from entry 2^s on, eq of the point's last s coordinates."""
        out = self.table(2 << length(point))
        self.launch("eq_suffixes", length(out) - 1, point=point, bits=length(point), out=out)
        return out

    def eq_halves(
        self,
        bits: int,
        *,
        seeds: Buffer | None = None,
        tail: Buffer | None = None,
        gamma: Buffer | None = None,
        slope: int = 1,
    ) -> Buffer:
        """Returns the factors of eq(point) for the low `bits // 2` bits and the others; see eq_halves in tables.c."""
        low, squared = bits // 2, bits - (length(tail) if tail else 0)
        out = self.table(count := (length(seeds) if seeds else 1) * ((1 << low) + (1 << bits - low)))
        points = {"seeds": seeds, "squared": squared, "tail": tail, "gamma": gamma, "slope": slope}
        self.launch("eq_halves", count, **points, low_bits=low, bits=bits, out=out, count=count)
        return out
