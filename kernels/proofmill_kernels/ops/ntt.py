"""Number-theoretic transforms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen import Unit
from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer, HostArray, Traits
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.ops.vectors import Expression, Keep, Resident, product_cost
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import Engine, Job, Task
from proofmill_kernels.runtime.cache import Tier

# A tile of this size leaves a multiprocessor room for several.
_TILE_BYTES = 32 << 10
# Neighbours that a tile takes together, so that it reads whole lines.
_LINE_BYTES = 128
_SMALLEST_TILE_BITS = 9
# As in ntt_words.c.
_WORD_TILE_BITS, _WINDOW_BITS, _QUAD_BYTES = 13, 8, 16


def constants(field: Field, values: Sequence[int]) -> HostArray:
    """In the device's own form."""
    return np.frombuffer(field.pack(map(field.to_internal, values)), np.uint8)


class Powers(Expression):
    """scale * base^i for i below 2^bits, or to the power of i's reversal."""

    def __init__(self, field: Field, bits: int, base: int, scale: int = 1, *, reverse: bool = False) -> None:
        super().__init__(field, 1 << bits)
        squares = [base]
        while len(squares) < bits:
            squares.append(squares[-1] ** 2 % field.modulus)
        self._factors = constants(field, [scale, *(squares[::-1] if reverse else squares)])

    def scratch_sizes(self) -> Sequence[int]:
        return [self._factors.nbytes]

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        task.stream.upload(buffers[0], self._factors)
        task.launch(task.kernels(Unit("ntt.c", self.subject))["bit_products"], self.count, out, self.count, buffers[0])


