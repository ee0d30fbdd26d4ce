"""One call, as a servicer sees it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from proofmill_kernels.runtime import Job

DEFAULT_TENANT = "default"


@dataclass(eq=False)
class Call:
    job: Job
    peer: Callable[[], str]
    hang_up: Callable[[], object]
    tenant: str = DEFAULT_TENANT
    holds: ExitStack = field(default_factory=ExitStack)
    """Unwound when the call ends. It sees the exception, if the call failed."""
    waiting_since: float | None = None
    """Set while it is the client's turn to send or to receive."""

    @property
    def on_unix_socket(self) -> bool:
        return self.peer().startswith("unix:")

    @property
    def on_this_host(self) -> bool:
        return self.peer().startswith(("unix:", "ipv4:127.", "ipv6:%5B::1%5D", "ipv6:[::1]"))

    def has_waited(self, seconds: float) -> bool:
        since = self.waiting_since
        return since is not None and time.monotonic() - since > seconds

    def on_failure(self, undo: Callable[[], None]) -> None:
        """For what the caller will never hear of if the call fails, or is given up."""

        def unwind(kind: type[BaseException] | None, *details: object) -> None:
            if kind is not None or self.job.cancelled:
                undo()

        self.holds.push(unwind)
