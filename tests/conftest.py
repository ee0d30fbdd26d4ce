import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.components"]

ROOT = Path(__file__).parent.parent


def pytest_configure(config):
    """No test sees the developer's settings or store, and all share one kernel cache."""
    for name in [name for name in os.environ if name.startswith("PROOFMILL_")]:
        del os.environ[name]
    os.environ["PROOFMILL_FRONTENDS"] = os.environ.get("TEST_FRONTENDS", "0")  # or it would follow this machine's cores
    os.environ["PROOFMILL_KERNEL_CACHE"] = str(config.cache.mkdir("kernels"))
    os.environ["POCL_CACHE_DIR"] = str(config.cache.mkdir("pocl"))
    # Tests start hundreds of processes, each of which would otherwise compile every module again.
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(config.cache.mkdir("bytecode"))


@pytest.fixture(scope="session", autouse=True)
def _away_from_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))  # where there is no .env
        if "GOCACHE" not in os.environ:  # or Go would follow XDG_CACHE_HOME, and build everything anew
            patch.setenv("GOCACHE", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "go-build"))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"in CI only GPU tests may skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def vectors():
    """Published test vectors, which are not ours to copy."""
    directory = Path(os.environ.get("TEST_VECTORS", ROOT.parent / "shared" / "vectors"))
    if not directory.is_dir():
        pytest.skip(f"no test vectors in {directory}; set TEST_VECTORS")
    return directory
