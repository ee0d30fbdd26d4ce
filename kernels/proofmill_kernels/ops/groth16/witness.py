"""Stages a batch of witnesses, each in full or with one byte for a small signal, and decodes it in one launch."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from proofmill_kernels.codegen.constants import Flaw
from proofmill_kernels.devices import Buffer, HostArray
from proofmill_kernels.errors import InvalidInput, Miscomputed, OutOfMemory
from proofmill_kernels.ops.encodings import Encoding, describer, layout_of
from proofmill_kernels.ops.groth16.gather import Gather
from proofmill_kernels.ops.groth16.key import EXTRA_SIGNALS, KeyHeader
from proofmill_kernels.ops.groth16.quotient import GROTH16
from proofmill_kernels.ops.limits import whole_count
from proofmill_kernels.params import Field
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes, Task

WIDE = 255
"""Among a witness's small values, this marks a signal that is the next of its `values`."""

_ELEMENT_BYTES = 32
FACTOR_BYTES = 4 * _ELEMENT_BYTES
"""The size of a witness's factors, which are r, s, 1 and 1."""

_ONE = (1).to_bytes(_ELEMENT_BYTES, "little")
_ALL_ONES = 0xFFFFFFFF
_DESCRIPTOR = struct.Struct("<5I12x")  # as in groth16.c
# Up to this size, gathering a part on the host takes less time than a copy of its own to the device.
_GATHERED_BYTES = 1 << 20
# A larger part goes up in steps of this size, as it arrives.
_STEP_BYTES = 8 << 20

Part = HostBytes | Buffer


class Witness:
    """The values of a circuit's signals, on the host or on the device.

    Either every signal is in `values`, or `small` has a byte for each and `values` has those marked WIDE.
    """

    commitment_sum = b""
    """For a key with commitments, the sum of this witness's: a trusted point in Montgomery form."""

    def __init__(self, header: KeyHeader, values: Part, encoding: Encoding, small: HostArray | None = None) -> None:
        field = header.curve.g1.scalar
        self.layout = layout_of(field, encoding)
        self.wide = whole_count(_size(values), field.nbytes, "witness", f"{encoding} elements of {field.name}")
        count = self.wide if small is None else len(small)
        if count != header.signals:
            raise InvalidInput(
                f"has {count:,} signals and the key's circuit has {header.signals:,}; they are not of the same circuit",
                "WITNESS_MISMATCH",
                label="the witness",
            )
        self.parts = [values]
        """Its values and, if it has them, its small values and the positions of the wide ones."""
        if small is not None:
            positions = np.flatnonzero(small == WIDE).astype(np.uint32)
            if len(positions) != self.wide:
                message = f"marks {len(positions):,} signals as wide, and has {self.wide:,} wide values"
                raise InvalidInput(message, "WRONG_LENGTH", label="the witness")
            self.parts += HostBytes(small), HostBytes(positions.view(np.uint8))


def draw_factors(field: Field, count: int, entropy: Callable[[int], bytes]) -> list[bytes]:
    """Returns the factors of `count` proofs. Each secret is twice as long as the modulus before it is reduced."""
    pool, size = entropy(4 * count * field.nbytes), 2 * field.nbytes
    drawn = field.pack([int.from_bytes(pool[at : at + size], "little") for at in range(0, len(pool), size)])
    return [drawn[at : at + size] + _ONE + _ONE for at in range(0, len(drawn), size)]


