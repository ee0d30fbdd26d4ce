"""Runs plans on a device: admission, streams, cancellation and what stays resident."""

from proofmill_kernels.runtime.engine import Engine
from proofmill_kernels.runtime.host_bytes import HostBytes
from proofmill_kernels.runtime.job import Job
from proofmill_kernels.runtime.plan import Plan
from proofmill_kernels.runtime.task import Task

__all__ = ["Engine", "HostBytes", "Job", "Plan", "Task"]
