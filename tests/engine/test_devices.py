import logging
from dataclasses import replace
from types import SimpleNamespace

import pytest

from proofmill_kernels.devices import DeviceInfo, discovery
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.devices.memory import Pool, footprint
from proofmill_kernels.errors import BackendUnavailable

CARD = DeviceInfo("cuda", 0, "card", True, 1, 1, uuid="GPU-1", pci_address="0000:01:00.0")
SAME_CARD = replace(CARD, backend="opencl", uuid=None)
OTHER_CARD = replace(SAME_CARD, index=1, pci_address="0000:02:00.0")
POCL = DeviceInfo("opencl", 2, "pocl", False, 1, 1)
CPU = replace(POCL, backend="cpu")


@pytest.mark.parametrize(
    ("cuda", "opencl", "chosen"),
    [
        ([CARD], [SAME_CARD, OTHER_CARD, POCL], [CARD, OTHER_CARD]),
        ([], [SAME_CARD, POCL], [SAME_CARD]),
        ([], [POCL], [CPU]),
    ],
)
def test_auto_takes_each_gpu_once_and_says_why(monkeypatch, caplog, cuda, opencl, chosen):
    def backend(name):
        if found := {"cuda": cuda, "opencl": opencl, "cpu": [CPU]}[name]:
            return SimpleNamespace(discover=lambda: found)
        raise BackendUnavailable("no driver")

    monkeypatch.setattr(discovery, "_backend", backend)
    with caplog.at_level(logging.INFO):
        assert discovery.discover("auto") == chosen
    assert ("not using cuda: no driver" in caplog.text) == (not cuda)


def test_the_compile_cache_compiles_once_and_survives_damage(tmp_path):
    compiled = []

    def get(directory, key):
        return CompileCache(directory).get("unit", [key], lambda: compiled.append(key) or key.encode())

    assert [get(tmp_path, key) for key in "aab"] == [b"a", b"a", b"b"]
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-1] + b"x")
    assert get(tmp_path, "a") == b"a"
    assert get(entry / "not a directory", "c") == b"c"
    assert compiled == list("abac")


def test_the_pool_reuses_blocks_and_never_holds_more_than_its_limit():
    live = []
    pool = Pool(lambda size: live.append(size) or size, live.remove, 8192)
    for nbytes in (4000, 4096, 1000, 8192, 512):
        assert pool.try_reserve(footprint(nbytes))
        with pool.allocate(nbytes):
            assert not pool.try_reserve(8192)
            assert sum(live) <= 8192
            assert live.count(footprint(nbytes)) == 1
    pool.trim()
    assert (live, pool.reserved) == ([], 0)
