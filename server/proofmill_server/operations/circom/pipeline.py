"""Makes a batch's witnesses on all cores, ahead of the proofs that take them."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from proofmill_kernels.runtime import CallBudget

T = TypeVar("T")
R = TypeVar("R")


def made_ahead(
    make: Callable[[T, CallBudget], R], items: Sequence[T], threads: int, ahead: int, budget: CallBudget
) -> Generator[list[R], None, None]:
    """Yields what `make` gives for the items, in order, in runs of as many as are ready.

    While the caller works on one run, up to `ahead` more items are made. So the slower the caller, the longer the runs.
    Closing the generator cancels the rest.
    """
    if len(items) == 1:
        yield [make(items[0], budget)]
        return
    own, rest = CallBudget(budget.deadline, owner=budget.owner), iter(items)
    pending: deque[Future[R]] = deque()
    with budget.token.on_cancel(own.token.cancel), ThreadPoolExecutor(threads, "witness") as executor:
        try:
            pending.extend(executor.submit(make, item, own) for item in islice(rest, ahead))
            while pending:
                run = [pending.popleft().result()]
                while pending and pending[0].done():
                    run.append(pending.popleft().result())
                pending.extend(executor.submit(make, item, own) for item in islice(rest, len(run)))
                yield run
        finally:
            own.token.cancel()
            executor.shutdown(cancel_futures=True)
