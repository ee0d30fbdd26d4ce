"""A frontend's view of the child workers, which the scheduler's main process starts and tells it of."""

import socket
import threading
import time

from proofmill import Unavailable
from proofmill.v1.devices_pb2 import WORKER_STATE_DOWN
from proofmill_server.process.orders import WorkerNotice
from proofmill_server.rpc.conduit_link import ConduitLink
from proofmill_server.scheduler.fleet.endpoint import WorkerEndpoint
from proofmill_server.scheduler.fleet.membership import Fleet
from proofmill_server.scheduler.fleet.polling import REPORT_SECONDS, watch


class Follower:
    """Polls whichever process the main one has last named for each child worker."""

    def __init__(self, fleet: Fleet, timeout: float) -> None:
        self._fleet = fleet
        self._timeout = timeout
        self._endpoints: dict[int, WorkerEndpoint] = {}
        self._controls: dict[int, socket.socket | None] = {}
        """The control socket of each slot's worker, until the slot's thread takes it."""

    def take_notice(self, notice: WorkerNotice, control: socket.socket | None) -> None:
        with self._fleet.changed:
            if unused := self._controls.get(notice.slot):
                unused.close()
            self._controls[notice.slot] = control
            if (endpoint := self._endpoints.get(notice.slot)) is None:
                endpoint = self._endpoints[notice.slot] = WorkerEndpoint(None, is_standby=notice.is_standby)
                endpoint.last_worker, endpoint.restarts = notice.last_worker, notice.restarts
                self._fleet.add(endpoint)
                threading.Thread(target=self._follow, args=[notice.slot], name="watch", daemon=True).start()
            endpoint.device = notice.device
            faulty = [each for each in self._fleet.workers.values() if notice.fault and each.endpoint is endpoint]
        for worker in faulty:  # which may be gone before this process has read the fault in a report
            worker.state = WORKER_STATE_DOWN
            worker.gone.cancel(Unavailable(notice.fault, "DEVICE_FAULT"))
        endpoint.wake()

    def await_reports(self) -> None:
        """Returns once every worker that has been named has been polled."""
        self._fleet.poll(list(self._endpoints.values()), self._timeout)

    def _follow(self, slot: int) -> None:
        endpoint, control = self._endpoints[slot], None
        while True:
            with self._fleet.changed:
                began = time.monotonic()
                if slot in self._controls:
                    if control:
                        control.close()
                    control = self._controls.pop(slot)
            if control:
                watch(self._fleet, endpoint, link := ConduitLink(control), self._timeout)
                link.close()
            if slot not in self._controls:
                self._fleet.end_round(endpoint, began)
                endpoint.pause(REPORT_SECONDS)
