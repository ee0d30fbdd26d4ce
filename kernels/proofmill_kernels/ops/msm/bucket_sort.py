"""Launches digits.c and bucket_sort.c, a radix sort that makes the entries of each MSM bucket adjacent."""

from collections.abc import Sequence
from typing import NamedTuple

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import Buffer, Traits
from proofmill_kernels.devices.protocol import Argument
from proofmill_kernels.ops.msm.chunks import Run
from proofmill_kernels.ops.msm.windows import Windows
from proofmill_kernels.params import GROUPS, Field
from proofmill_kernels.runtime import Task
from proofmill_kernels.runtime.task import ErrorFlag

DIGITS = Source.beside(__name__, "digits.c", subjects=[group.scalar for group in GROUPS.values()], self_test="msm")

BUCKET_SORT = Source.beside(__name__, "bucket_sort.c", subjects=[None], self_test="msm")

ENTRY_BYTES = 8

_CLAIM_BYTES = 8
_SHORTEST_TILE = 2048


class Digits(NamedTuple):
    """How scalars become entries."""

    windows: Windows
    row_length: int
    """The distance from one row of the table to the next."""
    error_flags: Sequence[ErrorFlag]
    """One for all the items, or adjacent ones for each."""

    def arguments(self, run: Run) -> dict[str, Argument]:
        """Returns the arguments that the kernels of digits.c have in common."""
        windows, flag_step = self.windows, int(len(self.error_flags) > 1)
        return {
            "scalars": run.buffer,
            "count": run.count,
            "width": run.form.width,
            "layout": run.form.layout,
            "first": run.start,
            "length": run.form.count,
            "first_key": run.item * windows.buckets,
            "key_step": windows.buckets,
            "flag_step": flag_step,
            "error_flags": self.error_flags[run.item * flag_step].buffer,
            "windows": windows.count,
            "window_bits": windows.window_bits,
            "row_bits": windows.row_bits,
            "row_length": self.row_length,
        }


class _Pass(NamedTuple):
    """A pass that splits each of `parts` parts by `bits` bits of the key, from bit `shift` on."""

    parts: int
    shift: int
    bits: int
    longest_tile: int

    def shared_bytes(self, entries: int) -> int:
        """Returns the size of a `tile_bins`."""
        return entries * ENTRY_BYTES + (8 << self.bits) + 4


class _Target(NamedTuple):
    """What a pass writes."""

    entries: Buffer
    length: Buffer
    """The word that counts the entries."""
    ends: Buffer
    """A word for each bin: its size, and then its end."""
    claims: Buffer
    cell: int
    """The number of entries to a multiple of which each bin is padded."""


