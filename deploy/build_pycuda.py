"""Builds a wheel of pycuda for this Python, against the headers in NVIDIA's wheels. It needs no toolkit and no driver.

pycuda is published only as source. Building it takes a C++ compiler, Python's headers, pip, and about two minutes.
"""

import argparse
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

_LOCK = Path(__file__).parent.parent / "uv.lock"
# A program that is built against the first headers of a major version asks nothing of a driver that a later one lacks.
_HEADERS = {
    12: ["nvidia-cuda-runtime-cu12==12.0.*", "nvidia-cuda-profiler-api-cu12==12.0.*"],
    13: ["nvidia-cuda-runtime==13.0.*", "nvidia-cuda-profiler-api==13.0.*"],
}


def build(major: int, out: Path, scratch: Path) -> None:
    _pip("install", "numpy", "setuptools", "wheel")
    _pip("install", "--no-deps", "--target", scratch / "headers", *_HEADERS[major])
    (version,) = (each["version"] for each in tomllib.loads(_LOCK.read_text())["package"] if each["name"] == "pycuda")
    _pip("download", "--no-deps", "--no-build-isolation", "--dest", scratch, f"pycuda=={version}")
    with tarfile.open(scratch / f"pycuda-{version}.tar.gz") as archive:
        archive.extractall(scratch, filter="data")

    # The linker only has to note the driver's name, in which the loader finds the functions: an empty library will do.
    stub = ["-shared", "-Wl,-soname,libcuda.so.1", "-o", str(scratch / "libcuda.so")]
    subprocess.run(["c++", *stub, "-x", "c++", "-"], input=b"", check=True)
    settings = {
        "CUDA_ROOT": str(scratch),
        "CUDA_INC_DIR": [str(folder) for folder in scratch.glob("headers/nvidia/*/include")],
        "CUDADRV_LIB_DIR": [str(scratch)],
        "CUDA_ENABLE_CURAND": False,
        "CXXFLAGS": ["-O1", "-g0"],
        "LDFLAGS": ["-Wl,--no-as-needed", f"-L{scratch}", "-lcuda"],
    }
    source = scratch / f"pycuda-{version}"
    (source / "siteconf.py").write_text("".join(f"{name} = {value!r}\n" for name, value in settings.items()))
    _pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", out, source)


def _pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-qq", "--disable-pip-version-check", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("major", type=int, choices=_HEADERS, help="the driver's major version of CUDA")
    parser.add_argument("out", type=Path, help="the folder for the wheel")
    arguments = parser.parse_args()
    if sys.prefix == sys.base_prefix:
        parser.error("run it in a virtual environment, into which it installs the tools of the build")
    with tempfile.TemporaryDirectory() as scratch:
        build(arguments.major, arguments.out, Path(scratch))


if __name__ == "__main__":
    main()
