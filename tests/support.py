"""What many tests need."""

import gc
import os
import sys
import time
from contextlib import contextmanager
from functools import cache
from random import Random

import grpc
import pytest

import proofmill
from proofmill.wire import status
from tests.conftest import ROOT
from tests.reference.curves import CURVES

GPU_BACKENDS = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "opencl-gpu")]
BACKENDS = [
    "cpu",
    pytest.param("cpu-portable", marks=pytest.mark.integration),
    pytest.param("opencl", marks=pytest.mark.integration),
    *GPU_BACKENDS,
]

ALIKE = "bls12-377", "pallas", "vesta", "grumpkin"
"""The curves whose programs differ from those of BN254 or BLS12-381 only in their constants."""


@contextmanager
def compiler_for(backend):
    """The portable CPU backend is the one that a processor without ADX gets. The arm64 one runs under an emulator."""
    with pytest.MonkeyPatch.context() as patch:
        if backend == "cpu-portable":
            patch.setenv("CC", os.environ.get("CC", "cc") + " -U__ADX__")
        elif backend == "cpu-arm64":
            if not (python := ROOT / ".tools/arm64/python").exists():
                pytest.skip("`make test-arm64` sets up the emulated Python")
            patch.setattr(sys, "executable", str(python))
        yield


def start(backend, **settings):
    """A local service, or a skip where this machine lacks the backend."""
    try:
        with compiler_for(backend):
            mill = proofmill.local(backend.partition("-")[0], **settings)
    except proofmill.Unavailable as error:
        if error.reason != "BACKEND_UNAVAILABLE":
            raise
        pytest.skip(str(error))
    if backend.endswith("-gpu") and not mill.devices()[0].is_gpu:
        mill.close()
        pytest.skip("OpenCL finds no GPU")
    return mill


@contextmanager
def refused(reason, *, kind=proofmill.InvalidInput, index=None, saying=None):
    with pytest.raises(kind, match=saying) as caught:
        yield caught
    assert (caught.value.reason, caught.value.index) == (reason, index), caught.value


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)


def reserved(mill):
    """Device and host bytes, leaving out what is only cached."""
    devices = mill.devices()
    on_devices = sum(device.memory_reserved_bytes - device.memory_cached_bytes for device in devices)
    return on_devices, sum(device.host_memory_reserved_bytes for device in devices)


def clear_out(mill):
    """Deletes what is stored, after which the service must hold nothing."""
    gc.collect()  # an exception that a test caught may still hold a shared array
    for artifact in mill.artifacts.list():
        mill.artifacts.delete(artifact)
    eventually(lambda: reserved(mill) == (0, 0))


@cache
def known_points(group, count):
    """Distinct points and their logarithms to the reference's generator, so that a reference MSM is one product."""
    curve, rng = CURVES[group], Random(group)
    first, step = rng.randrange(curve.r), rng.randrange(curve.r)
    points, stride = [curve.mul(first, curve.generator)], curve.mul(step, curve.generator)
    while len(points) < count:
        points.append(curve.add(points[-1], stride))
    return points[:count], [first + i * step for i in range(count)]


def reference_msm(group, logarithms, scalars):
    curve = CURVES[group]
    return curve.mul(sum(k * int(s) for k, s in zip(logarithms, scalars, strict=False)) % curve.r, curve.generator)


@contextmanager
def fails(code, reason):
    """For calls made through the generated stubs."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, status.from_call(caught.value, "").reason) == (code, reason), caught.value


def totals(mill, operation):
    return mill.devices()[0].operations.get(operation, proofmill.OperationTotals(0, 0, 0))
