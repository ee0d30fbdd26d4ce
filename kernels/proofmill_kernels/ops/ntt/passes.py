"""Launches ntt.c and ntt_words.c, with an NTT's butterfly stages grouped into a few passes over memory."""

from functools import cached_property
from typing import NamedTuple

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Ntt as Flag
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.params import FIELDS, HASHES, Field
from proofmill_kernels.runtime import Task

NTT = Source.beside(
    __name__, "ntt.c", subjects=[field for field in FIELDS.values() if field.generator], self_test="transforms"
)

NTT_WORDS = Source.beside(
    __name__, "ntt_words.c", subjects=[hash_.field for hash_ in HASHES.values()], self_test="word_transform"
)

# A tile of this size leaves a multiprocessor room for several.
_TILE_BYTES = 32 << 10
# Neighbours that a tile takes together, so that it reads whole lines.
_LINE_BYTES = 128
_SMALLEST_TILE_BITS = 9
# As in ntt_words.c.
_WORD_TILE_BITS, _WINDOW_BITS, _QUAD_BYTES = 13, 8, 16


class _Pass(NamedTuple):
    """The tile and the stages of one pass. The fields are parameters of ntt_pass in ntt.c."""

    low_bits: int
    high_start: int
    high_bits: int
    stage: int
    stages: int


class NttPasses:
    """The launches of one NTT over `count` elements, in columns of 2^bits.

    A pass runs several stages on a tile in shared memory. The butterflies are Cooley-Tukey, or with the flag UPWARD
    Gentleman-Sande.
    """

    def __init__(self, field: Field, bits: int, count: int, flags: Flag, traits: Traits) -> None:
        self._field = field
        self._bits = bits
        self._count = count
        self._flags = flags
        self._threads = traits.threads
        fitting = min(_TILE_BYTES, traits.shared_bytes * 4 // 5) // field.nbytes
        # Short transforms take smaller tiles, to reach more of the device.
        tile = min(fitting.bit_length() - 1, max(_SMALLEST_TILE_BITS, (count * 256 // traits.threads).bit_length() - 1))
        self.passes = [_Pass(tile, tile, 0, 0, bits)] if bits <= tile else self._cut(tile)
        if Flag.UPWARD not in flags:
            self.passes.reverse()

    def _cut(self, tile: int) -> list[_Pass]:
        # A transform too short to fill the device waits for its launches and not for memory, so half lines will do.
        line = _LINE_BYTES // 2 if self._count <= self._threads else _LINE_BYTES
        most = tile - (line // self._field.nbytes).bit_length() + 1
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
        """Queues the passes.

        `buffers` are source, scratch and target, which may be one unless the output is reversed.
        """
        source, work, target = buffers
        given_bits = self._bits if source_bits is None else source_bits
        is_aligned = not (source.offset | target.offset | table.offset) % _QUAD_BYTES
        if self._field.words == 1 and not self._flags and given_bits >= _WORD_TILE_BITS and is_aligned:
            self._run_on_words(task, source, target, table, given_bits)
            return
        kernel = task.kernels(NTT.unit(self._field))["ntt_pass"]
        for number, (blocks, shared_bytes, fixed) in enumerate(self._launches):
            is_first, is_last = number == 0, number == len(self.passes) - 1
            task.launch_blocks(
                kernel,
                blocks,
                shared_bytes,
                source=source if is_first else work,
                target=target if is_last else work,
                source_bits=given_bits if is_first else self._bits,
                twiddles=table,
                factors=factors,
                split=split,
                **fixed,
            )
            task.check()

    @cached_property
    def _launches(self) -> list[tuple[int, int, dict[str, int]]]:
        """Each pass's blocks, its shared memory, and those of its arguments that no run changes."""
        launches = []
        for number, shape in enumerate(self.passes):
            flags = self._flags & ~(Flag(0) if number == 0 else Flag.SCALE_INPUT)
            flags &= ~(Flag(0) if number == len(self.passes) - 1 else Flag.SCALE_OUTPUT | Flag.REVERSE_OUTPUT)
            slots = 1 << (shape.low_bits + shape.high_bits)
            fixed = {"count": self._count, "size_bits": self._bits, "flags": int(flags), **shape._asdict()}
            launches.append((-(-self._count // slots), slots * self._field.nbytes * 5 // 4, fixed))
        return launches

    def _run_on_words(self, task: Task, source: Buffer, target: Buffer, table: Buffer, source_bits: int) -> None:
        """Queues ntt_words.c's passes of eight stages. The first skips those stages that the second also covers."""
        kernels, tiles = task.kernels(NTT_WORDS.unit(self._field)), self._count >> _WORD_TILE_BITS
        done, shared_bytes = source_bits, self._field.nbytes << _WORD_TILE_BITS
        while done > _WINDOW_BITS:
            stage, skipped = done - _WINDOW_BITS, -done % _WINDOW_BITS
            task.launch_blocks(
                kernels["ntt_strided"],
                tiles,
                shared_bytes,
                source=source,
                target=target,
                size_bits=self._bits,
                source_bits=source_bits,
                stage=stage,
                skipped=skipped,
                table=table,
            )
            source, source_bits, done = target, self._bits, stage + skipped
        task.launch_blocks(
            kernels["ntt_contiguous"], tiles, shared_bytes, data=target, size_bits=self._bits, table=table
        )
        task.check()
