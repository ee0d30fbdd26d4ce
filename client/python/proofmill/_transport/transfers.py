"""Moves a buffer's bytes by its ticket: over HTTP, on several connections at once, without a copy."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from itertools import accumulate, chain, repeat
from typing import NamedTuple, Self

from proofmill._core.progress import reporter
from proofmill._transport import channels
from proofmill._transport.ports import Link, Ports, Route
from proofmill._transport.retries import Deadline
from proofmill.wire.http import BUFFERS_PATH, MalformedHead

LEAST_RANGE_BYTES = 2 << 20
MOST_RANGE_BYTES = 8 << 20

_RANGES_AT_ONCE = 4


class Part(NamedTuple):
    """A range of a buffer, with the memory in this process that its bytes come from or go to."""

    offset: int
    nbytes: int
    pieces: Sequence[memoryview]

    @property
    def span(self) -> str:
        return f"{self.offset}-{self.offset + self.nbytes - 1}"


def parts_of(pieces: Sequence[memoryview]) -> list[Part]:
    """Lays pieces end to end, and cuts them into ranges.

    An operation sees a range only once all of it has come, but each costs both sides some turns at the GIL.
    """
    total = sum(piece.nbytes for piece in pieces)
    step = min(max(total // _RANGES_AT_ONCE, LEAST_RANGE_BYTES), MOST_RANGE_BYTES)
    is_long = total > 2 * _RANGES_AT_ONCE * step  # then its first ranges are short, so that the operation starts soon
    steps = chain([LEAST_RANGE_BYTES] * _RANGES_AT_ONCE * is_long, repeat(step))
    groups: list[list[memoryview]] = []
    room = 0
    for piece in pieces:
        rest = piece
        while rest.nbytes:
            if not room:
                groups.append([])
                room = next(steps)
            groups[-1].append(taken := rest[:room])
            rest, room = rest[room:], room - taken.nbytes
    sizes = [sum(piece.nbytes for piece in group) for group in groups]
    return list(map(Part, accumulate(sizes, initial=0), sizes, groups))


class _Refused(Exception):
    """The worker has refused a range. Why does not matter, since Data.Write or Data.Read will say if it lasts."""

    def __init__(self, *, is_written: bool = False) -> None:
        self.is_written = is_written


class Transfer(ABC):
    """One pass over a buffer. Each connection takes the next range that none has taken, so the front goes first.

    The caller's thread works too. So a single range needs no other thread, and no transfer waits for another.
    """

    def __init__(
        self, ports: Ports, route: Route, handle: str, token: str, parts: Sequence[Part], deadline: Deadline
    ) -> None:
        self._ports = ports
        self._route = route
        self._deadline = deadline
        self._path = BUFFERS_PATH + handle
        self._authorization = f"Authorization: Bearer {token}"
        self._waiting = deque(parts)
        self._failed: list[Part] = []
        self._links: set[Link] = set()
        self._helpers: list[Future[None]] = []
        self._is_stopped = False
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        """Sets the helpers going."""
        with suppress(RuntimeError):  # no thread can start while the interpreter exits, or the client closes
            for _ in range(min(len(self._waiting), self._ports.width) - 1):
                self._helpers.append(self._ports.helpers.submit(self._work))
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._join()

    def finish(self) -> list[Part]:
        """Moves the ranges until one is refused or keeps failing, and returns those that are left, in order."""
        self._work()
        self._join()
        return sorted([*self._failed, *self._waiting], key=lambda part: part.offset)

    def stop(self) -> None:
        """Makes `finish` return soon. Any thread may call it."""
        with self._lock:
            self._is_stopped = True
            for link in self._links:
                link.hang_up()

    @abstractmethod
    def _exchange(self, link: Link, part: Part) -> None:
        """Moves a range, or raises `_Refused` or an OSError."""

    def _join(self) -> None:
        """Waits for the helpers that have started, since they use the caller's memory."""
        for helper in self._helpers:
            if not helper.cancel():
                helper.result()

    def _work(self) -> None:
        while not self._failed and not self._is_stopped:
            try:
                part = self._waiting.popleft()
            except IndexError:
                return
            if not self._move(part):
                self._failed.append(part)

    def _move(self, part: Part) -> bool:
        """Moves a range, again on a new connection if the first is cut, and returns whether that worked."""
        for is_repeat in (False, True):
            try:
                link = self._ports.take(self._route, self._deadline, is_new=is_repeat)
            except OSError:
                return False
            try:
                self._exchange_on(link, part)
            except _Refused as refusal:
                # A range is written whole or not at all, so only the answer to the first try was lost.
                return is_repeat and refusal.is_written
            except (OSError, MalformedHead):
                if self._is_stopped:
                    return False
            else:
                return True
        self._ports.shun(self._route)
        return False

    def _exchange_on(self, link: Link, part: Part) -> None:
        is_complete = False
        try:
            with self._lock:
                self._links.add(link)
                if self._is_stopped:
                    raise ConnectionAbortedError
            self._exchange(link, part)
            is_complete = True
        finally:
            with self._lock:
                self._links.discard(link)
                self._ports.give_back(link, is_sound=is_complete and not self._is_stopped)


class Upload(Transfer):
    """A transfer into a buffer. It has no timeouts, since it is stopped when the operation that awaits it ends."""

    def __enter__(self) -> Self:
        self._report = reporter("sending", sum(part.nbytes for part in self._waiting))
        return super().__enter__()

    def _exchange(self, link: Link, part: Part) -> None:
        link.set_timeout(None)
        placing = f"Content-Range: bytes {part.span}/*", f"Content-Length: {part.nbytes}"
        link.ask("PUT", self._path, self._authorization, *placing)
        for piece in part.pieces:
            link.connection.sendall(piece)
        if (status := link.read_response().status) != HTTPStatus.NO_CONTENT:
            raise _Refused(is_written=status == HTTPStatus.CONFLICT)
        self._report(part.offset + part.nbytes)


class Download(Transfer):
    """A transfer out of a buffer."""

    def _exchange(self, link: Link, part: Part) -> None:
        link.set_timeout(channels.SILENCE_SECONDS)
        link.ask("GET", self._path, self._authorization, f"Range: bytes={part.span}")
        head = link.read_response()
        if head.status != HTTPStatus.PARTIAL_CONTENT or head.headers.get("content-length") != str(part.nbytes):
            raise _Refused
        for piece in part.pieces:
            link.read_into(piece)