class BucketSort:
    """The passes of a radix sort of the digits of `items` MSMs: at most `capacity` entries, padding included."""

    def __init__(self, field: Field, windows: Windows, items: int, capacity: int, traits: Traits) -> None:
        self.units = DIGITS.unit(field), BUCKET_SORT.unit()
        self._multiprocessors = traits.multiprocessors
        keys = items * windows.buckets
        key_bits = max(1, (keys - 1).bit_length())
        # Bins take at most a sixth of the shared memory, which leaves a tile several entries for each.
        most_bits = (traits.shared_bytes // (6 * ENTRY_BYTES)).bit_length() - 1
        self._passes: list[_Pass] = []
        shift = key_bits
        for remaining in range(-(-key_bits // most_bits), 0, -1):
            bits = shift // remaining
            longest = (traits.shared_bytes - (8 << bits) - 4) // ENTRY_BYTES
            self._passes.append(_Pass(((keys - 1) >> shift) + 1, shift - bits, bits, longest))
            shift -= bits

        # The number of entries after each pass, then the ends of each pass's bins.
        counters = len(self._passes) + sum(each.parts << each.bits for each in self._passes)
        # Whole scalars fill at least half a tile. Each item or part may cut a tile in two.
        claims = max(
            2 * capacity // each.longest_tile + traits.multiprocessors + max(items, each.parts) + 1 << each.bits
            for each in self._passes
        )
        self.scratch_sizes = [capacity * ENTRY_BYTES, capacity * ENTRY_BYTES, 4 * counters, _CLAIM_BYTES * claims]

    def run(
        self, task: Task, runs: Sequence[Run], digits: Digits, cell: int, scratch: Sequence[Buffer]
    ) -> tuple[Buffer, Buffer, Buffer]:
        """Sorts, and pads buckets to multiples of `cell`. Returns the entries, their count's word and a free buffer."""
        out, entries, counters, claims = scratch
        task.stream.fill(counters.view(0, self.scratch_sizes[2]), 0)
        count = sum(run.count for run in runs)
        ends, source = counters.view(4 * len(self._passes)), None
        for number, pass_ in enumerate(self._passes):
            target = _Target(out, kept := counters.view(4 * number, 4), ends, claims, 1 if pass_.shift else cell)
            if source is None:
                self._from_scalars(task, pass_, runs, count, digits, target)
            else:
                self._from_entries(task, pass_, source, count * digits.windows.count, target)
            source, ends = target, ends.view(4 * (pass_.parts << pass_.bits))
            entries, out = out, entries
        return entries, kept, out

    def _tile(self, count: int, shortest: int, longest: int) -> int:
        """Returns how much of `count` a block takes. The tiles make whole waves, of one on each multiprocessor."""
        tiles = -(-count // (longest * self._multiprocessors)) * self._multiprocessors
        return min(longest, max(shortest, -(-count // tiles)))

    def _from_scalars(
        self, task: Task, pass_: _Pass, runs: Sequence[Run], count: int, digits: Digits, target: _Target
    ) -> None:
        kernels, windows = task.kernels(self.units[0]), digits.windows.count
        scatter, longest = kernels["digits_scatter"], pass_.longest_tile // windows
        if longest > scatter.block_size:
            longest -= longest % scatter.block_size
        tile = self._tile(count, _SHORTEST_TILE // windows, longest)
        launches, claims = [], target.claims
        for run in runs:
            tiles = -(-run.count // tile)
            own = claims.view(0, _CLAIM_BYTES * tiles << pass_.bits)
            common = dict(digits.arguments(run), shift=pass_.shift, bits=pass_.bits, tile=tile, claims=own)
            task.launch_blocks(kernels["digits_count"], tiles, 4 << pass_.bits, sizes=target.ends, **common)
            launches.append((tiles, common))
            claims = claims.view(own.nbytes)
        self._place(task, pass_, target)
        for tiles, common in launches:
            shared_bytes = pass_.shared_bytes(tile * windows)
            task.launch_blocks(scatter, tiles, shared_bytes, ends=target.ends, out=target.entries, **common)

    def _from_entries(self, task: Task, pass_: _Pass, source: _Target, count: int, target: _Target) -> None:
        kernels, tile = task.kernels(self.units[1]), self._tile(count, _SHORTEST_TILE, pass_.longest_tile)
        scatter, tiles = kernels["bucket_sort_scatter"], -(-count // tile)
        common: dict[str, Argument] = {
            "entries": source.entries,
            "entry_count": source.length,
            "part_ends": source.ends,
            "shift": pass_.shift,
            "bits": pass_.bits,
            "tile": tile,
            "claims": target.claims.view(0, _CLAIM_BYTES * (tiles + pass_.parts) << pass_.bits),
        }
        task.launch_blocks(kernels["bucket_sort_count"], tiles, 4 << pass_.bits, sizes=target.ends, **common)
        self._place(task, pass_, target)
        task.launch_blocks(scatter, tiles, pass_.shared_bytes(tile), ends=target.ends, out=target.entries, **common)

    def _place(self, task: Task, pass_: _Pass, target: _Target) -> None:
        task.launch_blocks(
            task.kernels(self.units[1])["bucket_sort_place"],
            pass_.parts,
            4,
            sizes=target.ends,
            bits=pass_.bits,
            cell=target.cell,
            out=target.entries,
            kept=target.length,
        )
