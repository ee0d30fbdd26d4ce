"""The pool of a worker's witness processes, which tenants take turns at."""

import itertools
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.runtime import CallBudget
from proofmill_kernels.runtime.fair_queue import FairQueue
from proofmill_kernels.runtime.wakeup import Wakeup
from proofmill_server.process.systems import system
from proofmill_server.witness.child import Child
from proofmill_server.witness.messages import Facts, ProcessSettings

Format = Literal["wasm", "graph"]

_IDLE_SECONDS = 300
# Tenants that take turns each keep their processes, up to this many for each that may run.
_IDLE_A_RUNNING = 2


class Compiled(NamedTuple):
    """A circuit that has been compiled once, into a memory file that every process can map."""

    format: Format
    serial: int
    facts: Facts
    file: Allocation[int]


@dataclass(eq=False)
class _Turn:
    memory_bytes: int
    granted: Wakeup = field(default_factory=Wakeup)


class WitnessPool:
    """Runs up to `size` circuits at once, whose memory at their start adds up to at most `memory_bytes`.

    One that needs more runs alone. Processes start when they are needed, and end when they have long been idle.
    """

    def __init__(self, size: int, memory_bytes: int, seconds: float, settings: ProcessSettings) -> None:
        self.size = size
        self._memory_bytes = memory_bytes
        self._seconds = seconds
        self._settings = settings
        self._serials = itertools.count()
        self._waiting: FairQueue[_Turn] = FairQueue()
        self._running: set[_Turn] = set()
        self._idle: list[Child] = []
        self._threads: dict[object, Executor] = {}
        self._lock = threading.Lock()

    @property
    def counts(self) -> dict[str, int]:
        """How many circuits are running, and how many wait for their turn."""
        return {"running": len(self._running), "waiting": len(self._waiting)}

    def threads_of(self, tenant: object) -> Executor:
        """Returns the threads that wait for the witnesses of a tenant's batches, which it serves in order.

        Threads for each batch would cost more to start, and to wake at each turn, than a small witness does.
        """
        if tenant not in self._threads:
            self._threads.setdefault(tenant, ThreadPoolExecutor(self.size, "witness"))
        return self._threads[tenant]

    def compile(self, format: Format, content: memoryview, budget: CallBudget) -> Compiled:
        """Checks and compiles a circuit. The caller releases the result's file."""
        with ExitStack() as undo:
            undo.callback(os.close, descriptor := system.unnamed_file(b"proofmill-circuit"))
            with self._child(content.nbytes, budget) as child:
                answer = child.ask({"format": format}, content, descriptor, memoryview(b""), self._seconds, budget)
            file = Allocation(descriptor, os.fstat(descriptor).st_size, partial(os.close, descriptor))
            undo.pop_all()
        return Compiled(format, next(self._serials), Facts(*answer["facts"]), file)

    def calculate(self, circuit: Compiled, inputs: memoryview, witness: memoryview, budget: CallBudget) -> None:
        """Fills `witness` with the value of each signal, for the text of an input.json."""
        head = {"format": circuit.format, "serial": circuit.serial, "facts": circuit.facts}
        with self._child(circuit.facts.memory_bytes, budget) as child:
            child.ask(head, inputs, circuit.file.memory, witness, self._seconds, budget)

    def tidy(self, idle_seconds: float = _IDLE_SECONDS) -> None:
        """Ends the processes that have been idle for so long, and the oldest of too many."""
        oldest, surplus = time.monotonic() - idle_seconds, []
        with self._lock:
            while self._idle and (self._idle[0].idle_since <= oldest or len(self._idle) > _IDLE_A_RUNNING * self.size):
                surplus.append(self._idle.pop(0))
        for child in surplus:
            child.close()

    def close(self) -> None:
        self.tidy(0)

    @contextmanager
    def _child(self, memory_bytes: int, budget: CallBudget) -> Iterator[Child]:
        with self._turn(memory_bytes, budget):
            child = self._idle_child(budget.owner) or Child(budget.owner, self._settings)
            try:
                yield child
            finally:
                with self._lock:
                    self._idle += [] if child.is_closed else [child]

    def _idle_child(self, tenant: object) -> Child | None:
        """Takes the tenant's process that was used last, and so has most likely loaded the circuit."""
        with self._lock:
            if child := next((each for each in reversed(self._idle) if each.tenant == tenant and each.is_alive), None):
                self._idle.remove(child)
            return child

    @contextmanager
    def _turn(self, memory_bytes: int, budget: CallBudget) -> Iterator[None]:
        queued, turn = time.perf_counter(), _Turn(memory_bytes)
        try:
            with self._lock:
                self._waiting.add(budget.owner, turn)
                self._grant()
            while turn not in self._running:
                turn.granted.wait(budget)
            budget.queue_seconds += time.perf_counter() - queued
            yield
        finally:
            with self._lock:
                self._waiting.remove(turn) if turn in self._waiting else self._running.remove(turn)
                self._grant()

    def _grant(self) -> None:
        while self._waiting and len(self._running) < self.size:
            turn = next(iter(self._waiting))
            if self._running and sum(each.memory_bytes for each in (turn, *self._running)) > self._memory_bytes:
                return
            self._waiting.serve(turn)
            self._running.add(turn)
            turn.granted.set()
