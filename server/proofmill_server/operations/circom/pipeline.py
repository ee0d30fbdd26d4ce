"""Makes a batch's witnesses on all cores, ahead of the proofs that take them."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future, wait
from itertools import islice
from typing import TypeVar

from proofmill_kernels.runtime import CallBudget
from proofmill_kernels.runtime.wakeup import Wakeup

T = TypeVar("T")
R = TypeVar("R")


def made_ahead(
    make: Callable[[T, CallBudget], R],
    items: Sequence[T],
    executor: Executor,
    ahead: int,
    least: int,
    budget: CallBudget,
) -> Generator[list[R], None, None]:
    """Yields what `make` gives for the items, in order, in runs of `least` and as many more as are ready.

    While the caller works on one run, up to `ahead` more items are made. So the slower the caller, the longer the runs.
    Closing the generator cancels the rest.
    """
    if len(items) == 1:
        yield [make(items[0], budget)]
        return
    own, rest = CallBudget(budget.deadline, owner=budget.owner), iter(items)
    pending: deque[Future[R]] = deque()
    with budget.token.on_cancel(own.token.cancel):
        try:
            pending.extend(executor.submit(make, item, own) for item in islice(rest, ahead))
            while pending:
                # From the last, so that one wake-up mostly does for them all.
                for position in reversed(range(min(least, len(pending)))):
                    _await(pending[position], budget)
                run = []
                while pending and pending[0].done():
                    run.append(pending.popleft().result())
                pending.extend(executor.submit(make, item, own) for item in islice(rest, len(run)))
                yield run
        finally:
            own.token.cancel()
            wait([future for future in pending if not future.cancel()])


def _await(future: Future[R], budget: CallBudget) -> None:
    """Waits for an item, or until the call ends. Its turn may lie behind those of other calls."""
    if not future.done():
        ended = Wakeup()
        future.add_done_callback(lambda _: ended.set())
        while not future.done():
            ended.wait(budget)
