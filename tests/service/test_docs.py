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
        subprocess.run([sys.executable, "-c", example], cwd=ROOT, check=True)


def test_links_and_named_files_exist():
    """A page may name a file by the end of its path."""
    tracked = [str(path) for top in ("client", "kernels", "server", "tests") for path in (ROOT / top).rglob("*.py")]
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("client/*/README.md")):
        for target, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text := page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            assert not heading or f"#-{heading}\n" in linked.read_text().lower().replace(" ", "-"), (page, heading)
        for name in re.findall(r"`([a-z_/0-9]+\.py)`", text):
            assert any(path.endswith(f"/{name}") for path in tracked), (page, name)


def test_the_performance_page_shows_the_recorded_results():
    page = (ROOT / "docs/performance.md").read_text()
    assert render(page, json.loads((ROOT / "benchmarks/results.json").read_text())) == page
