"""The cores and memory that this process may use, which in a container are fewer than the machine has."""

import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    match _cgroup_numbers("cpu.max"):
        case [quota, period]:
            return min(visible, -(-quota // period))
    return visible


def memory_bytes() -> int:
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_cgroup_numbers("memory.max")])


def _cgroup_numbers(name: str) -> list[int]:
    """Empty where the file is missing or says `max`."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []
