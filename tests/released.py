"""The released version's source, for tests that run it beside this one."""

import subprocess

import pytest

from benchmarks.services import RELEASED_COMMIT, importing_from, unpack_release


def released_environment(directory):
    """Unpacks the released source, and returns the variables under which Python imports that."""
    try:
        unpack_release(directory)
    except subprocess.CalledProcessError:
        pytest.skip(f"this checkout's history lacks the released commit {RELEASED_COMMIT}")
    return importing_from(directory)
