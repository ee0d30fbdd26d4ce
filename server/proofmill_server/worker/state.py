"""The state that a worker's servicers share."""

import math
from dataclasses import dataclass, field

from proofmill_server.resources.device import Device
from proofmill_server.telemetry.totals import Totals
from proofmill_server.worker.jobs.runner import JobRunner
from proofmill_server.worker.transfer.port import TransferPort
from proofmill_server.worker.workload import Workload


@dataclass
class Worker:
    """A device, the operations that are running on it, and what the worker tells its schedulers."""

    device: Device
    workload: Workload
    jobs: JobRunner
    totals: Totals = field(default_factory=Totals)
    transfer_port: TransferPort | None = None
    is_draining: bool = False
    announced_fault: str = ""
    """The device's fault, once the calls that it failed have had time to say so themselves."""
    last_report: float = -math.inf
    """When a scheduler last asked for a report."""

    def estimated_seconds(self) -> float:
        """Returns the estimated work of the calls and the jobs in hand."""
        return self.workload.estimated_seconds() + self.jobs.queued_seconds()
