"""The messages by which a service's main process directs its frontends, over the control socket of each."""

import socket
from array import array
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from proofmill_server.process.supervision import MAX_PACKET_BYTES


class FrontendConfig(BaseModel):
    """The first message, which says how to run. Its descriptors are inherited, under the same numbers."""

    kind: Literal["config"] = "config"
    role: Literal["scheduler", "worker"]
    given: dict[str, Any]
    """Every setting, with the port that the service has taken."""
    socket: Path
    """The service's Unix socket, which the first frontend serves."""
    instance: str
    """The id by which a client tells that two addresses lead to this service."""
    call_listener: tuple[int, str] | None
    """The call port's socket and id."""
    json_listener: int | None
    """The socket of the JSON API."""
    number: int
    board: int
    accepts: int
    """The socket on which this frontend accepts conduits."""
    siblings: list[int]
    """The sockets by which it opens conduits to the other frontends."""
    owner: int | None
    """For a worker, the socket by which it opens conduits to the process that owns the device."""


class WorkerNotice(BaseModel):
    """The state of one of a scheduler's child workers. While that is ready, its control socket comes attached."""

    kind: Literal["worker"] = "worker"
    slot: int
    device: str
    is_standby: bool
    last_worker: str | None
    restarts: int
    fault: str = ""
    """The device fault for which the worker is being replaced, if that is why."""


class Start(BaseModel):
    """The order to listen. The frontend answers with a StartupReply."""

    kind: Literal["start"] = "start"


class ReportUnhealthy(BaseModel):
    """The order to fail health checks, while still serving."""

    kind: Literal["unhealthy"] = "unhealthy"


class Stop(BaseModel):
    """The order to drain and exit, with the arguments of `GrpcFront.stop`."""

    kind: Literal["stop"] = "stop"
    grace_seconds: float
    hand_over_after: float | None


Order = FrontendConfig | WorkerNotice | Start | ReportUnhealthy | Stop

_ORDERS: TypeAdapter[Order] = TypeAdapter(Annotated[Order, Field(discriminator="kind")])


def send(control: socket.socket, order: Order, attached: socket.socket | None = None) -> None:
    """Sends an order, or raises BlockingIOError if the frontend has left too many unread."""
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [attached.fileno()]))] if attached else []
    control.sendmsg([order.model_dump_json().encode()], rights, socket.MSG_DONTWAIT)  # send_fds drops its flags


def receive(control: socket.socket) -> tuple[Order | None, socket.socket | None]:
    """Returns the next order and the socket attached to it. There is no order once the main process has gone."""
    packet, descriptors, _, _ = socket.recv_fds(control, MAX_PACKET_BYTES, 1)
    attached = socket.socket(fileno=descriptors[0]) if descriptors else None
    return _ORDERS.validate_json(packet) if packet else None, attached