class Scaling:
    """scale * base^i for i below 2^bits, as the two short tables that a pass multiplies by."""

    MOST_BYTES = 4 * (2 << 14) + 1024
    """For a field of one word."""

    def __init__(self, field: Field, bits: int, base: int, scale: int) -> None:
        self.split = 0 if base == 1 else max(1, bits // 2)
        self._tables = [Powers(field, self.split, base, scale)]
        if self.split:
            self._tables.append(Powers(field, max(0, bits - self.split), pow(base, 1 << self.split, field.modulus)))
        self.nbytes = sum(table.nbytes + sum(table.scratch_sizes()) for table in self._tables)

    def fill(self, task: Task, space: Buffer) -> Buffer:
        task.hold(self)
        offset, spare = 0, sum(table.nbytes for table in self._tables)
        for table in self._tables:
            table.compute(task, space.view(offset, table.nbytes), space.view(spare))
            offset, spare = offset + table.nbytes, spare + sum(table.scratch_sizes())
        return space


@dataclass(frozen=True)
class Domain:
    """The 2^bits powers of a root of unity."""

    field: Field
    bits: int
    root: int

    @classmethod
    def of(cls, field: Field, size: int, root: int | None = None) -> "Domain":
        bits, p = size.bit_length() - 1, field.modulus
        if field.generator is None:
            raise InvalidInput("NO_ROOT_OF_UNITY", f"{field.name} has no large roots of unity, and so no NTT")
        if size < 1 or size != 1 << bits:
            raise InvalidInput("WRONG_LENGTH", f"an NTT's size is a power of two, not {size:,}; pad the values")
        if bits > field.two_adicity:
            message = f"{field.name} has NTTs of up to 2^{field.two_adicity} elements, not 2^{bits}"
            raise InvalidInput("NO_ROOT_OF_UNITY", message)
        require_length(size, field, "the NTT")
        if root is None:
            root = field.root_of_unity(bits)
        elif root >= p or (pow(root, size // 2, p) != p - 1 if bits else root != 1):
            raise InvalidInput(
                "WRONG_ROOT", f"the root is not a primitive root of unity of order {size:,} in {field.name}"
            )
        return cls(field, bits, root)

    def subdomain(self, bits: int) -> "Domain":
        return Domain(self.field, bits, pow(self.root, 1 << (self.bits - bits), self.field.modulus))


@contextmanager
def twiddles(engine: Engine, domain: Domain, job: Job, *, afresh: bool = False) -> Iterator[Buffer]:
    """They also serve every subdomain, and stay cached on the device."""
    key = "twiddles", domain.field.modulus, domain.root
    with engine.cache.use(Tier.TABLE, key) as cached:
        if cached is not None and not afresh:
            yield Resident(cached).buffer
            return
    table = engine.run(Keep(Powers(domain.field, max(0, domain.bits - 1), domain.root, reverse=True)), job)
    with table.allocation:
        engine.cache.put(Tier.TABLE, key, table)
        yield Resident(table).buffer


class _Pass(NamedTuple):
    """See ntt_pass in ntt.c."""

    low_bits: int
    high_start: int
    high_bits: int
    stage: int
    stages: int


class Network:
    """The passes of one transform over `count` elements, in columns of 2^bits."""

    def __init__(self, field: Field, bits: int, count: int, flags: Flag, traits: Traits) -> None:
        self._field = field
        self._bits = bits
        self._count = count
        self._flags = flags
        fitting = min(_TILE_BYTES, traits.shared_bytes * 4 // 5) // field.nbytes
        # Short transforms take smaller tiles, to reach more of the device.
        tile = min(fitting.bit_length() - 1, max(_SMALLEST_TILE_BITS, (count * 256 // traits.threads).bit_length() - 1))
        self.passes = [_Pass(tile, tile, 0, 0, bits)] if bits <= tile else self._cut(tile)
        if Flag.UPWARD not in flags:
            self.passes.reverse()

    def _cut(self, tile: int) -> list[_Pass]:
        most = tile - (_LINE_BYTES // self._field.nbytes).bit_length() + 1
        passes, stage = [], 0
        for remaining in range(-(-self._bits // most), 0, -1):
            stages = -(-(self._bits - stage) // remaining)
            spare = tile - stages
            if stage:
                low_bits = min(spare, stage)
                passes.append(_Pass(low_bits, stage, stages, stage, stages))
            elif Flag.REVERSE_OUTPUT in self._flags and Flag.UPWARD not in self._flags:
                passes.append(_Pass(stages, self._bits - spare, spare, 0, stages))  # the top bits become the lowest
            else:
                passes.append(_Pass(tile, tile, 0, 0, stages))
            stage += stages
        return passes

    def run(
        self,
        task: Task,
        buffers: tuple[Buffer, Buffer, Buffer],
        table: Buffer,
        *,
        source_bits: int | None = None,
        factors: Buffer | None = None,
        split: int = 0,
    ) -> None:
        """`buffers` are the source, the place of work and the target. All may be one, unless the output is reversed."""
        source, work, target = buffers
        given_bits = self._bits if source_bits is None else source_bits
        is_aligned = not (source.offset | target.offset | table.offset) % _QUAD_BYTES
        if self._field.words == 1 and not self._flags and given_bits >= _WORD_TILE_BITS and is_aligned:
            self._run_on_words(task, source, target, table, given_bits)
            return
        kernel = task.kernels(Unit("ntt.c", self._field))["ntt_pass"]
        for number, shape in enumerate(self.passes):
            is_first, is_last, flags = number == 0, number == len(self.passes) - 1, self._flags
            flags &= ~(Flag(0) if is_first else Flag.SCALE_INPUT)
            flags &= ~(Flag(0) if is_last else Flag.SCALE_OUTPUT | Flag.REVERSE_OUTPUT)
            slots = 1 << (shape.low_bits + shape.high_bits)
            sizes = self._count, self._bits, given_bits if is_first else self._bits
            arguments = source if is_first else work, target if is_last else work, *sizes, *shape, int(flags), table
            shared_bytes = slots * self._field.nbytes * 5 // 4
            task.stream.launch(kernel, -(-self._count // slots), (*arguments, factors, split), shared_bytes)
            task.check()

    def _run_on_words(self, task: Task, source: Buffer, target: Buffer, table: Buffer, source_bits: int) -> None:
        """The first window reaches down into the second's bits, and leaves those stages to it."""
        kernels, tiles = task.kernels(Unit("ntt_words.c", self._field)), self._count >> _WORD_TILE_BITS
        done, shared_bytes = source_bits, self._field.nbytes << _WORD_TILE_BITS
        while done > _WINDOW_BITS:
            stage, skipped = done - _WINDOW_BITS, -done % _WINDOW_BITS
            arguments = source, target, self._bits, source_bits, stage, skipped, table
            task.stream.launch(kernels["ntt_strided"], tiles, arguments, shared_bytes)
            source, source_bits, done = target, self._bits, stage + skipped
        task.stream.launch(kernels["ntt_contiguous"], tiles, (target, self._bits, table), shared_bytes)
        task.check()


class Ntt(Expression):
    """Between coefficients and the values at coset * root^i, for each of several columns that lie end to end.

    Columns of coefficients in natural order may be shorter than the domain. `table` has the domain's twiddles.
    """

    subject: Field

    def __init__(
        self,
        values: Expression,
        columns: int,
        domain: Domain,
        table: Buffer,
        traits: Traits,
        *,
        inverse: bool = False,
        coset: int = 1,
        reversed_input: bool = False,
        reversed_output: bool = False,
    ) -> None:
        field, bits, p = domain.field, domain.bits, domain.field.modulus
        require_length(columns << bits, field, "the NTT's result")
        if not 0 < coset < p:
            raise InvalidInput("VALUE_OUT_OF_RANGE", f"a coset's shift is a non-zero element of {field.name}")
        self._table = table
        self._source_bits = (values.count // columns).bit_length() - 1
        flags = Flag.UPWARD if reversed_input else Flag(0)
        if reversed_input == reversed_output:
            flags |= Flag.REVERSE_OUTPUT
        if inverse:
            flags |= Flag.INVERSE | Flag.SCALE_OUTPUT
        elif coset != 1:
            flags |= Flag.SCALE_INPUT

        base, scale = (pow(coset, -1, p), pow(2, -bits, p)) if inverse else (coset, 1)
        self._scaling = Scaling(field, bits, base, scale) if inverse or coset != 1 else None
        super().__init__(field, columns << bits, [values])
        self._network = Network(field, bits, self.count, flags, traits)
        self._needs_work_buffer = Flag.REVERSE_OUTPUT in flags and len(self._network.passes) > 1
        self._bits = bits

    def scratch_sizes(self) -> Sequence[int]:
        return [self.nbytes * self._needs_work_buffer, self._scaling.nbytes if self._scaling else 0]

    def cost_each(self) -> float:
        return self._bits / 2 * product_cost(self.subject)

    def compute(self, task: Task, out: Buffer, *buffers: Buffer) -> None:
        source, work, space = buffers
        factors, split = (self._scaling.fill(task, space), self._scaling.split) if self._scaling else (None, 0)
        places = source, work if self._needs_work_buffer else out, out
        self._network.run(task, places, self._table, source_bits=self._source_bits, factors=factors, split=split)


def column_length(values: Expression, columns: int) -> int:
    if values.count % columns:
        raise InvalidInput("WRONG_LENGTH", f"{values.count:,} elements do not make {columns:,} columns of equal length")
    return values.count // columns
