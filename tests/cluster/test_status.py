"""proofmill status"""

import json
import re
import signal
import subprocess
import sys

import proofmill


def test_it_shows_workers_artifacts_and_rates():
    with proofmill.local("cpu", workers=2, listen="127.0.0.1:0") as mill:
        group = mill.group("bn254.g1")
        command = [sys.executable, "-m", "proofmill_server", "status", "--server", mill.address]
        group.msm(group.upload([group.generator], name="srs"), [2])
        shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert all(word in shown for word in ("cpu:0.0", "cpu:0.1", "ready", "srs", "0 calls wait"))
        assert re.search(r"msm \d+\.\d", shown)
        with subprocess.Popen(
            ["env", "--default-signal=INT", *command, "--watch", "--json"], stdout=subprocess.PIPE
        ) as watching:
            views = [json.loads(watching.stdout.readline()) for _ in range(2)]
            watching.send_signal(signal.SIGINT)
            watching.communicate()
    assert watching.returncode == 0
    assert [[worker["state"] for worker in view["workers"]] for view in views] == [["ready", "ready"]] * 2