def usual_size(number: int) -> int:
    """Rounds up to 1, 2, 3, 4, 6, 8, 12 and so on, so that batches fall into few shapes."""
    step = 1 << max(0, (number - 1).bit_length() - 2)
    return -(-number // step) * step


class Batch(NamedTuple):
    """Witnesses as `witnesses_decode` of groth16.c takes them."""

    rows: int
    """The number of witnesses, with the blanks that follow them."""
    factors: Sequence[bytes]
    """The factors of each witness that is no blank."""
    parts: Sequence[Part]
    """The batch's bytes. On the device, each part starts at the next whole element."""

    def device_bytes(self) -> int:
        return sum(_elements(_size(part)) for part in self.parts) * _ELEMENT_BYTES

    def report_bytes(self, header: KeyHeader) -> int:
        return self.rows * (3 + header.public) * _ELEMENT_BYTES

    def decode(self, task: Task, header: KeyHeader, raw: Buffer, rows: Buffer, reports: Buffer) -> None:
        """Queues the copies to `raw`, and the decoding from there into `rows`."""
        offset = 0
        for part in self.parts:
            if isinstance(part, Buffer):
                if part.nbytes:
                    task.stream.copy(raw.view(offset, part.nbytes), part)
            else:
                step = _STEP_BYTES if task.is_arriving(part) else max(1, _size(part))
                for start in range(0, _size(part), step):
                    task.receive(raw.view(offset + start, min(step, _size(part) - start)), part, start)
            offset += _elements(_size(part)) * _ELEMENT_BYTES
        task.stream.fill(reports, _ALL_ONES)
        length = header.signals + EXTRA_SIGNALS
        task.launch(
            task.kernels(GROTH16.unit(header.curve.g1.scalar))["witnesses_decode"],
            self.rows * length,
            batch=raw,
            rows=rows,
            count=self.rows * length,
            length=length,
            reports=reports,
            leading=header.public + 1,
        )

    def public_signals(self, header: KeyHeader, reports: HostArray) -> list[bytes | InvalidInput]:
        """Returns each witness's public signals, little-endian, or what is wrong with it."""
        data, size, element = reports.tobytes(), reports.nbytes // self.rows, _ELEMENT_BYTES

        def outcome(report: bytes, factors: bytes) -> bytes | InvalidInput:
            if report[element : 2 * element] != factors[:element]:
                raise Miscomputed("the device did not load a witness; try again, and check the device's health")
            if (flawed := int.from_bytes(report[:4], "little")) != _ALL_ONES:
                return describer("witness", header.curve.g1.scalar)(flawed, Flaw.NOT_REDUCED)
            if report[2 * element : 3 * element] != _ONE:
                return InvalidInput("a witness starts with the constant 1", "UNSATISFIED_WITNESS", index=0)
            return report[3 * element :]

        return [outcome(data[i * size : (i + 1) * size], factors) for i, factors in enumerate(self.factors)]


@contextmanager
def staged(
    engine: Engine, host: Engine, witnesses: Sequence[Witness], factors: Sequence[bytes], rows: int, budget: CallBudget
) -> Iterator[Batch]:
    """Yields the witnesses as a batch of `rows`, with their short parts gathered so that one copy takes them up."""
    parts = [part for witness in witnesses for part in witness.parts]
    short = {i: p for i, p in enumerate(parts) if isinstance(p, HostBytes) and p.array.nbytes <= _GATHERED_BYTES}
    long = {i: part for i, part in enumerate(parts) if i not in short}
    places: dict[int, int] = {}

    def lay_out(chosen: Mapping[int, Part], start: int) -> int:
        for i, part in chosen.items():
            places[i], start = start, start + _elements(_size(part))
        return start

    gathered_size = usual_size(lay_out(short, rows * (FACTOR_BYTES // _ELEMENT_BYTES + 1)))
    lay_out(long, gathered_size)

    descriptors, place = [], (places[i] for i in range(len(parts)))
    for witness in witnesses:
        values, small, positions = [next(place) for _ in witness.parts] + [0] * (3 - len(witness.parts))
        descriptors.append(_DESCRIPTOR.pack(values, witness.layout, small, positions, witness.wide))
    head = b"".join(factors).ljust(rows * FACTOR_BYTES, b"\0") + b"".join(descriptors).ljust(
        rows * _ELEMENT_BYTES, b"\0"
    )

    for data in short.values():
        if not data.is_complete():
            data.require(data.array.nbytes, budget)
    arrays = [(0, np.frombuffer(head, np.uint8)), *((places[i] * _ELEMENT_BYTES, p.array) for i, p in short.items())]
    with _host_memory(engine, gathered_size * _ELEMENT_BYTES) as gathered:
        host.run(Gather(gathered, arrays), budget)
        yield Batch(rows, factors, [HostBytes(gathered), *long.values()])


@contextmanager
def _host_memory(engine: Engine, nbytes: int) -> Iterator[HostArray]:
    """Lends pinned memory or, if clients' buffers have taken all of that, ordinary memory."""
    pinned = None
    with suppress(OutOfMemory):
        pinned = engine.allocate_host(nbytes)
    if pinned is None:
        yield np.empty(nbytes, np.uint8)
    else:
        with pinned:
            yield pinned.memory[:nbytes]


def _size(part: Part) -> int:
    return part.nbytes if isinstance(part, Buffer) else part.array.nbytes


def _elements(nbytes: int) -> int:
    return -(-nbytes // _ELEMENT_BYTES)
