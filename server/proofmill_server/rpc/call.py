"""The context of one RPC, independent of its transport."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from proofmill import Cancelled, DeadlineExceeded
from proofmill.v1.cluster_pb2 import Forwarding
from proofmill_kernels.runtime import CallBudget
from proofmill_kernels.runtime.cancellation import CancellationToken
from proofmill_server.core.caller import DEFAULT_TENANT, Caller
from proofmill_server.telemetry.totals import Tally

# A client's timeout starts before its request travels, and gRPC rounds it up by a hundredth at most.
_TRAVEL_SECONDS = 0.1
_TIMEOUT_ROUNDING = 0.01

NO_DEADLINE_SECONDS = 1e7
"""A timeout this long stands for none."""

Bytes = bytes | memoryview


@dataclass
class Progress:
    """How far a batch has got, which a job reports. See JobProgress in jobs.proto."""

    tally: Tally | None = None
    """Has the number of its items, once it runs."""
    witness_count: int = 0
    done_count: int = 0


@dataclass(eq=False)
class Call:
    """The context of a call: its caller, deadline, cancellation token, and the resources to release at its end."""

    budget: CallBudget = field(default_factory=CallBudget)
    peer: Callable[[], str] = str
    hang_up: Callable[[], object] = bool
    caller: Caller = field(default_factory=Caller)
    request_id: str = ""
    began: float = field(default_factory=time.monotonic)
    forwarding: Forwarding | None = None
    """The original caller's details, if a scheduler forwarded the call."""
    is_relayed: bool = False
    """Whether a scheduler or a frontend passed it on, and so counts it, logs it and watches its client."""
    is_bounded: bool = False
    """Whether another process of this service has checked the lengths of the request's lists."""
    message: Bytes = b""
    """The request's bytes, if its operands refer to them as `outline.OWN_MESSAGE`."""
    device_faults: int = 0
    """How many device faults this request has met on earlier attempts."""
    holds: ExitStack = field(default_factory=ExitStack)
    """The resources to release when the call ends. Their exits see the exception, if the call failed."""
    branch_token: CancellationToken | None = None
    """The token of a branch, which can be cancelled without the rest of the call."""
    waiting_since: float | None = None
    """Since when the service has been waiting for the client to send or receive, if it is."""
    cancelled_at: float | None = None
    progress: Progress = field(default_factory=Progress)
    artifact_ids: set[str] = field(default_factory=set)
    """The stored keys, setups and bases that the call has used so far, for the log and the status."""

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    @property
    def token(self) -> CancellationToken:
        return self.branch_token or self.budget.token

    @property
    def on_unix_socket(self) -> bool:
        return self.peer().startswith("unix:")

    @property
    def on_this_host(self) -> bool:
        return self.peer().startswith(("unix:", "ipv4:127.", "ipv6:%5B::1%5D", "ipv6:[::1]"))

    def forwarded(self, forwarding: Forwarding) -> None:
        """Takes on the identity of the caller for whom a scheduler acts."""
        self.forwarding, self.device_faults = forwarding, forwarding.device_faults
        limit = forwarding.max_stored_bytes if forwarding.HasField("max_stored_bytes") else None
        tenant, share = forwarding.tenant or DEFAULT_TENANT, forwarding.share or 1
        self.caller = Caller(tenant, max_stored_bytes=limit, is_scheduler=True, share=share)
        self.request_id, self.is_relayed = forwarding.request_id, True

    @property
    def ended_near_deadline(self) -> bool:
        """Whether a cancellation was most likely the client's own timeout, which comes just before our deadline."""
        allowed = self.budget.deadline - self.began
        margin = min(allowed / 4, _TRAVEL_SECONDS + allowed * _TIMEOUT_ROUNDING)
        return (
            allowed < NO_DEADLINE_SECONDS and self.budget.deadline - (self.cancelled_at or time.monotonic()) <= margin
        )

    def cancel(self) -> None:
        self.cancelled_at = self.cancelled_at or time.monotonic()
        self.token.cancel(Cancelled("the call was cancelled"))

    def abandon(self) -> None:
        """Cancels a branch, and not the call that it belongs to."""
        self.token.cancel(Cancelled("the call no longer needs this"))

    def check(self) -> None:
        """Raises the public error if the deadline has passed or the call is cancelled."""
        if time.monotonic() >= self.budget.deadline:
            raise DeadlineExceeded("the deadline passed before the work was done; allow more time")
        self.token.check()

    @contextmanager
    def branch(self) -> Iterator["Call"]:
        """Yields a child context, which is cancelled with this one but can also be cancelled alone."""
        part = object.__new__(Call)  # a copy, in a tenth of the time that `dataclasses.replace` takes
        part.__dict__ = {**self.__dict__, "branch_token": CancellationToken()}
        with self.token.on_cancel(part.token.cancel):
            yield part

    def aside(self, seconds: float) -> "Call":
        """Returns a detached context with its own deadline, for clean-up that must outlive this call."""
        return Call(CallBudget(deadline=time.monotonic() + seconds), caller=self.caller, request_id=self.request_id)

    def on_failure(self, undo: Callable[[], None]) -> None:
        """Runs `undo` if the call fails or is cancelled, to release what the caller will never learn of."""

        def unwind(kind: type[BaseException] | None, *details: object) -> None:
            if kind is not None or self.budget.token.is_cancelled:
                undo()

        self.holds.push(unwind)
