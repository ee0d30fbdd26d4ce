"""Importing on first use changes nothing that a program can see."""

import subprocess
import sys
import typing
from unittest.mock import patch

import pytest

import proofmill
from proofmill import _api

# One thread is in the middle of an import when another forks, and the child then wants the same module.
FORK_DURING_AN_IMPORT = """
import os, signal, sys, threading
from proofmill._core import lazy

began, forking, slow = threading.Event(), threading.Event(), lazy.Module("slow")
os.register_at_fork(before=forking.set)
threading.Thread(target=lambda: slow.ANSWER).start()
began.wait()
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(slow.ANSWER)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.parametrize("package", [proofmill, _api])
def test_a_package_has_the_names_that_it_lists(package):
    assert set(package.__all__) <= set(dir(package))
    assert all(getattr(package, name) for name in package.__all__)
    assert not hasattr(package, "Missing")


def test_a_client_keeps_its_attributes_and_its_annotations_resolve():
    with proofmill.Client() as mill:
        kzg = mill.kzg
        with patch.object(mill, "kzg", None):
            assert mill.kzg is None
        assert mill.kzg is kzg
    assert typing.get_type_hints(proofmill.Client.group)["return"] is proofmill.Group
    assert typing.get_type_hints(proofmill.Vector.to_numpy)["return"].__name__ == "NDArray"


def test_a_fork_waits_for_an_import(tmp_path):
    module = "import __main__, time\n__main__.began.set()\n__main__.forking.wait()\ntime.sleep(0.1)\nANSWER = 42\n"
    (tmp_path / "slow.py").write_text(module)
    assert subprocess.run([sys.executable, "-c", FORK_DURING_AN_IMPORT], cwd=tmp_path).returncode == 42
