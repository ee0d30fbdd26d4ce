"""The generator of AsyncClient, on a package with an API class that it has never seen."""

import runpy
from pathlib import Path

import pytest

Generator = runpy.run_path(Path(__file__).parents[2] / "client/python/generate_async.py")["Generator"]

CLIENT = "class Client:\n    def __init__(self):\n        self.toy = Toy()\n"
TOY = """
class Toy:
    def __init__(self):
        self.name, self._hidden = "toy", 1
    def prove(self, *, timeout=None): ...
    def commit(self, **options): ...
    def size(self) -> int: ...
    @lazy.attribute
    def spare(self) -> "_api.Part": ...
    def part(self) -> "Part": ...
    def _helper(self): ...

class Part:
    def run(self, timeout=None): ...
"""


def generate(directory, toy):
    for name, text in {"_client.py": CLIENT, "_api/toy.py": toy, "_async/bases.py": ""}.items():
        (path := directory / "proofmill" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Generator(directory / "proofmill").source()


def test_a_new_api_class_gets_its_twin_with_no_other_edit(tmp_path):
    source = generate(tmp_path, TOY)
    assert {
        "from proofmill._api.toy import Toy",
        "self.toy = AsyncToy(self._blocking.toy, self._executor)",
        "self.name = self._blocking.name",
        "self.spare = AsyncPart(self._blocking.spare, self._executor)",
        "prove = adapters.awaitable(Toy.prove)",
        "commit = adapters.awaitable(Toy.commit)",
        "size = adapters.immediate(Toy.size)",
        "part = adapters.factory(Toy.part, AsyncPart)",
        "run = adapters.awaitable(Part.run)",
    } <= set(map(str.strip, source.splitlines()))
    assert "_hidden" not in source
    assert "_helper" not in source


@pytest.mark.parametrize("toy", ["class Toy(Other): ...", "class Toy:\n    @property\n    def size(self): ..."])
def test_what_cannot_be_derived_is_refused_rather_than_left_out(tmp_path, toy):
    with pytest.raises(SystemExit, match="ToyBase"):
        generate(tmp_path, toy)
