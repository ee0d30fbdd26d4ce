"""Hashing and writing a new artifact's bytes, each on a thread of its own, while more of them arrive."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from proofmill.wire.ids import ArtifactHash
from proofmill_server.store.files import Draft, flush

# The disk starts on so many bytes at a time, which leaves the commit little to wait for.
_FLUSHED_BYTES = 128 << 20


class Intake:
    """The hash and the draft of one upload. A piece must stay unchanged until the end of the `with`."""

    def __init__(self, digest: ArtifactHash, draft: Draft) -> None:
        self.size = 0
        self._digest, self._draft = digest, draft
        self._threads = [ThreadPoolExecutor(1, thread_name_prefix=name) for name in ("hash", "write", "flush")]
        self._pieces: deque[tuple[Future[object], ...]] = deque()
        self._flushes: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for thread in self._threads:
            thread.shutdown(wait=False, cancel_futures=True)
        for thread in self._threads:
            thread.shutdown()

    def add(self, piece: memoryview) -> None:
        hasher, writer, _ = self._threads
        flushes = self.size // _FLUSHED_BYTES < (self.size + piece.nbytes) // _FLUSHED_BYTES
        self.size += piece.nbytes
        self._pieces.append((hasher.submit(self._digest.update, piece), writer.submit(self._write, piece, flushes)))

    def catch_up(self, backlog: int) -> None:
        """Waits until no more than `backlog` pieces are left to hash or write, and raises what writing one raised."""
        while len(self._pieces) > backlog:
            for step in self._pieces.popleft():
                step.result()

    def finish(self) -> str:
        """Waits for all the pieces, and returns the artifact's id."""
        self.catch_up(0)
        for flushing in self._flushes:
            flushing.result()  # the system reports a failed write only once
        return self._digest.id

    def _write(self, piece: memoryview, flushes: bool) -> None:
        self._draft.append(piece)
        if flushes:
            self._flushes.append(self._threads[-1].submit(flush, self._draft.path))
