"""The documentation says what is so."""

import json
import re
import subprocess
import sys

from benchmarks.report import render
from tests.conftest import ROOT


def test_the_readmes_examples_run(monkeypatch):
    monkeypatch.setenv("PROOFMILL_BACKEND", "cpu")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        subprocess.run([sys.executable, "-c", example], check=True)


def test_the_performance_page_shows_the_recorded_results():
    page = (ROOT / "docs/performance.md").read_text()
    assert render(page, json.loads((ROOT / "benchmarks/results.json").read_text())) == page
