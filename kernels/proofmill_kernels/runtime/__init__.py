"""The runtime runs plans on a device. It provides admission control, streams, cancellation, replay and the cache."""

from proofmill_kernels.runtime.budget import CallBudget
from proofmill_kernels.runtime.engine import Engine
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.plan import Plan, Replayable, Shape
from proofmill_kernels.runtime.task import Task

__all__ = ["CallBudget", "Engine", "HostBytes", "Plan", "Replayable", "Shape", "Task"]
