"""Cuts the scalars of several MSMs into chunks, and brings each to the device while the one before is worked on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from proofmill_kernels.devices import Buffer, Event
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.runtime import HostBytes, Task

# The device idles while the first chunk is copied, so that one is short. But each chunk has a fixed cost.
_FIRST_CHUNK_SHARE = 32
_SHORTEST_CHUNK = 1 << 17
# Scalars from a network may come as fast as they are added, or far slower. Chunks then double up to an eighth of all,
# so that the device starts soon, and take at most a quarter of what is left, so that little follows the last byte.
_ARRIVING_SHARE_OF_ALL, _ARRIVING_SHARE_OF_REST = 8, 4
# What a fast host link moves. It sets how much longer than the last a chunk may be, and still arrive in time.
_LINK_BYTES_PER_SECOND = 50e9


@dataclass(frozen=True)
class Run:
    """Scalars on the device that one launch can read: they lie end to end, and their items are alike."""

    buffer: Buffer
    count: int
    item: int
    """The position of the first scalar's item."""
    start: int
    """That scalar's index in its item."""
    form: Scalars
    """An item with the length and the encoding of them all."""


class _Segment(NamedTuple):
    """The scalars of one item within a chunk."""

    item: int
    start: int
    length: int


class Chunks:
    """The chunks of some items of one width. Each has at most `longest` scalars, which take `seconds_each` to add."""

    def __init__(self, items: Sequence[Scalars], longest: int, seconds_each: float, *, are_rows: bool) -> None:
        self._items, self._width = items, items[0].width
        self._total = sum(item.count for item in items)
        self.longest = self._shortest = max(1, min(self._total, longest))
        self._growth = 1
        if is_uploaded := any(isinstance(item.source, HostBytes) for item in items):
            self._shortest = min(self.longest, max(_SHORTEST_CHUNK, self._total // _FIRST_CHUNK_SHARE))
            self._growth = max(2, round(seconds_each * _LINK_BYTES_PER_SECOND / self._width))
        self._is_staged = is_uploaded or (len(items) > 1 and not are_rows)
        self.staging_bytes = min(self._total, 2 * self.longest) * self._width * self._is_staged
        """The room for two chunks, so that one can be copied before the device has read the other."""

    def stage(self, task: Task, staging: Buffer) -> Iterator[list[Run]]:
        """Queues the copy of each chunk as it arrives, and yields it. The caller then queues all its work on it."""
        reached: Event | None = None
        position, has_room_for_all = 0, self.staging_bytes == self._total * self._width
        for number, (chunk, is_last) in enumerate(self._segments(task)):
            nbytes = sum(segment.length for segment in chunk) * self._width
            # Once the device has reached the chunk before, it has read the one whose place this takes. Waiting also
            # keeps the host no further ahead than that, for the sake of cancellation.
            if reached:
                reached.wait()
            if self._is_staged:
                place = staging.view(position if has_room_for_all else number % 2 * staging.nbytes // 2, nbytes)
                self._copy(task, chunk, place, ahead=number > 0)
            else:
                first = self._items[0].source
                assert isinstance(first, Buffer)
                place = Buffer(first.memory, first.offset + position, nbytes)
            position += nbytes
            reached = None if is_last else task.stream.record()
            yield self._runs(chunk, place)

    def _segments(self, task: Task) -> Iterator[tuple[list[_Segment], bool]]:
        """Yields chunks of growing length, each with whether it is the last."""
        index, start, length = 0, 0, self._shortest
        remaining = total = self._total
        while remaining:
            task.check()
            if isinstance(source := self._items[index].source, HostBytes) and task.is_arriving(source):
                most = min(total - remaining, total // _ARRIVING_SHARE_OF_ALL, remaining // _ARRIVING_SHARE_OF_REST)
                length = min(self.longest, max(self._shortest, most))
            if remaining <= min(self.longest, length + length // 4):
                length = remaining  # leaves no stub of a chunk
            chunk, room = [], min(length, remaining)
            remaining -= room
            while room:
                item = self._items[index]
                if taken := min(room, item.count - start):
                    chunk.append(_Segment(index, start, taken))
                room -= taken
                index, start = (index + 1, 0) if start + taken == item.count else (index, start + taken)
            yield chunk, not remaining
            length = min(self.longest, self._growth * length)

    def _copy(self, task: Task, chunk: Sequence[_Segment], place: Buffer, *, ahead: bool) -> None:
        for index, start, length in chunk:
            source, target = self._items[index].source, place.view(0, length * self._width)
            if isinstance(source, HostBytes):
                task.receive(target, source, start * self._width, ahead=ahead)
            else:
                task.stream.copy(target, source.view(start * self._width, target.nbytes))
            place = place.view(target.nbytes)
        if ahead:
            task.stream.follow(task.upload_stream.record())

    def _runs(self, chunk: Sequence[_Segment], place: Buffer) -> list[Run]:
        def likeness(numbered: tuple[int, _Segment]) -> tuple[int, ...]:
            """An empty item has no segment, and so ends a run."""
            item = self._items[numbered[1].item]
            return item.count, item.layout, numbered[1].item - numbered[0]

        runs = []
        for _, alike in groupby(enumerate(chunk), likeness):
            segments = [segment for _, segment in alike]
            (item, start, _), count = segments[0], sum(segment.length for segment in segments)
            runs.append(Run(place, count, item, start, self._items[item]))
            place = place.view(count * self._width)
        return runs
