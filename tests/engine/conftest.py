import os
from pathlib import Path

import pytest

from proofmill_kernels.devices import discover
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.errors import BackendUnavailable
from proofmill_kernels.runtime import Engine
from tests.support import BACKENDS, compiler_for


@pytest.fixture(scope="module", params=BACKENDS)
def engine(request):
    """With so little memory that plans must cut their work into pieces."""
    try:
        info = discover(request.param.partition("-")[0])[0]
    except BackendUnavailable as error:
        pytest.skip(str(error))
    if request.param.endswith("-gpu") and not info.is_gpu:
        pytest.skip("OpenCL finds no GPU")
    with compiler_for(request.param):
        engine = Engine(info, CompileCache(Path(os.environ["PROOFMILL_KERNEL_CACHE"])), memory_limit=32 << 20)
    with engine:
        yield engine
        assert engine.memory.reserved == engine.cache.total_bytes()
