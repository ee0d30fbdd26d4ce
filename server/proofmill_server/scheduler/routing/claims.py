"""Turns between a scheduler's frontends, each of which has a queue of its own for the same workers."""

import time
from collections.abc import Iterable

from proofmill_server.process.board import Board
from proofmill_server.scheduler.fleet.record import WorkerRecord

_TOPIC = "claims"


class Claims:
    """The workers that each frontend waits for, and since when.

    A frontend is the first to know of the places that it frees, and would keep them for good. So it leaves one free for
    each frontend that has gone without for longer.
    """

    def __init__(self, board: Board) -> None:
        self._board = board
        self._since: float | None = None

    def ahead(self, worker: WorkerRecord) -> int:
        """Returns how many other frontends come first for a place on the worker."""
        claims = self._board.read(_TOPIC)
        return sum(worker.id in ids and (self._since is None or since < self._since) for since, ids in claims)

    def claim(self, workers: Iterable[WorkerRecord]) -> None:
        """Says which workers this frontend waits for now, if any."""
        ids = {worker.id for worker in workers}
        self._since = (self._since or time.monotonic()) if ids else None
        self._board.post(_TOPIC, ids and (self._since, ids))

    def served(self) -> None:
        """Sends this frontend to the back, since it has just had a place."""
        self._since = None
