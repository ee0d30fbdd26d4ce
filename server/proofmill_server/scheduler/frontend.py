"""A frontend of a scheduler, which routes the calls that it takes straight to the workers."""

import logging
import socket
from contextlib import ExitStack, closing
from functools import partial

from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.rpc.frontend import Frontend
from proofmill_server.scheduler import fleet
from proofmill_server.scheduler.assembly import Scheduler, json_port, open_guard
from proofmill_server.scheduler.fleet.following import Follower
from proofmill_server.scheduler.metrics import collect_own


def serve(frontend: Frontend) -> None:
    config, settings = frontend.config, frontend.settings
    logging.getLogger(fleet.__name__).setLevel(logging.ERROR)  # the main process logs who joins and leaves
    with ExitStack() as stack:
        guard = stack.enter_context(closing(open_guard(settings)))
        siblings = [ConduitLink(socket.socket(fileno=descriptor)) for descriptor in config.siblings]
        scheduler = Scheduler(settings, guard, config.socket, config.instance, frontend.board, siblings)
        follower = Follower(scheduler.fleet, settings.worker_timeout_seconds)
        scheduler.discover_workers(stack)
        frontend.on_notice = follower.take_notice
        frontend.answer(partial(collect_own, scheduler), {"Devices/GetStatus": scheduler.devices.own_queue})
        listener = None if config.json_listener is None else socket.socket(fileno=config.json_listener)
        frontend.serve(scheduler.dispatcher, guard, follower.await_reports, json_port(listener, settings, guard))
