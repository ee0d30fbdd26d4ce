"""The kernel cache is only a speed-up, whatever state it is in."""

import resource
import shutil

import pytest

import proofmill
from proofmill_kernels.devices.compile_cache import CompileCache
from tests.support import refused

pytestmark = pytest.mark.integration


def swap(first, second):
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])


def replace_with_a_directory(entry, _):
    entry.unlink()
    entry.mkdir()


def replace_the_cache_with_a_file(entry, _):
    shutil.rmtree(entry.parent)
    entry.parent.touch()


DAMAGE = [
    lambda entry, _: entry.write_bytes(b""),
    lambda entry, _: entry.write_bytes(entry.read_bytes()[:-1]),
    lambda entry, _: entry.write_bytes(bytes(entry.stat().st_size)),
    swap,
    replace_with_a_directory,
    replace_the_cache_with_a_file,
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_compiled_again(tmp_path, damage):
    def binaries(compile_binary):
        return [CompileCache(tmp_path / "cache").get(key, [key], lambda key=key: compile_binary(key)) for key in "ab"]

    assert binaries(str.encode) == binaries(pytest.fail) == [b"a", b"b"]
    damage(*(tmp_path / "cache").iterdir())
    assert binaries(str.encode) == [b"a", b"b"]


def test_a_service_computes_over_a_damaged_cache(tmp_path):
    for damage in (swap, DAMAGE[1], replace_the_cache_with_a_file, None):
        with proofmill.local("cpu", kernel_cache=tmp_path / "cache") as mill:
            assert [mill.field(name).neg(1).to_int() >> 24 for name in ("babybear", "koalabear")] == [120, 127]
        if damage:
            damage(*(tmp_path / "cache").iterdir())


def test_no_room_for_temporary_files_fails_the_call_and_not_the_worker():
    with proofmill.local("cpu") as mill:
        _, most = resource.prlimit(mill.pid, resource.RLIMIT_FSIZE)
        with proofmill.local("cpu") as other:
            other.field("babybear").neg(0)  # so that the kernel is in the cache
        resource.prlimit(mill.pid, resource.RLIMIT_FSIZE, (1000, most))
        with refused("SCRATCH_UNUSABLE", kind=proofmill.Internal, saying="TMPDIR"):
            mill.field("babybear").mul(6, 7)
        resource.prlimit(mill.pid, resource.RLIMIT_FSIZE, (most, most))
        assert mill.field("babybear").mul(6, 7).to_int() == 42
